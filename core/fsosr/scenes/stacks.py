"""Letting one frame stand for its event."""

import numpy as np

from fsosr.arrays import Floats, Ints, Mask


def best_frames(events: Ints, clarity: Floats, among: Mask) -> Mask:
    """Of each event's rows `among` these, the one with the highest clarity, or the first of equals."""
    rows, count = np.flatnonzero(among), events.max(initial=0) + 1
    highest, first = np.full(count, -np.inf, clarity.dtype), np.full(count, len(events))
    np.maximum.at(highest, events[rows], clarity[rows])
    rows = rows[clarity[rows] == highest[events[rows]]]
    np.minimum.at(first, events[rows], rows)
    return np.equal(first[events], np.arange(len(events)))
