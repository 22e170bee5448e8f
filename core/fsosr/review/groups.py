"""Groups that are likely new classes: among the unknown images, and inside a class that they resemble."""

from typing import NamedTuple

import numpy as np

from fsosr.arrays import Floats, Ints, Mask, unit
from fsosr.methods.linear import blocks
from fsosr.methods.method import classes_in

_LEAST_MEAN_COSINE = 0.5
_LEAST_SHARE_IN_PARTS = 0.7
"""A group is split only if this share of it falls into parts.

A single class has a few clumps too. If it were split, the user would name it from one of them, and it would
be learnt too narrowly.
"""
_SMALLEST_INSIDE = 4
_MOST_CLUSTERED_INSIDE = 1500
_MOST_EXAMPLES = 2000
_BEYOND_GROUP = 2
"""How far the nearest example must be from a group's centre, in the group's own mean squared radii."""
_BEYOND_EXAMPLES = 1.25
"""How far the examples' centre must be from a group's centre, in the examples' mean squared radii."""
_LEAST_AWAY = 0.3
"""The least squared distance between those centres, so that a very tight class yields no groups."""
_DISTANCE_POWER = 1.5
_MOST_OFFERED = 3
"""Few groups are offered at a time, since most only show the class in a way that no example does yet."""


class _Clustering(NamedTuple):
    """How many images are clustered at most, and how many make a cluster."""

    most_clustered: int
    smallest: int


_ACROSS, _WITHIN = _Clustering(3000, 3), _Clustering(400, 8)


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


def _nearest_cluster(directions: Floats, centre: Floats | float, limits: _Clustering) -> tuple[Ints, Floats]:
    """Each row's cluster, and its mean cosine to the members. Both are 0 if there is no cluster."""
    nearest, likeness = np.zeros(len(directions), np.int64), np.zeros(len(directions))
    sample = unit(directions[:: len(directions) // limits.most_clustered + 1] - centre)
    if found := clusters(sample, _LEAST_MEAN_COSINE, limits.smallest):
        means = np.stack([sample[member].mean(axis=0) for member in found])
        for block in blocks(len(directions)):
            vectors = unit(directions[block] - centre)
            nearest[block] = (vectors @ unit(means).T).argmax(axis=1)
            likeness[block] = (vectors * means[nearest[block]]).sum(axis=1)
    return nearest, likeness


def _split(rows: Ints, cluster: Ints) -> list[Ints]:
    return [rows[cluster == number] for number in np.flatnonzero(np.bincount(cluster) >= _ACROSS.smallest)]


def groups_inside(directions: Floats, labels: Ints, suggested: Ints, unknown: Floats) -> list[Ints]:
    """The rows of each group that keeps apart from its class's examples, oddest group first.

    suggested: each row's suggested class, or a negative number. The most typical row of a group is first.
    """
    searched = rows_to_search(labels, suggested, unknown)
    found: list[tuple[float, Ints]] = []
    for class_id in np.intersect1d(classes_in(labels), suggested):
        examples, rows = (
            directions[searched & (labels == class_id)],
            np.flatnonzero(searched & (suggested == class_id)),
        )
        centre = examples.mean(axis=0)
        reach = max(_BEYOND_EXAMPLES * _squared_distances(examples, centre).mean(), _LEAST_AWAY)
        for cluster in clusters(unit(directions[rows] - centre), _LEAST_MEAN_COSINE, _SMALLEST_INSIDE):
            group = rows[cluster]
            middle = directions[group].mean(axis=0)
            radii, away = _squared_distances(directions[group], middle), _squared_distances(centre, middle)
            if away > reach and _squared_distances(examples, middle).min() > _BEYOND_GROUP * radii.mean():
                oddness = np.log(unknown[group]).mean() + _DISTANCE_POWER * np.log(away)
                found.append((oddness, group[np.argsort(radii, kind="stable")]))
    return [group for _, group in sorted(found, key=lambda each: -each[0])[:_MOST_OFFERED]]


def rows_to_search(labels: Ints, suggested: Ints, unknown: Floats) -> Mask:
    """What `groups_inside` looks at: a bounded number of each class's examples and most novel suggestions."""
    searched = np.zeros(len(labels), bool)
    for class_id in classes_in(labels):
        rows = np.flatnonzero(suggested == class_id)
        searched[rows[np.argsort(-unknown[rows], kind="stable")[:_MOST_CLUSTERED_INSIDE]]] = True
        searched[np.flatnonzero(labels == class_id)[:_MOST_EXAMPLES]] = True
    return searched


def _squared_distances(points: Floats, centre: Floats) -> Floats:
    return np.square(points - centre).sum(axis=-1)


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
