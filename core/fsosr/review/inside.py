"""Tight groups inside the known classes, where a new class that resembles a known one would hide."""

import numpy as np

from fsosr.arrays import Floats, Ints, Mask, unit
from fsosr.methods.clusters import clusters
from fsosr.methods.method import classes_in

_LEAST_MEAN_COSINE = 0.5
_SMALLEST = 4
_MOST_CLUSTERED = 1500
_MOST_EXAMPLES = 2000
_BEYOND_GROUP = 2
"""How far the nearest example must be from a group's centre, in the group's own mean squared radii."""
_BEYOND_EXAMPLES = 1.25
"""How far the examples' centre must be from it, in theirs."""
_LEAST_AWAY = 0.3
"""And at least, as a squared distance: within a very tight class, no clump is a class of its own."""
_DISTANCE_POWER = 1.5
_MOST_OFFERED = 3
"""Most such groups are only a look of the class that has no example yet, so few are offered at a time."""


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
        for cluster in clusters(unit(directions[rows] - centre), _LEAST_MEAN_COSINE, _SMALLEST):
            group = rows[cluster]
            middle = directions[group].mean(axis=0)
            radii, away = _squared_distances(directions[group], middle), _squared_distances(centre, middle)
            if away > reach and _squared_distances(examples, middle).min() > _BEYOND_GROUP * radii.mean():
                oddness = np.log(unknown[group]).mean() + _DISTANCE_POWER * np.log(away)
                found.append((oddness, group[np.argsort(radii, kind="stable")]))
    return [group for _, group in sorted(found, key=lambda each: -each[0])[:_MOST_OFFERED]]


def rows_to_search(labels: Ints, suggested: Ints, unknown: Floats) -> Mask:
    """What `groups_inside` looks at: a bounded number of each class's examples and strangest suggestions."""
    searched = np.zeros(len(labels), bool)
    for class_id in classes_in(labels):
        rows = np.flatnonzero(suggested == class_id)
        searched[rows[np.argsort(-unknown[rows], kind="stable")[:_MOST_CLUSTERED]]] = True
        searched[np.flatnonzero(labels == class_id)[:_MOST_EXAMPLES]] = True
    return searched


def _squared_distances(points: Floats, centre: Floats) -> Floats:
    return np.square(points - centre).sum(axis=-1)
