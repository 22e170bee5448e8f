"""Why an image has its label, and which examples make a class what it is."""

import numpy as np

from fsosr.arrays import Floats, Ints, unit


def nearest_examples(direction: Floats, examples: Floats, count: int) -> tuple[Ints, Floats]:
    """The rows of the examples most like an image, nearest first, and their cosines."""
    cosines = examples @ direction
    rows = np.argsort(-cosines, kind="stable")[:count]
    return rows, cosines[rows]


def class_contrast(patches: Floats, examples: Floats, rivals: Floats) -> Floats:
    """Which patches speak for a class and against its rival: (height, width), from 0 to 1.

    This is a class activation map (Zhou et al., 2016) for the difference of two prototypes. What the classes
    have in common cancels out, and a patch that speaks for the class no more than the average one is 0.
    patches: (height, width, dim). The other two are (images, dim): the class tokens of each side's examples.
    """
    # Imported here because every session loads this module, and few draw a heat map.
    from scipy.ndimage import gaussian_filter

    evidence = unit(patches) @ (unit(unit(examples).mean(axis=0)) - unit(unit(rivals).mean(axis=0)))
    # A vision transformer has outliers in a few background patches, which would show as lone specks.
    smooth = gaussian_filter(evidence, sigma=0.7, mode="nearest")
    return stretched(np.maximum(smooth - smooth.mean(), 0))


def stretched(heat: Floats) -> Floats:
    """The map scaled to run from 0 to 1. A flat one is all 0."""
    return ((heat - heat.min()) / max(float(np.ptp(heat)), 1e-12)).astype(np.float32)
