"""Whether a batch of new images is like those that a recogniser learnt from."""

from typing import NamedTuple

import numpy as np

from fsosr.arrays import Ints, Mask
from fsosr.wording import counted

_LEAST_USUAL = 0.1
_LEAST_EXCESS = 0.1
_STANDARD_ERRORS = 3
_RECENT = 2000


class UnlikeBatch(NamedTuple):
    """A batch in which far more images are flagged than where the recogniser learnt."""

    images: int
    flagged: int

    def __str__(self) -> str:
        return (
            f"The new images are unlike those that the recogniser learnt from: {self.flagged:,} of "
            f"{counted(self.images)} fit no class. Its confidence in the rest may be too high. "
            "Check some of them, and teach it if the scene or the classes have changed."
        )


def arrivals(ids: Ints, last_seen: int) -> Ints:
    """The ids after `last_seen`, but only the latest, so that a long stream does not hide a recent change."""
    return ids[np.searchsorted(ids, last_seen, "right") :][-_RECENT:]


def unlike_batch(flagged: Mask, scenes: Ints, usual: float) -> UnlikeBatch | None:
    """`usual` is the share flagged where the recogniser learnt. Chance is judged by scenes, not frames."""
    if not len(flagged):
        return None
    usual, frames = max(usual, _LEAST_USUAL), np.unique(scenes, return_counts=True)[1]
    error = np.sqrt(usual * (1 - usual) * (frames @ frames)) / len(flagged)
    if flagged.mean() - usual <= max(_LEAST_EXCESS, _STANDARD_ERRORS * error):
        return None
    return UnlikeBatch(len(flagged), int(flagged.sum()))
