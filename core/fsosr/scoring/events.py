"""What is known of an image beside its features, and how the frames of an event share their evidence."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fsosr.array_api import Array, group_sums, namespace
from fsosr.arrays import Floats, Ints, Mask

_OWN_SHARE = 0.15
"""A frame keeps this much of its own evidence, so that one that plainly shows another species can say so."""


class Observations(NamedTuple):
    """What the close look saw, with a row for each image.

    peaks: (images, 2), the strongest motion and the largest patch distance, or NaN where there is none.
    drawn: whether the user drew the box. events: equal for the images that pool their evidence.
    """

    peaks: Floats
    drawn: Mask
    events: Ints

    @classmethod
    def none(cls, count: int) -> "Observations":
        """For images that were seen whole, each on its own."""
        return cls(np.full((count, 2), np.nan, np.float32), np.zeros(count, bool), np.arange(count))

    def on(self, rows: Ints) -> "Observations":
        """These rows as a batch, whose events are numbered from zero."""
        return Observations(self.peaks[rows], self.drawn[rows], numbered(self.events[rows]))


def numbered(events: Ints) -> Ints:
    return np.unique(events, return_inverse=True)[1]


def pooled(values: Array, events: Array, weights: Array) -> Array:
    """Each row of (rows, columns), drawn towards the weighted mean of its event."""
    xp, weights = namespace(values), weights[:, None]
    shares = weights / xp.clip(group_sums(weights, events), 1e-30, None)
    return _OWN_SHARE * values + (1 - _OWN_SHARE) * group_sums(shares * values, events)


def in_whole_events(rows: Ints, events: Ints, size: int) -> Iterator[Ints]:
    """The rows in blocks of about that size, none of which splits an event. `events` is indexed by row."""
    rows = rows[np.argsort(events[rows], kind="stable")]
    starts = np.unique(np.searchsorted(events[rows], events[rows[::size]]))
    return filter(len, np.split(rows, starts))
