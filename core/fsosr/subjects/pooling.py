"""Sharing evidence between the frames of an event."""

from collections.abc import Iterator

import numpy as np

from fsosr.arrays import Floats, Ints

_OWN_SHARE = 0.15
"""What a frame keeps of its own evidence, so that one that is plainly another species can still say so."""


def pooled(values: Floats, events: Ints, weights: Floats) -> Floats:
    """Each row of (rows, columns), drawn towards the weighted mean of its event."""
    _, event, sizes = np.unique(events, return_inverse=True, return_counts=True)
    if len(sizes) == len(events):
        return values
    order, starts = np.argsort(event, kind="stable"), sizes.cumsum() - sizes
    shares = weights / np.bincount(event, weights)[event]
    means = np.add.reduceat((values * shares[:, None])[order], starts)
    return (_OWN_SHARE * values + (1 - _OWN_SHARE) * means[event]).astype(values.dtype)


def in_whole_events(rows: Ints, events: Ints, size: int) -> Iterator[Ints]:
    """The rows in blocks of about that size, none of which splits an event. `events` is by row."""
    rows = rows[np.argsort(events[rows], kind="stable")]
    starts = np.unique(np.searchsorted(events[rows], events[rows[::size]]))
    return filter(len, np.split(rows, starts))
