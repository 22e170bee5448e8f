"""Groups of near-identical images: copies, and the frames of a burst."""

import numpy as np

from fsosr.arrays import Floats, Ints, unit
from fsosr.methods.linear import blocks
from fsosr.scenes.partitions import join, members

ANY_EVENT = -1
_FARTHEST = 0.05
_NEAREST = 0.005
_SHARE_OF_SPREAD = 0.1
_CELL_SIZE = 1500
_CELLS_PER_IMAGE = 3


def duplicate_groups(class_tokens: Floats, events: Ints | None = None) -> list[Ints]:
    """The rows of each group of two or more, largest group first.

    events: for a fixed camera's frames, which look alike for months, the event that a duplicate must share;
    ANY_EVENT for other images.
    Images are compared only within cells of similar ones, so a large folder may hide a few pairs.
    """
    count = len(class_tokens)
    if not count:
        return []
    sample = unit(class_tokens[:: count // _CELL_SIZE + 1])
    # A fixed camera's pictures all look alike, so a duplicate must also be close by the folder's standard.
    spread = 1 - np.square(sample.mean(axis=0)).sum()
    least_cosine = 1 - np.clip(_SHARE_OF_SPREAD * spread, _NEAREST, _FARTHEST)
    events = np.full(count, ANY_EVENT) if events is None else events
    # Each row links to the first like one. With frames sorted first, a copy that has no event links to one
    # frame. Otherwise all the frames would link to the copy, which would join different events.
    cells = (rows[np.argsort(events[rows] == ANY_EVENT, kind="stable")] for rows in _cells(class_tokens))
    links = np.hstack([rows[_links(unit(class_tokens[rows]), events[rows], least_cosine)] for rows in cells])
    groups = members(join(count, *links))
    return sorted((rows for rows in groups if len(rows) > 1), key=len, reverse=True)


def _cells(class_tokens: Floats) -> list[Ints]:
    """Overlapping sets of rows: each image joins the few nearest of some images drawn at random."""
    count = len(class_tokens)
    seeds = count * _CELLS_PER_IMAGE // _CELL_SIZE
    if seeds <= _CELLS_PER_IMAGE:
        return [np.arange(count)]
    centres = unit(class_tokens[np.random.default_rng(0).choice(count, seeds, replace=False)])
    nearest = np.empty((count, _CELLS_PER_IMAGE), np.int64)
    for block in blocks(count):
        cosines = unit(class_tokens[block]) @ centres.T
        nearest[block] = np.argpartition(-cosines, _CELLS_PER_IMAGE, axis=1)[:, :_CELLS_PER_IMAGE]
    return [entries // _CELLS_PER_IMAGE for entries in members(nearest.ravel())]


def _links(vectors: Floats, events: Ints, least_cosine: float) -> Ints:
    """(2, rows): each row with the first that is alike, which may be itself. One link each bounds memory."""
    first = np.arange(len(vectors))
    for block in blocks(len(vectors)):
        alike = vectors[block] @ vectors[: block.stop].T > least_cosine
        alike &= (events[block, None] == events[: block.stop]) | (events[block, None] == ANY_EVENT)
        first[block] = np.where(alike.any(axis=1), alike.argmax(axis=1), first[block])
    return np.stack([np.arange(len(vectors)), first])
