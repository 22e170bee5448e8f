"""Groups among the unknown images, each a likely new class."""

import numpy as np

from fsosr.arrays import Floats, Ints, unit
from fsosr.methods.linear import blocks

_MOST_CLUSTERED = 3000
_LEAST_MEAN_COSINE = 0.5
_SMALLEST_GROUP = 3


def group_unknowns(directions: Floats, centre: Floats | float = 0.0) -> list[Ints]:
    """The rows of each group, largest group first and most typical row first. Loners are left out.

    centre: the mean direction of the whole folder, which says what all images share.
    Groups err on the side of purity: naming two groups alike is less work than sorting one out.
    """
    # Importing scipy would slow the opening of every session.
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    if len(directions) < _SMALLEST_GROUP:
        return []
    sample = unit(directions[:: len(directions) // _MOST_CLUSTERED + 1] - centre)
    distances = squareform(np.maximum(1 - sample @ sample.T, 0), checks=False)
    cluster = hierarchy.fcluster(hierarchy.linkage(distances, "average"), 1 - _LEAST_MEAN_COSINE, "distance")
    numbers = np.flatnonzero(np.bincount(cluster) >= _SMALLEST_GROUP)
    if not len(numbers):
        return []
    means = np.stack([sample[cluster == number].mean(axis=0) for number in numbers])

    nearest, likeness = np.empty(len(directions), np.int64), np.empty(len(directions))
    for block in blocks(len(directions)):
        vectors = unit(directions[block] - centre)
        nearest[block] = (vectors @ unit(means).T).argmax(axis=1)
        likeness[block] = (vectors * means[nearest[block]]).sum(axis=1)
    members = np.argsort(-likeness, kind="stable")[: (likeness >= _LEAST_MEAN_COSINE).sum()]
    groups = [members[nearest[members] == index] for index in range(len(means))]
    return sorted((rows for rows in groups if len(rows) >= _SMALLEST_GROUP), key=len, reverse=True)
