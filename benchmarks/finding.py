"""How well and how fast objects are found from a few boxes, or from a few finished images.

    python -m benchmarks.finding quality SET...    F1 and count error, at the product's own least score
    python -m benchmarks.finding removing SET...   what removing a few wrong proposals does to the others
    python -m benchmarks.finding loop SET...       the error that `counts` gives, beside the true one
    python -m benchmarks.finding memory SET...     the peak, with many finished images and one very large one
    python -m benchmarks.finding sam SET...        beside SAM 2.1 tiny; needs `pip install transformers`

A SET is a folder that `benchmarks.object_sets` wrote. Its last ten images are only ever tested on. The
detector's constants were chosen on blood, colonies, aircraft and tanks, and on no other set.
"""

import argparse
import json
import resource
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from PIL import Image

from fsosr.arrays import Floats
from fsosr.detectors.boxes import SAME_PLACE, overlaps
from fsosr.detectors.detector import Detection, Frame
from fsosr.detectors.objects.counts import Tallies, count_error, search_held_out
from fsosr.detectors.objects.detector import ObjectDetector, search
from fsosr.detectors.objects.examples import Example
from fsosr.detectors.objects.training import train
from fsosr.features.feature_maps import FeatureMaps
from fsosr.features.workers import core_count
from fsosr.images.boxes import DEFAULT_LEAST_SCORE
from fsosr.images.decode import open_source
from fsosr.images.region import WHOLE
from fsosr.progress import silent

TESTED, DRAWS = 10, 3
BOXES, FINISHED, COUNTED = 5, 4, 14
ENOUGH_OVERLAP = 0.3
NO_BOXES = np.empty((0, 4))
MAPS = FeatureMaps()


class Score(NamedTuple):
    """In per cent. The count error is the sum over images of |proposed − true|, over the true total."""

    f1: float
    count_error: float

    @classmethod
    def of(cls, proposed: Sequence[Floats], true: Sequence[Floats]) -> "Score":
        pairs = list(zip(proposed, true, strict=True))
        hits, total = sum(_hits(*pair) for pair in pairs), sum(map(len, true))
        off = sum(abs(len(found) - len(boxes)) for found, boxes in pairs)
        return cls(200 * hits / (total + sum(map(len, proposed))), 100 * off / total)


def read_set(folder: Path) -> list[Example]:
    coco, examples = json.loads((folder / "boxes.json").read_text()), []
    for image in coco["images"]:
        path, size = folder / "images" / image["file_name"], (image["width"], image["height"])
        own = [each["bbox"] for each in coco["annotations"] if each["image_id"] == image["id"]]
        boxes = np.array(own, float).reshape(-1, 4)
        boxes[:, 2:] += boxes[:, :2]
        with open_source(path) as source:
            frame = Frame(image["id"], path, source.digest(), WHOLE, size=size)
        examples.append(Example(frame, boxes / (size * 2), NO_BOXES, True))
    return examples


def quality(examples: list[Example]) -> dict[str, float]:
    """Five boxes are taken at random from an image with at least eight."""
    pool, tested = examples[:-TESTED], examples[-TESTED:]
    crowded, rows = [each for each in pool if len(each.objects) >= BOXES + 3], []
    for draw in range(DRAWS):
        begun, start = crowded[draw], time.process_time()
        given, rest = np.split(np.random.default_rng(draw).permutation(begun.objects), [BOXES])
        detector = _trained([begun._replace(objects=given, is_complete=False)])
        [own] = _proposed(detector, [begun])
        own, first_seconds = (
            own[overlaps(own, given).max(axis=1) < ENOUGH_OVERLAP],
            time.process_time() - start,
        )
        from_boxes = _score(detector, tested)

        start = time.process_time()
        detector = _trained(pool[FINISHED * draw :][:FINISHED])
        trained = time.process_time()
        from_images = _score(detector, tested)
        pixels = sum(np.prod(each.frame.size) for each in tested) * detector.weights.scales[0] ** 2
        rows.append(
            {
                "five boxes: F1 in that image": Score.of([own], [rest]).f1,
                "five boxes: F1 in others": from_boxes.f1,
                "four images: F1": from_images.f1,
                "four images: count error": from_images.count_error,
                "first proposals (core s)": first_seconds,
                "training (core s)": trained - start,
                "finding (core s per megapixel)": 1e6 * (time.process_time() - trained) / pixels,
            }
        )
    return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}


