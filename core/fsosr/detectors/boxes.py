"""Arithmetic on many boxes at once. Each is a row of left, top, right and bottom."""

import numpy as np

from fsosr.arrays import Floats, Ints

SAME_PLACE = 0.3
"""From this overlap on, the weaker of two detections is taken for a double."""
_PART = 0.7
"""From this share of its area inside another box on, a box is taken for a part of that."""


def centres(boxes: Floats) -> Floats:
    return (boxes[:, :2] + boxes[:, 2:]) / 2


def sides(boxes: Floats) -> Floats:
    return boxes[:, 2:] - boxes[:, :2]


def around(centres: Floats, sides: Floats) -> Floats:
    return np.concatenate([centres - sides / 2, centres + sides / 2], axis=1)


def overlaps(first: Floats, second: Floats) -> Floats:
    """(first, second): the area of each pair's intersection over that of its union."""
    shared = _intersections(first, second)
    return shared / (sides(first).prod(axis=1)[:, None] + sides(second).prod(axis=1) - shared)


def without_doubles(boxes: Floats, scores: Floats, most: int, scales: Floats | None = None) -> Ints:
    """The rows that non-maximum suppression keeps, best first.

    Of two boxes that were found at different `scales`, one also goes if either is a part of the other.
    """
    areas = sides(boxes).prod(axis=1)
    rest, kept = np.argsort(-scores, kind="stable"), list[int]()
    while len(rest) and len(kept) < most:
        best, rest = rest[0], rest[1:]
        kept.append(best)
        [shared] = _intersections(boxes[[best]], boxes[rest])
        is_double = shared >= SAME_PLACE * (areas[best] + areas[rest] - shared)
        if scales is not None:
            is_part = shared >= _PART * np.minimum(areas[best], areas[rest])
            is_double |= is_part & (scales[rest] != scales[best])
        rest = rest[~is_double]
    return np.array(kept, int)


def _intersections(first: Floats, second: Floats) -> Floats:
    shared = np.minimum(first[:, None, 2:], second[:, 2:]) - np.maximum(first[:, None, :2], second[:, :2])
    areas: Floats = shared.clip(0).prod(axis=2)
    return areas
