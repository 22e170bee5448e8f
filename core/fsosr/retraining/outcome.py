"""What comes of tuning the backbone, as plain values that need no torch to be read."""

from math import isnan
from typing import NamedTuple

from fsosr.arrays import Floats, Ints, Mask


class Figures(NamedTuple):
    """accuracy: the share of examples with the right best class. auroc: NaN if no answer was a stranger."""

    accuracy: float
    auroc: float


class Comparison(NamedTuple):
    """`tested` is the number of answers. `is_better`: beyond chance, and no worse in either figure."""

    before: Figures
    after: Figures
    tested: int
    is_better: bool

    def __str__(self) -> str:
        before, after = self.before, self.after
        figures = f"accuracy went from {before.accuracy:.1%} to {after.accuracy:.1%}"
        if not isnan(before.auroc):
            figures += f", and the AUROC for strangers from {before.auroc:.1%} to {after.auroc:.1%}"
        if self.is_better:
            verdict = "The tuned backbone is better than chance would explain."
        elif after.accuracy > before.accuracy and not after.auroc < before.auroc:
            verdict = "That gain could be chance; more labels would tell."
        else:
            verdict = "The tuned backbone is no better."
        return f"On {self.tested:,} held-out labels, {figures}. {verdict}"


class Outcome(NamedTuple):
    """folds: for each image, the branch that never saw its scene. mined: whether it was a negative."""

    updates: Floats
    folds: Ints
    mined: Mask
    comparison: Comparison
