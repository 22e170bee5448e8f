"""An object's size as evidence of its class. The backbone cannot see it, since every crop fills its square.

A class's logarithmic sizes are taken to follow Student's t, with a spread that all classes share.
"""

import numpy as np

from fsosr.array_api import Array, namespace
from fsosr.arrays import Arrays, Floats, Ints

_LEAST_SPREAD = 0.05
"""Nobody draws a box more exactly than this."""
_LEAST_RATIO = 3.0
"""Size counts only if the classes' means vary this many times more than the objects within a class."""
_LEAST_FREEDOM = 3
_TAILS = 4
"""The degrees of freedom. With long tails, appearance can outweigh the size of an object that is cut off."""


def learn_sizes(sizes: Floats, labels: Ints, classes: Ints) -> Arrays:
    """Nothing, unless size tells the classes apart. `sizes` are logarithms, and NaN for a whole image."""
    rows = np.flatnonzero((labels >= 0) & np.isfinite(sizes))
    own = np.searchsorted(classes, labels[rows])
    counts = np.bincount(own, minlength=len(classes))
    if np.count_nonzero(counts) < 2 or len(rows) - np.count_nonzero(counts) < _LEAST_FREEDOM:
        return {}
    with np.errstate(invalid="ignore"):
        means = np.bincount(own, sizes[rows], len(classes)) / counts
    variance = ((sizes[rows] - means[own]) ** 2).sum() / (len(rows) - np.count_nonzero(counts))
    variance = max(variance, _LEAST_SPREAD**2)
    if np.nanvar(means, ddof=1) < _LEAST_RATIO * variance:
        return {}
    return {"size_means": means, "size_spread": np.sqrt([variance])}


def weighed_by_size(probabilities: Array, learnt: Arrays, sizes: Array) -> Array:
    """The probabilities, (items, classes), moved towards the classes whose objects have that size.

    A class without objects fits any size.
    """
    xp = namespace(probabilities)
    offsets = (sizes[:, None] - learnt["size_means"]) / learnt["size_spread"]
    fits_any = xp.isnan(offsets)
    likelihood = xp.where(fits_any, 1e-30, (1 + offsets**2 / _TAILS) ** (-(_TAILS + 1) / 2))
    weighed = probabilities * xp.where(fits_any, 1.0, likelihood / xp.max(likelihood, axis=1, keepdims=True))
    return weighed * (xp.sum(probabilities, axis=1) / xp.clip(xp.sum(weighed, axis=1), 1e-30, None))[:, None]
