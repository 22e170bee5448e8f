"""Letting one frame stand for its event."""

import numpy as np

from fsosr.arrays import Floats, Ints, Mask


def best_frames(events: Ints, clarity: Floats, among: Mask) -> Mask:
    """Of each event's rows `among` these, the one with the highest clarity, or the first of equals."""
    best = among & (np.bincount(events[among], minlength=events.max(initial=0) + 1)[events] == 1)
    rows = np.flatnonzero(among & ~best)
    rows = rows[np.lexsort((-clarity[rows], events[rows]))]
    best[rows[np.diff(events[rows], prepend=-1) != 0]] = True
    return best
