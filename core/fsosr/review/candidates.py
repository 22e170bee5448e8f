"""The images to ask about first while some classes are known by name alone."""

from collections.abc import Sequence

import numpy as np

from fsosr.arrays import Ints, Mask, without_repeats
from fsosr.methods.recogniser import Verdicts

_LEAST_CONFIDENCE = 0.25
"""A list of names often has classes that the folder lacks, and those must not be asked about for ever."""


def best_candidates(verdicts: Verdicts, classes: Sequence[int], open_: Mask) -> Ints:
    """For each of the classes, the open row that is likeliest to be its first example; the surest first."""
    rows = np.flatnonzero(open_ & np.isin(verdicts.best, classes) & (verdicts.confidence > _LEAST_CONFIDENCE))
    rows = rows[np.argsort(-verdicts.confidence[rows], kind="stable")]
    return without_repeats(rows, verdicts.best[rows])
