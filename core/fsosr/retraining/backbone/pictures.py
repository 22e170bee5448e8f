"""The pictures that tuning is shown: each as the recogniser sees it, and then varied."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from fsosr.detectors.detector import Frame, read_picture
from fsosr.features.features import Pixels
from fsosr.images.region import Region
from fsosr.subjects.close_look import SMALLEST_CROP, crop_of, evened

_TURNS = (
    None,
    Image.Transpose.FLIP_LEFT_RIGHT,
    None,
    Image.Transpose.FLIP_TOP_BOTTOM,
    Image.Transpose.ROTATE_90,
    Image.Transpose.ROTATE_180,
)
MOST_VIEWS = len(_TURNS)
_LEAST_KEPT = 0.75


class Picture(NamedTuple):
    """`subject` is the box that the close look found, or None if the frame's whole region is looked at."""

    frame: Frame
    subject: Region | None = None

    def views(self, size: int, count: int) -> Pixels:
        """(count, size, size, 3). The first is the plain one; the others are cropped a little, and turned."""
        frame, rng = self.frame, np.random.default_rng(self.frame.id)
        smallest = frame.region.shorter_side * (SMALLEST_CROP if self.subject else 1)
        image = read_picture(frame, round(size / smallest))
        region = crop_of(self.subject, frame.region, *image.size) if self.subject else frame.region
        views = []
        for number, turn in enumerate(_TURNS[:count]):
            part = _random_part(rng).placed_in(region) if number else region
            view = image.resize((size, size), Image.Resampling.BICUBIC, part.box(*image.size))
            view = evened(view) if self.subject else view
            views.append(np.asarray(view if turn is None else view.transpose(turn)))
        return np.stack(views)


def _random_part(rng: np.random.Generator) -> Region:
    sides = rng.uniform(_LEAST_KEPT, 1, 2)
    start = rng.uniform(0, 1 - sides)
    return Region(*start.tolist(), *(start + sides).tolist())
