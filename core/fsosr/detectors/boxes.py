"""Arithmetic on many boxes at once. Each is a row of left, top, right and bottom."""

import numpy as np

from fsosr.arrays import Floats, Ints

SAME_PLACE = 0.3
"""From this overlap on, the weaker of two detections is taken for a double."""


def centres(boxes: Floats) -> Floats:
    return (boxes[:, :2] + boxes[:, 2:]) / 2


def sides(boxes: Floats) -> Floats:
    return boxes[:, 2:] - boxes[:, :2]


def around(centres: Floats, sides: Floats) -> Floats:
    return np.concatenate([centres - sides / 2, centres + sides / 2], axis=1)


def overlaps(first: Floats, second: Floats) -> Floats:
    """(first, second): the area of each pair's intersection over that of its union."""
    shared = np.minimum(first[:, None, 2:], second[:, 2:]) - np.maximum(first[:, None, :2], second[:, :2])
    area: Floats = shared.clip(0).prod(axis=2)
    return area / (sides(first).prod(axis=1)[:, None] + sides(second).prod(axis=1) - area)


def without_doubles(boxes: Floats, scores: Floats, most: int) -> Ints:
    """The rows that non-maximum suppression keeps, best first."""
    rest, kept = np.argsort(-scores, kind="stable"), list[int]()
    while len(rest) and len(kept) < most:
        kept.append(rest[0])
        rest = rest[1:][overlaps(boxes[rest[:1]], boxes[rest[1:]])[0] < SAME_PLACE]
    return np.array(kept, int)
