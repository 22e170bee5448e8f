"""Telling whether two boxes are around the same object."""

import numpy as np

from fsosr.arrays import Floats
from fsosr.images.region import Region

SAME_OBJECT = 0.5
"""The overlap from which two people's boxes count as one object, as in Pascal VOC."""

_SLACK_PIXELS, _SLACK_SHARE = 1.1, 0.02


def overlap(first: Region, second: Region) -> float:
    """The area of the intersection over that of the union."""
    width = min(first.right, second.right) - max(first.left, second.left)
    height = min(first.bottom, second.bottom) - max(first.top, second.top)
    shared = max(width, 0) * max(height, 0)
    areas = sum((box.right - box.left) * (box.bottom - box.top) for box in (first, second))
    return shared / (areas - shared)


def same_box(box: Floats, among: Floats, width: int, height: int) -> int | None:
    """The row of `among`, if any, that differs from the box only by the rounding of another format."""
    size = np.array([width, height] * 2)
    slack = np.maximum(_SLACK_PIXELS, _SLACK_SHARE * np.tile(box[2:] - box[:2], 2) * size)
    offsets = (np.abs(among - box) * size / slack).max(axis=1)
    return int(offsets.argmin()) if offsets.min() <= 1 else None
