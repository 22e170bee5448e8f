"""Whether to tune the backbone, and whether to use the result. These are plain values, which need no torch.

A hundred held-out answers say almost nothing about a gain of the usual size. So the number of scenes
decides, and the answers overrule it only when they show harm beyond chance.
"""

from math import ceil, isnan
from typing import NamedTuple

import numpy as np

from fsosr.arrays import Floats, Ints, Mask
from fsosr.wording import counted

LEAST_SCENES, USUAL_SHARE_MENDED = 3, 0.23
"""From so many scenes a class, tuning mends this share of the errors. `benchmarks.tuning_rule` fits both."""
_SCENES_TO_ADVISE = 10
"""With fewer, tuning still mends class errors, but fewer novel images are flagged."""
_LEAST_MENDED_TO_ADVISE = 0.01
_GROWTH = 1.5
"""How many times more labels make it worth tuning again."""


def scenes_per_class(labels: Ints, scenes: Ints) -> float:
    """The geometric mean, so that one large class does not hide how few scenes the others have."""
    pairs = np.unique(np.column_stack([labels, scenes])[labels >= 0], axis=0)
    counts = np.unique(pairs[:, 0], return_counts=True)[1]
    return round(float(np.exp(np.log(counts).mean())), 2) if len(counts) else 0


class Advice(NamedTuple):
    worthwhile: bool
    reason: str


def advise(labels: Ints, scenes: Ints, confidence: Floats, tuned_on: int = 0) -> Advice:
    """Whether tuning is expected to put right one suggestion in a hundred.

    labels, scenes: those of the labelled images. confidence: that of each suggestion.
    tuned_on: how many labels there were when the backbone in use was tuned.
    """
    if tuned_on and (lacking := ceil(_GROWTH * tuned_on) - len(labels)) > 0:
        more = counted(lacking, "more label")
        return Advice(False, f"The backbone was tuned on {counted(tuned_on, 'label')}; retrain after {more}.")
    if scenes_per_class(labels, scenes) < _SCENES_TO_ADVISE:
        return Advice(
            False, f"Retraining is best left until each class has examples from {_SCENES_TO_ADVISE} scenes."
        )
    if len(np.unique(labels)) < 2:
        return Advice(False, "Retraining needs a second class, or some negatives.")
    mended = USUAL_SHARE_MENDED * float(np.nansum(1 - confidence))
    if mended < max(_LEAST_MENDED_TO_ADVISE * len(confidence), 1):
        return Advice(False, "Few suggestions are in doubt, so retraining has little to gain.")
    new = counted(len(labels) - tuned_on, "new label" if tuned_on else "label")
    return Advice(True, f"With {new}, retraining is likely to improve the suggestions.")


class Figures(NamedTuple):
    """accuracy: the share of examples with the right best class. auroc: NaN if no answer was novel."""

    accuracy: float
    auroc: float


class Comparison(NamedTuple):
    """The recogniser `before` and `after` tuning, on so many `tested` answers.

    shows_harm: whether more of those turned wrong than chance would explain.
    """

    before: Figures
    after: Figures
    tested: int
    shows_harm: bool
    scenes_per_class: float

    def takes_over(self, least_scenes: int = LEAST_SCENES) -> bool:
        return not self.shows_harm and self.scenes_per_class >= least_scenes

    @property
    def verdict(self) -> str:
        if self.takes_over():
            return "Tuning usually helps with so many examples, and your held-out labels show no harm."
        if self.shows_harm:
            return "The tuned backbone did worse on your held-out labels."
        return "The examples show too few different scenes to expect a gain."

    def __str__(self) -> str:
        before, after = self.before, self.after
        figures = f"the best class was right for {before.accuracy:.1%} before and {after.accuracy:.1%} after"
        if not isnan(before.auroc):
            figures += f", and the AUROC for novel images went from {before.auroc:.1%} to {after.auroc:.1%}"
        return f"{self.verdict} On {counted(self.tested, 'held-out label')}, {figures}."


class Outcome(NamedTuple):
    """folds: for each image, the branch that never saw its scene. mined: whether it was a negative."""

    updates: Floats
    folds: Ints
    mined: Mask
    comparison: Comparison
