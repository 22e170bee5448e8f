"""SAM 2.1 tiny's automatic masks, named by our recogniser, for `benchmarks.finding sam`."""

import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from fsosr import Session
from fsosr.arrays import Floats
from fsosr.detectors.boxes import overlaps, sides
from fsosr.detectors.objects.examples import Example
from fsosr.results import Status

MODEL = "facebook/sam2.1-hiera-tiny"
POINTS = 16
"""Along each side of the grid of prompts. The pipeline's own 32 takes about four times as long."""


def named_masks(taught: Example, tested: list[Example]) -> tuple[list[Floats], float]:
    """The boxes of the masks that the recogniser takes for objects, and SAM's CPU seconds for an image.

    The recogniser gets the finished image's boxes as its class, and SAM's other masks there as rejected.
    """
    from transformers import AutoImageProcessor, Sam2Model, pipeline

    model = Sam2Model.from_pretrained(MODEL, use_kernels=False)
    processor = AutoImageProcessor.from_pretrained(MODEL)
    generator = pipeline("mask-generation", model, image_processor=processor, device="cpu")

    def boxes_in(example: Example) -> Floats:
        picture, size = Image.open(example.frame.path).convert("RGB"), example.frame.size * 2
        masks = generator(picture, points_per_batch=32, points_per_crop=POINTS)["masks"]
        edges = filter(None, (Image.fromarray(np.asarray(mask)).getbbox() for mask in masks))
        boxes = np.array(list(edges), float).reshape(-1, 4)
        return np.divide(boxes[sides(boxes).min(axis=1) > 2], size)

    start = time.process_time()
    own, *others = map(boxes_in, [taught, *tested])
    seconds = (time.process_time() - start) / (1 + len(tested))
    with TemporaryDirectory() as work, Session.open(Path(work, "sam.fsgui"), create=True) as session:
        (folder := Path(work, "images")).mkdir()
        first, *paths = (shutil.copy(each.frame.path, folder) for each in (taught, *tested))
        session.scan(folder)
        for box in taught.objects:
            session.objects.draw(first, box, "object")
        wrong = own[overlaps(own, taught.objects).max(axis=1) < 0.3]
        session.reject([session.objects.draw(first, box) for box in wrong])
        ids = [
            [session.objects.draw(path, box) for box in boxes]
            for path, boxes in zip(paths, others, strict=True)
        ]
        named = {each.object_id for each in session.objects.results() if each.status is Status.SUGGESTED}
    return [boxes[np.isin(own, list(named))] for boxes, own in zip(others, ids, strict=True)], seconds
