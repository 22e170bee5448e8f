"""Made-up features for the tests of recognition and review."""

import numpy as np

from fsosr.arrays import unit
from fsosr.features import Features


def blobs(truth, noise=0.4, depths=3, dim=32, seed=0):
    """One normal cloud per class. The seed changes the images, not the classes."""
    centres = np.random.default_rng(99).normal(size=(truth.max() + 1, depths, 2, dim))
    random = np.random.default_rng(seed)
    tokens = centres[truth] + noise * random.normal(size=(len(truth), depths, 2, dim))
    patches = tokens[:, None, None, -1, 1] + noise * random.normal(size=(len(truth), 2, 2, dim))
    return Features(tokens.astype(np.float16), patches.astype(np.float16))


def directions_of(truth, noise=0.5):
    return unit(blobs(truth, noise, depths=1, dim=64).class_token)
