"""Groups among the unknown images, each a likely new class."""

import numpy as np

from fsosr.arrays import Floats, Ints, unit
from fsosr.methods.clusters import clusters
from fsosr.methods.linear import blocks

_MOST_CLUSTERED = 3000
_LEAST_MEAN_COSINE = 0.5
_SMALLEST_GROUP = 3


def group_unknowns(directions: Floats, centre: Floats | float = 0.0) -> list[Ints]:
    """The rows of each group, largest group first and most typical row first. Loners are left out.

    centre: the mean direction of the whole folder, which says what all images share.
    Groups err on the side of purity: naming two groups alike is less work than sorting one out.
    """
    sample = unit(directions[:: len(directions) // _MOST_CLUSTERED + 1] - centre)
    found = clusters(sample, _LEAST_MEAN_COSINE, _SMALLEST_GROUP)
    if not found:
        return []
    means = np.stack([sample[member].mean(axis=0) for member in found])

    nearest, likeness = np.empty(len(directions), np.int64), np.empty(len(directions))
    for block in blocks(len(directions)):
        vectors = unit(directions[block] - centre)
        nearest[block] = (vectors @ unit(means).T).argmax(axis=1)
        likeness[block] = (vectors * means[nearest[block]]).sum(axis=1)
    members = np.argsort(-likeness, kind="stable")[: (likeness >= _LEAST_MEAN_COSINE).sum()]
    groups = [members[nearest[members] == index] for index in range(len(means))]
    return sorted((rows for rows in groups if len(rows) >= _SMALLEST_GROUP), key=len, reverse=True)
