"""Groups among the unknown images, each a likely new class."""

import numpy as np
from scipy.cluster import hierarchy

from fsosr.arrays import Floats, Ints, unit


def group_unknowns(directions: Floats) -> list[Ints]:
    """The rows of each group, largest group first and most typical row first. Loners are left out."""
    if len(directions) < 3:
        return []
    sample = directions[:: len(directions) // 3000 + 1]
    cluster = hierarchy.fcluster(hierarchy.linkage(sample, "average", "cosine"), 0.6, "distance")
    centres = unit(np.stack([sample[cluster == number].mean(axis=0) for number in np.unique(cluster)]))
    cosines = directions @ centres.T
    order = np.argsort(-cosines.max(axis=1))
    nearest = cosines.argmax(axis=1)[order]
    groups = [order[nearest == number] for number in range(len(centres))]
    return sorted((rows for rows in groups if len(rows) >= 3), key=len, reverse=True)
