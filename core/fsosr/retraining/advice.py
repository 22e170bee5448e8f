"""Whether there are enough labels, or enough new ones, to expect a gain from tuning the backbone."""

from typing import NamedTuple

import numpy as np

from fsosr.arrays import Ints
from fsosr.methods.method import UNLABELLED
from fsosr.wording import counted

_PER_CLASS, _IN_ALL = 10, 40
_GROWTH = 1.5


class Advice(NamedTuple):
    worthwhile: bool
    reason: str


def advise(labels: Ints, tuned_on: int) -> Advice:
    """`tuned_on` is how many labels there were when the backbone in use was tuned, or 0."""
    sizes = np.unique(labels[labels != UNLABELLED], return_counts=True)[1]
    count = int(sizes.sum())
    if count < _IN_ALL or (sizes >= _PER_CLASS).sum() < 2:
        return Advice(
            False,
            f"With {counted(count, 'label')}, a gain is unlikely and would be hard to prove. It takes about "
            f"{_PER_CLASS} examples in each class, and {_IN_ALL} in all.",
        )
    if not tuned_on:
        return Advice(True, f"With {counted(count, 'label')}, retraining may improve the suggestions.")
    if count >= _GROWTH * tuned_on:
        return Advice(
            True, f"With {count - tuned_on:,} new labels, retraining again may improve the suggestions."
        )
    more = counted(int(np.ceil(_GROWTH * tuned_on)) - count, "more label")
    return Advice(
        False, f"The backbone was tuned on {counted(tuned_on, 'label')}. Retrain after about {more}."
    )
