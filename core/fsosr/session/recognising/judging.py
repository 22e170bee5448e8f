"""A recogniser's verdicts on all of a session's images, worked out only where they may have changed."""

from typing import NamedTuple

import numpy as np

from fsosr.arrays import Floats, Ints, Mask
from fsosr.methods.recogniser import Recogniser, Verdicts
from fsosr.session.snapshot import NO_CLASS

_BLOCK = 2048


class Judgement(NamedTuple):
    """The recogniser (None without classes) and its verdicts, by image id.

    `stamps` tells the content that each verdict is about, and is 0 for an image that has none.
    """

    recogniser: Recogniser | None
    verdicts: Verdicts
    stamps: Ints

    @property
    def judged(self) -> Mask:
        return np.not_equal(self.stamps, 0)

    def on(self, ids: Ints) -> Verdicts:
        return Verdicts._make(column[ids] for column in self.verdicts)


def judge(
    recogniser: Recogniser | None, vectors: Floats, stamps: Ints, previous: Judgement | None
) -> Judgement:
    """Judge the images that have a stamp, keeping the verdicts that the same recogniser gave before."""
    verdicts = Verdicts(np.full(len(stamps), NO_CLASS), *np.full((3, len(stamps)), np.nan))
    fresh = stamps != 0
    if recogniser is None:
        verdicts.unknown[fresh] = 1.0
        return Judgement(None, verdicts, stamps)
    if previous and previous.recogniser is recogniser:
        same = np.flatnonzero(stamps[: len(previous.stamps)] == previous.stamps)
        fresh[same] = False
        _fill(verdicts, same, previous.on(same))
    ids = np.flatnonzero(fresh)
    for start in range(0, len(ids), _BLOCK):
        block = ids[start : start + _BLOCK]
        _fill(verdicts, block, recogniser.judge(vectors[block]))
    return Judgement(recogniser, verdicts, stamps)


def _fill(verdicts: Verdicts, ids: Ints, values: Verdicts) -> None:
    for column, part in zip(verdicts, values, strict=True):
        column[ids] = part
