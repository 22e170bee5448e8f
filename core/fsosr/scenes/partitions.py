"""Things in groups, as a group number for each."""

import numpy as np

from fsosr.arrays import Ints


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
