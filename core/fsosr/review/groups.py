"""Groups among the unknown images, each a likely new class."""

from typing import NamedTuple

import numpy as np

from fsosr.arrays import Floats, Ints, unit
from fsosr.methods.clusters import clusters
from fsosr.methods.linear import blocks

_LEAST_MEAN_COSINE = 0.5
_LEAST_SHARE_IN_PARTS = 0.7
"""A single class has a few clumps too. Split there, it would be named from one, and learnt too narrow."""


class _Look(NamedTuple):
    most_clustered: int
    smallest: int


_ACROSS, _WITHIN = _Look(3000, 3), _Look(400, 8)


def group_unknowns(directions: Floats, centre: Floats | float = 0.0) -> list[Ints]:
    """The rows of each group, largest group first and most typical row first. Loners are left out.

    centre: the mean direction of the whole folder, which says what all images share.
    Groups err on the side of purity: naming two groups alike is less work than sorting one out.
    """
    nearest, likeness = _nearest_cluster(directions, centre, _ACROSS)
    members = np.flatnonzero(likeness >= _LEAST_MEAN_COSINE)
    groups = []
    for family in _split(members, nearest[members]):
        # Seen from the folder's centre, look-alike classes are one. From their own, they come apart.
        inside = directions[family]
        part, likeness = _nearest_cluster(inside, inside.mean(axis=0), _WITHIN)
        comes_apart = (likeness >= _LEAST_MEAN_COSINE).mean() >= _LEAST_SHARE_IN_PARTS
        for rows in _split(family, part) if comes_apart else [family]:
            vectors = unit(directions[rows] - centre)
            groups.append(rows[np.argsort(-(vectors @ vectors.mean(axis=0)), kind="stable")])
    return sorted(groups, key=len, reverse=True)


def _nearest_cluster(directions: Floats, centre: Floats | float, look: _Look) -> tuple[Ints, Floats]:
    """Each row's cluster, and its mean cosine to the members. Both are 0 if there is no cluster."""
    nearest, likeness = np.zeros(len(directions), np.int64), np.zeros(len(directions))
    sample = unit(directions[:: len(directions) // look.most_clustered + 1] - centre)
    if found := clusters(sample, _LEAST_MEAN_COSINE, look.smallest):
        means = np.stack([sample[member].mean(axis=0) for member in found])
        for block in blocks(len(directions)):
            vectors = unit(directions[block] - centre)
            nearest[block] = (vectors @ unit(means).T).argmax(axis=1)
            likeness[block] = (vectors * means[nearest[block]]).sum(axis=1)
    return nearest, likeness


def _split(rows: Ints, cluster: Ints) -> list[Ints]:
    return [rows[cluster == number] for number in np.flatnonzero(np.bincount(cluster) >= _ACROSS.smallest)]
