"""From a method's evidence to probabilities, by way of the image's event and the blank filter."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from fsosr.array_api import Array, namespace
from fsosr.arrays import Arrays, Mask
from fsosr.methods.method import Evidence
from fsosr.methods.recogniser import class_probabilities
from fsosr.scoring.events import pooled

_DRAWN_WEIGHT = 100.0
"""A frame whose box the user drew counts far more in its event than any whose box was detected."""
_WORTH_NAMING = 0.25
"""Missing a subject costs more than naming one in vain, so it is named well before it is the likelier."""
_RULED_OUT = 1e4


class Scores(NamedTuple):
    """probabilities: (images, classes). The rest are (images,), and classes are given by their column.

    best: the class to suggest. named: the likeliest class other than the background.
    subject: the probability that the image shows more than the background.
    missed, false_alarms: the costs of a line that only just passes the image. They are the share of the
    subjects that would pass too, and the share of the background that would not.
    The last three are NaN where they do not apply.
    """

    probabilities: Array
    unknown: Array
    best: Array
    named: Array
    subject: Array
    missed: Array
    false_alarms: Array

    def given_some_class(self, is_background: Mask) -> "Scores":
        """For a closed set: the classes other than the background share the probability of no class."""
        xp, probabilities = namespace(self.unknown), self.probabilities
        # Where the blank filter has not answered, the background is a class like any other.
        is_fixed = xp.asarray(is_background) & ~xp.isnan(self.missed)[:, None]
        free = xp.sum(xp.where(is_fixed, 0.0, probabilities), axis=1, keepdims=True)
        shared = probabilities / xp.clip(free, 1e-30, None) * (free + self.unknown[:, None])
        return self._replace(probabilities=xp.where(is_fixed, probabilities, shared))


class Filter(Protocol):
    """A `BlankFilter`, or a migration's stand-in for an earlier one."""

    def judge(self, directions: Array, peaks: Array, events: Array) -> tuple[Array, Array, Array]: ...


@dataclass(frozen=True)
class Judge:
    """`is_background` marks the column of the blank filter's class."""

    calibration: Arrays
    blank_filter: Filter | None
    is_background: Mask
    pools_events: bool
    calibrate: Callable[[Arrays, Evidence, Array], tuple[Array, Array]] = class_probabilities

    def __call__(
        self,
        logits: Array,
        novelty: Array,
        directions: Array,
        peaks: Array,
        drawn: Array,
        events: Array,
        sizes: Array,
    ) -> dict[str, Array]:
        """The fields of `Scores`, for whole events. `sizes` are NaN for all but objects."""
        xp, evidence = namespace(logits), Evidence(logits, novelty)
        if self.pools_events:
            evidence = _pooled_evidence(evidence, peaks, drawn, events)
        if self.blank_filter is None:
            probabilities, unknown = self.calibrate(self.calibration, evidence, sizes)
            best, nothing = xp.argmax(probabilities, axis=1), xp.full_like(novelty, xp.nan)
            return Scores(probabilities, unknown, best, best, nothing, nothing, nothing)._asdict()
        # A drawn box proves that there is a subject, and an object needs no filter.
        found = self.blank_filter.judge(directions, peaks, events)
        subject, missed, false_alarms = (
            xp.where(xp.isnan(sizes), xp.where(drawn, if_drawn, each), xp.nan)
            for each, if_drawn in zip(found, (1.0, 1.0, 0.0), strict=True)
        )
        return Scores(*self._filtered(evidence, sizes, subject), missed, false_alarms)._asdict()

    def leads_as_background(self, subject: Array, likeliest: Array) -> Array:
        """Where no class is worth suggesting. `likeliest` is the best one's probability, given a subject."""
        named = subject * likeliest
        return (named < _WORTH_NAMING) & (named < 1 - subject)

    def _filtered(
        self, evidence: Evidence, sizes: Array, subject: Array
    ) -> tuple[Array, Array, Array, Array, Array]:
        """Where the filter answers, it gives the background's probability, and the classes share the rest."""
        xp, column = namespace(subject), int(self.is_background.argmax())
        is_filtered, is_background = ~xp.isnan(subject), xp.asarray(self.is_background)
        is_replaced = is_filtered[:, None] & is_background
        logits = xp.where(is_replaced, evidence.logits - _RULED_OUT, evidence.logits)
        probabilities, unknown = self.calibrate(self.calibration, evidence._replace(logits=logits), sizes)
        if self.is_background.all():
            unknown = xp.where(is_filtered, 1.0, unknown)
        named = xp.argmax(xp.where(is_background, -1.0, probabilities), axis=1)
        likeliest = xp.max(probabilities, axis=1)
        best = xp.where(
            self.leads_as_background(subject, likeliest), column, xp.argmax(probabilities, axis=1)
        )
        share = xp.where(is_filtered, subject, 1.0)
        probabilities = xp.where(is_replaced, 1 - share[:, None], share[:, None] * probabilities)
        # Where the filter gives no probability, the background's is that of a class like any other.
        subject = xp.where(is_filtered | ~xp.isnan(sizes), subject, 1 - probabilities[:, column])
        return probabilities, share * unknown, best, named, subject


def _pooled_evidence(evidence: Evidence, peaks: Array, drawn: Array, events: Array) -> Evidence:
    """The frames in which the subject stands out most say most about their event."""
    xp, (logits, novelty) = namespace(peaks), evidence
    peak = xp.where(xp.isnan(peaks[:, 0]), peaks[:, 1], peaks[:, 0])
    weights = xp.where(drawn, _DRAWN_WEIGHT, xp.where(xp.isnan(peak), 0.0, peak**2) + 1e-9)
    return Evidence(pooled(logits, events, weights), pooled(novelty[:, None], events, weights)[:, 0])
