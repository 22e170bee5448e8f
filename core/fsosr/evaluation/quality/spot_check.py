"""What the answers on a random sample say about the labels that nobody has seen."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fsosr.arrays import Ints, Mask
from fsosr.evaluation.quality.intervals import Count, exact_interval, percent
from fsosr.wording import counted

FEWEST_PER_CLASS = 5
STALE_SHARE = 0.02


@dataclass(frozen=True)
class Share:
    """How many of those asked about were right, and the exact 95% interval for the share."""

    right: int
    asked: int
    low: float
    high: float

    @classmethod
    def of(cls, right: Mask) -> "Share | None":
        count = int(right.sum())
        return cls(count, len(right), *exact_interval(count, len(right))) if len(right) else None

    def __str__(self) -> str:
        interval = f"95% interval {self.low:.1%} to {self.high:.1%}"
        return f"{self.right / self.asked:.1%} right ({self.right} of {self.asked}; {interval})"


@dataclass(frozen=True)
class Slips:
    """A costly kind of wrong label: `found` in the sample, out of the `among` that could have had it.

    `in_all` is how many there were among all the labels that the sample was drawn from.
    """

    found: int
    among: int
    in_all: Count


class Answers(NamedTuple):
    """The answered images of a sample: their class ids as `drawn` and as `answered`, negative for no class.

    is_stranger: the answer is no class that the recogniser had. was_accepted: the label was an accepted one.
    """

    drawn: Ints
    answered: Ints
    is_stranger: Mask
    was_accepted: Mask


@dataclass(frozen=True)
class SpotCheckReport:
    """How right the `population` suggested and accepted labels were when the sample was drawn.

    `class_name` is the one class that it was drawn from, if any. `pending` are the ids of the sampled images
    still to answer. `accepted` counts only the accepted labels, since an export leaves the suggestions out by
    default. `missed` are the images labelled as the `background` class that are something else, and
    `strangers` the labelled images that fit no class. `changed` is the share of labels that differ by now.
    """

    population: int
    class_name: str | None
    pending: list[int]
    overall: Share | None
    accepted: Share | None
    by_class: dict[str, Share]
    background: str | None
    missed: Slips | None
    strangers: Slips | None
    changed: float

    @property
    def stale(self) -> bool:
        """Whether too many labels have changed for the check to describe them."""
        return self.changed > STALE_SHARE

    @property
    def has_slips(self) -> bool:
        return any(slips and slips.found for slips in (self.missed, self.strangers))

    @property
    def warnings(self) -> list[str]:
        """What the share of right labels does not show."""
        warnings = []
        if missed := self.missed:
            warnings.append(self._about_missed(missed))
        if (strangers := self.strangers) and strangers.found:
            warnings.append(
                f"{strangers.found:,} of the sample fitted no class, so {strangers.in_all} strangers "
                "had been given a label."
            )
        if self.stale:
            warnings.append(f"The check is stale: {percent(self.changed)} of the labels have changed since.")
        return warnings

    def _about_missed(self, missed: Slips) -> str:
        name = f"“{self.background}”"
        if not missed.found:
            at_most = counted(missed.in_all.high)
            return f"The sample shows no miss, but up to {at_most} labelled {name} may be something else."
        in_all = f"{missed.in_all} of the images labelled {name} were something else."
        if self.class_name is not None:
            return f"Missed: {in_all}"
        return (
            f"Missed: {missed.found:,} of the {missed.among:,} sampled images that were not {name} had been "
            f"labelled so ({percent(missed.found / missed.among)}). In all, {in_all}"
        )

    def __str__(self) -> str:
        if self.pending or not self.overall:
            return f"The spot check has {counted(len(self.pending))} still to answer."
        of_class = "" if self.class_name is None else f" of “{self.class_name}”"
        sentences = [f"Of {counted(self.population, 'label')}{of_class}: {self.overall}."]
        if self.accepted not in (None, self.overall):
            sentences.append(f"The accepted ones alone: {self.accepted}.")
        return " ".join(sentences + self.warnings)


def spot_check_report(
    answers: Answers,
    labels: Ints,
    names: Mapping[int, str],
    background: int | None,
    class_id: int | None,
    pending: list[int],
    changed: float,
) -> SpotCheckReport:
    """labels: all that the sample was drawn from. class_id: their one class, if it was drawn by class."""
    right = answers.drawn == answers.answered

    def slips(made: Mask, among: Mask, at_most: int) -> Slips | None:
        # The images that a user answers first are the easy ones, so part of a sample is not a random one.
        if pending or not len(right) or not at_most:
            return None
        count = Count.of(int(made.sum()), len(right), len(labels))
        return Slips(int(made.sum()), int(among.sum()), Count(count.low, min(count.high, at_most)))

    is_subject = answers.answered != background
    by_class = {name: Share.of(right[answers.drawn == id_]) for id_, name in names.items()}
    return SpotCheckReport(
        population=len(labels),
        class_name=None if class_id is None else names[class_id],
        pending=pending,
        overall=Share.of(right),
        accepted=Share.of(right[answers.was_accepted]),
        by_class={name: each for name, each in by_class.items() if each and each.asked >= FEWEST_PER_CLASS},
        background=None if background is None else names[background],
        missed=slips(
            is_subject & (answers.drawn == background), is_subject, int(np.sum(labels == background))
        ),
        strangers=slips(answers.is_stranger, answers.is_stranger, len(labels)),
        changed=changed,
    )
