"""Pictures as the detector sees them: their searched part alone, at one of its scales."""

from math import ceil
from typing import NamedTuple

import numpy as np
from PIL import Image

from fsosr.arrays import Floats
from fsosr.detectors.detector import Frame
from fsosr.features.features import Pixels

OUTSIDE = 124, 116, 104
"""What lies around a picture. It is the backbone's mean colour, which its own padding stands for."""


def side_at(frame: Frame, scale: float) -> int:
    """How long the shorter side of the frame's picture must be for this scale."""
    return ceil(min(frame.size) * min(scale, 1))


class ScaledPicture(NamedTuple):
    """Its coordinates are pixels at that scale, from the corner of the frame's region.

    `picture` is that region. It is never enlarged as a whole, so that small objects cost no memory.
    """

    frame: Frame
    picture: Image.Image
    size: Floats
    scale: float

    @classmethod
    def of(cls, frame: Frame, whole: Image.Image, scale: float) -> "ScaledPicture":
        left, top, right, bottom = frame.region.box(*frame.size)
        sides = np.array([right - left, bottom - top])
        width, height = (sides * min(scale, 1)).round().clip(1).astype(int).tolist()
        picture = whole.resize((width, height), Image.Resampling.BILINEAR, frame.region.box(*whole.size))
        return cls(frame, picture, sides * scale, scale)

    def from_fractions(self, boxes: Floats) -> Floats:
        """Of the boxes that have their centres in the region."""
        start, end = np.reshape(self.frame.region, (2, 2))
        corners = (boxes.reshape(-1, 2, 2) - start) / (end - start)
        is_inside = (np.abs(corners.mean(axis=1) - 0.5) <= 0.5).all(axis=1)
        pixels: Floats = (corners[is_inside] * self.size).reshape(-1, 4)
        return pixels

    def to_fractions(self, boxes: Floats) -> Floats:
        start, end = np.reshape(self.frame.region, (2, 2))
        fractions: Floats = start + (boxes.reshape(-1, 2, 2) / self.size).clip(0, 1) * (end - start)
        return fractions.reshape(-1, 4)

    def cut(self, corner: Floats, width: int, height: int, turn: Floats | None = None) -> Pixels:
        """A rectangle that starts at the corner. The matrix `turn` takes its axes to the picture's."""
        affine = np.column_stack([np.eye(2) if turn is None else turn, corner])
        affine = affine * (self.picture.size / self.size)[:, None]
        arguments = Image.Transform.AFFINE, affine.ravel().tolist(), Image.Resampling.BILINEAR
        return np.asarray(self.picture.transform((width, height), *arguments, fillcolor=OUTSIDE))
