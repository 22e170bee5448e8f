"""Counting examples by scene, since the frames of one scene are worth little more than one of them."""

import numpy as np

from fsosr.arrays import Floats, Ints

_LONGEST_SCENE = 20


def scene_pieces(scenes: Ints) -> Ints:
    """The scenes numbered from 0.

    Long ones are cut into pieces, since hours of a conveyor show many parts.
    """
    order = np.argsort(scenes, kind="stable")
    place = np.arange(len(scenes)) - scenes[order].searchsorted(scenes[order])
    return (np.cumsum(place % _LONGEST_SCENE == 0) - 1)[order.argsort()]


def scene_shares(labels: Ints, scenes: Ints) -> Floats:
    """Each row's weight: one over the number of rows that share its label and its piece of a scene.

    The weights of a class thus add up to its number of pieces.
    """
    pairs = labels.astype(np.int64) * len(labels) + scene_pieces(scenes)
    _, pair, frames = np.unique(pairs, return_inverse=True, return_counts=True)
    return (1 / frames[pair]).astype(np.float32)
