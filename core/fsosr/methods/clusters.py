"""Clusters of directions, when nobody knows how many there are."""

import numpy as np

from fsosr.arrays import Floats, Mask


def clusters(directions: Floats, least_mean_cosine: float, smallest: int) -> list[Mask]:
    """The members of each cluster of at least `smallest`, by average linkage. It compares all pairs."""
    # Importing scipy would slow the opening of every session.
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    if len(directions) < smallest:
        return []
    distances = squareform(np.maximum(1 - directions @ directions.T, 0), checks=False)
    cluster = hierarchy.fcluster(hierarchy.linkage(distances, "average"), 1 - least_mean_cosine, "distance")
    return [cluster == number for number in np.flatnonzero(np.bincount(cluster) >= smallest)]
