"""Things in groups, as a group number for each."""

import numpy as np

from fsosr.arrays import Floats, Ints, Mask


def join(count: int, first: Ints, second: Ints) -> Ints:
    """A group for each of `count` things, such that each of `first` shares one with its `second`."""
    if not len(first):
        return np.arange(count)
    # Importing scipy would slow the opening of every session.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def members(numbers: Ints) -> list[Ints]:
    """The positions of each distinct number."""
    order = np.argsort(numbers, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)


def places_in(groups: Ints, keys: Ints) -> Ints:
    """Each row's position within its group, by key and then by row."""
    order = np.lexsort((keys, groups))
    places = np.empty(len(groups), np.int64)
    places[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return places


def best_frames(events: Ints, clarity: Floats, among: Mask) -> Mask:
    """Of each event's rows `among` these, the one with the highest clarity, or the first of equals."""
    rows, count = np.flatnonzero(among), events.max(initial=0) + 1
    highest, first = np.full(count, -np.inf, clarity.dtype), np.full(count, len(events))
    np.maximum.at(highest, events[rows], clarity[rows])
    rows = rows[clarity[rows] == highest[events[rows]]]
    np.minimum.at(first, events[rows], rows)
    return np.equal(first[events], np.arange(len(events)))
