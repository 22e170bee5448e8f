"""Counting examples by scene, since the frames of one scene are worth little more than one of them."""

import numpy as np

from fsosr.arrays import Floats, Ints

_LONGEST_SCENE = 20


def scene_pieces(scenes: Ints) -> Ints:
    """The scenes numbered from 0, with the long ones cut up: hours of a conveyor are more than one sight."""
    order = np.argsort(scenes, kind="stable")
    place = np.arange(len(scenes)) - scenes[order].searchsorted(scenes[order])
    return (np.cumsum(place % _LONGEST_SCENE == 0) - 1)[order.argsort()]


def scene_shares(labels: Ints, scenes: Ints) -> Floats:
    """One over the number of rows with each row's label and piece of a scene. A class's sum to its scenes."""
    pairs = labels.astype(np.int64) * len(labels) + scene_pieces(scenes)
    _, pair, frames = np.unique(pairs, return_inverse=True, return_counts=True)
    return (1 / frames[pair]).astype(np.float32)
