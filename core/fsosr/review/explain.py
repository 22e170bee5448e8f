"""Why an image has its label, and which examples make a class what it is."""

import numpy as np

from fsosr.arrays import Floats, Ints, unit


def nearest_examples(direction: Floats, examples: Floats, count: int) -> tuple[Ints, Floats]:
    """The rows of the examples most like an image, nearest first, and their cosines."""
    cosines = examples @ direction
    rows = np.argsort(-cosines, kind="stable")[:count]
    return rows, cosines[rows]


def class_match(patches: Floats, class_patches: Floats, other_patches: Floats) -> Floats:
    """How much more each patch resembles a class than the other images: (height, width), from 0 to 1.

    patches: (height, width, dim). The other two are (images, dim): the mean patch of each of the class's
    examples, and of each image to tell them from.
    """
    # Imported here because every session loads this module, and few draw a heat map.
    from scipy.ndimage import gaussian_filter

    contrast = unit(unit(class_patches).mean(axis=0)) - unit(unit(other_patches).mean(axis=0))
    # A vision transformer keeps its notes in a few background patches, which would show as lone specks.
    return stretched(gaussian_filter(unit(patches) @ contrast, sigma=0.7, mode="nearest"))


def stretched(heat: Floats) -> Floats:
    """The map scaled to run from 0 to 1. A flat one is all 0."""
    return ((heat - heat.min()) / max(float(np.ptp(heat)), 1e-12)).astype(np.float32)