def removing(examples: list[Example]) -> dict[str, float]:
    """After two finished images, the three wrong proposals that overlap objects most are removed in a third.

    Those are the likeliest to mislead the detector. The F1 is of that third image's other proposals.
    """
    before, after, true = [], [], []
    for draw in range(DRAWS):
        finished = examples[2 * draw :][:2]
        detector = _trained(finished)
        for example in examples[-TESTED:][draw::DRAWS]:
            [proposed] = _proposed(detector, [example])
            overlap = overlaps(proposed, example.objects).max(axis=1, initial=0)
            wrong = np.flatnonzero(overlap < ENOUGH_OVERLAP)
            if not len(wrong):
                continue
            removed = proposed[wrong[np.argsort(-overlap[wrong])[:3]]]
            corrected = example._replace(objects=NO_BOXES, mistakes=removed, is_complete=False)
            [again] = _proposed(_trained([*finished, corrected]), [example])
            for kept, boxes in ((before, proposed), (after, again)):
                kept.append(boxes[overlaps(boxes, removed).max(axis=1) < SAME_PLACE])
            true.append(example.objects)
    return {"F1 before learning from them": Score.of(before, true).f1, "F1 after": Score.of(after, true).f1}


def loop(examples: list[Example]) -> dict[str, float]:
    """Of some images, the first is finished, and then those that the product offers."""
    finished, rest = examples[:1], examples[1:COUNTED]
    while True:
        tallies = Tallies.of(_detections(_trained(finished), rest), DEFAULT_LEAST_SCORE)
        if len(finished) == FINISHED:
            break
        finished.append(rest.pop(tallies.most_useful()))
    found = search_held_out(finished, np.arange(FINISHED), MAPS, silent)
    held_out = Tallies.of(list(found.values()), DEFAULT_LEAST_SCORE)
    boxed = np.array([len(finished[row].objects) for row in found])
    true = np.array([len(each.objects) for each in rest])
    return {
        "true error": 100 * np.abs(tallies.counts - true).sum() / true.sum(),
        "error that `counts` gives": 100 * count_error(held_out, boxed, tallies),
        "error on the finished images": 100 * np.abs(held_out.counts - boxed).sum() / boxed.sum(),
    }


def memory(examples: list[Example]) -> dict[str, float]:
    """It learns from all the images, and searches a mosaic of 16 with a thread for each core."""
    detector = ObjectDetector(_trained(examples).weights, MAPS, core_count())
    width, height = examples[0].frame.size
    mosaic = Image.new("RGB", (4 * width, 4 * height))
    for at, each in enumerate(examples[:16]):
        mosaic.paste(Image.open(each.frame.path), (at % 4 * width, at // 4 * height))
    with TemporaryDirectory() as work:
        mosaic.save(path := Path(work, "mosaic.jpg"))
        with open_source(path) as source:
            frame = Frame(0, path, source.digest(), WHOLE, size=mosaic.size)
        search(detector, [frame])
    return {
        "megapixels at the working scale": np.prod(mosaic.size) * detector.weights.scales[0] ** 2 / 1e6,
        "peak memory (GB)": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
    }


def sam(examples: list[Example]) -> dict[str, float]:
    """On two images, after one finished image has taught both our detector and the recogniser."""
    from benchmarks.peer_sam import named_masks

    taught, tested = examples[0], examples[-2:]
    detector, true = _trained([taught]), [each.objects for each in tested]
    start = time.process_time()
    ours = Score.of(_proposed(detector, tested), true)
    seconds = (time.process_time() - start) / len(tested)
    theirs, their_seconds = named_masks(taught, tested)
    return {
        "our F1": ours.f1,
        "SAM's F1": Score.of(theirs, true).f1,
        "ours (core s an image)": seconds,
        "SAM (core s an image)": their_seconds,
    }


def _trained(examples: list[Example]) -> ObjectDetector:
    weights = train(examples, MAPS, silent)
    assert weights is not None
    return ObjectDetector(weights, MAPS)


def _detections(detector: ObjectDetector, examples: list[Example]) -> list[Sequence[Detection]]:
    return [each.detections if each else () for each in search(detector, [each.frame for each in examples])]


def _proposed(detector: ObjectDetector, examples: list[Example]) -> list[Floats]:
    return [
        np.array([each.box for each in found if each.appearance >= DEFAULT_LEAST_SCORE]).reshape(-1, 4)
        for found in _detections(detector, examples)
    ]


def _score(detector: ObjectDetector, examples: list[Example]) -> Score:
    return Score.of(_proposed(detector, examples), [each.objects for each in examples])


def _hits(proposed: Floats, true: Floats) -> int:
    """Each proposal in turn takes the free true box that it overlaps most."""
    is_free = np.ones(len(true), bool)
    for overlap in overlaps(proposed, true):
        if (overlap * is_free).max(initial=0) >= ENOUGH_OVERLAP:
            is_free[(overlap * is_free).argmax()] = False
    return int((~is_free).sum())


if __name__ == "__main__":
    measures = {each.__name__: each for each in (quality, removing, loop, memory, sam)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("sets", type=Path, nargs="+")
    arguments = parser.parse_args()
    MAPS.prepare()
    for number, folder in enumerate(arguments.sets):
        figures = measures[arguments.measure](read_set(folder))
        if not number:
            print(f"| set | {' | '.join(figures)} |", "|---" * (len(figures) + 1) + "|", sep="\n")
        print(f"| {folder.name} | {' | '.join(f'{value:.3g}' for value in figures.values())} |", flush=True)
