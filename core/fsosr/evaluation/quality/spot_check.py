"""What the answers on a random sample say about the labels that nobody has seen."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fsosr.arrays import Ints, Mask
from fsosr.evaluation.quality.intervals import Count, exact_interval, percent
from fsosr.wording import counted

BULK_CHECK_SIZE = 40
"""If a sample of this size has no error, less than a tenth of the other labels can be wrong."""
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


class CheckScope(NamedTuple):
    """Which labels a sample is drawn from: those of one class, or the suggestions of some confidence."""

    class_id: int | None = None
    confidence: float | None = None


class Sample(NamedTuple):
    """A sample and its answers so far. The first four arrays have a row for each answered image.

    drawn, answered: the class id when the sample was drawn and after the answer, or negative for no class.
    is_novel: the answer is none of the classes that the session had when the sample was drawn.
    population: the class id of every label that the sample was drawn from.
    left: how many of those are outside the sample and unchanged. to_accept: how many of these are
    suggestions.
    changed: the share of the scope's labels that have changed since the sample was drawn.
    """

    drawn: Ints
    answered: Ints
    is_novel: Mask
    was_accepted: Mask
    pending: list[int]
    population: Ints
    left: int
    to_accept: int
    changed: float


@dataclass(frozen=True)
class SpotCheckReport:
    """How right the `population` suggested and accepted labels were when the sample was drawn.

    It was drawn from one class if there is a `class_name`, and before a bulk accept if there is a least
    `confidence`. `pending` are the ids of the sampled images still to answer. `accepted` counts only the
    accepted labels, since an export leaves the suggestions out by default. `missed` are the images labelled
    as the `background` class that are something else, and `strangers` the labelled images that fit no class.
    `errors` is how many are wrong of the `left` unseen labels that are still as they were, of which
    `to_accept` are not accepted yet.
    """

    population: int
    class_name: str | None
    confidence: float | None
    pending: list[int]
    overall: Share | None
    accepted: Share | None
    by_class: dict[str, Share]
    background: str | None
    missed: Slips | None
    strangers: Slips | None
    left: int
    to_accept: int
    errors: Count | None
    changed: float

    @property
    def stale(self) -> bool:
        """Whether too many labels have changed for the check to describe them. `errors` allows for that."""
        return self.confidence is None and self.changed > STALE_SHARE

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
                f"{strangers.found:,} of the sample fitted no class, so {strangers.in_all} novel images "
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
        in_all = f"Missed: {missed.in_all} of the images labelled {name} were something else."
        if self.class_name is not None:
            return in_all
        return (
            f"{in_all} In the sample, which has no flagged images, {percent(missed.found / missed.among)} of "
            f"those that show something were labelled so ({missed.found:,} of {missed.among:,})."
        )

    def __str__(self) -> str:
        if self.pending or not self.overall:
            return f"The spot check has {counted(len(self.pending))} still to answer."
        if self.confidence is None:
            of_class = "" if self.class_name is None else f" of “{self.class_name}”"
            sentences = [f"Of {counted(self.population, 'label')}{of_class}: {self.overall}."]
        else:
            wrong, sure = self.overall.asked - self.overall.right, f"at least {self.confidence:.0%} sure"
            sentences = [
                f"{wrong:,} of {self.overall.asked:,} random suggestions that were {sure} proved wrong.",
                f"Of the {self.left:,} unseen ones that are left, {self.errors} are wrong (95% interval).",
            ]
        if self.accepted not in (None, self.overall):
            sentences.append(f"The accepted ones alone: {self.accepted}.")
        return " ".join(sentences + self.warnings)


def spot_check_report(
    sample: Sample, scope: CheckScope, names: Mapping[int, str], background: int | None
) -> SpotCheckReport:
    right, population = sample.drawn == sample.answered, len(sample.population)
    # The images that a user answers first are the easy ones, so part of a sample is not a random one.
    is_random = len(right) > 0 and not sample.pending

    def slips(made: Mask, among: Mask, at_most: int) -> Slips | None:
        if not (is_random and at_most):
            return None
        count = Count.of(int(made.sum()), len(right), population)
        return Slips(int(made.sum()), int(among.sum()), Count(count.low, min(count.high, at_most)))

    is_subject, passed = sample.answered != background, int(np.sum(sample.population == background))
    by_class = {name: Share.of(right[sample.drawn == id_]) for id_, name in names.items()}
    return SpotCheckReport(
        population=population,
        class_name=None if scope.class_id is None else names[scope.class_id],
        confidence=scope.confidence,
        pending=sample.pending,
        overall=Share.of(right),
        accepted=Share.of(right[sample.was_accepted]),
        by_class={name: each for name, each in by_class.items() if each and each.asked >= FEWEST_PER_CLASS},
        background=None if background is None else names[background],
        missed=slips(is_subject & (sample.drawn == background), is_subject, passed),
        strangers=slips(sample.is_novel, sample.is_novel, population),
        left=sample.left,
        to_accept=sample.to_accept,
        errors=errors_left(int((~right).sum()), len(right), population, sample.left) if is_random else None,
        changed=sample.changed,
    )


def errors_left(wrong: int, asked: int, population: int, left: int) -> Count:
    """The errors among `left` of the unasked labels. The other unasked ones may have been right or wrong.

    Answers teach the recogniser, which then takes back some of the very suggestions that are being checked.
    """
    in_all, gone = Count.of(wrong, asked, population), population - asked - left
    return Count(max(in_all.low - wrong - gone, 0), min(in_all.high - wrong, left))
