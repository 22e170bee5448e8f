"""Which members of a class deserve a second look."""

import numpy as np

from fsosr.arrays import Floats, Ints, Mask


def oddness(label: Ints, best: Ints, confidence: Floats, unknown: Floats, confirmed: Mask) -> Floats:
    """Each image's place in its class, from 0 for the most ordinary to 1 for the oddest; NaN without scores.

    The recogniser flatters the confirmed images, which it learnt from, so they are ranked among themselves.
    """
    odd = np.where(confirmed, unknown + (best != label), 1 - confidence)
    rows = np.flatnonzero(~np.isnan(odd))
    peers = 2 * label[rows].astype(np.int64) + confirmed[rows]
    order = np.lexsort((odd[rows], peers))
    _, first, sizes = np.unique(peers[order], return_index=True, return_counts=True)
    places = np.full(len(label), np.nan)
    places[rows[order]] = (np.arange(len(rows)) - first.repeat(sizes) + 0.5) / sizes.repeat(sizes)
    return places
