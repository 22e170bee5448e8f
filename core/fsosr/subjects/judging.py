"""A recogniser's evidence, pooled over events and weighed against the background class."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fsosr.arrays import Floats, Ints, Mask
from fsosr.methods.calibration import calibrated
from fsosr.methods.method import Evidence
from fsosr.methods.recogniser import Recogniser, Verdicts
from fsosr.subjects.background import Chances, Gate
from fsosr.subjects.pooling import pooled

_DRAWN_WEIGHT = 100.0
"""A frame whose box the user drew counts far more than any that the finder boxed."""
WORTH_NAMING = 0.25
"""Missing a subject costs more than naming one in vain, so it is named well before it is the likelier."""
RULED_OUT = 1e4


class Observations(NamedTuple):
    """What the close look saw, a row for each image.

    peaks: (images, 2), motion and distance, NaN where there is none. drawn: the user drew the box.
    events: equal for the images that pool their evidence.
    """

    peaks: Floats
    drawn: Mask
    events: Ints

    @classmethod
    def none(cls, count: int) -> "Observations":
        """Of images that were seen whole."""
        return cls(np.full((count, 2), np.nan, np.float32), np.zeros(count, bool), np.arange(count))

    def on(self, rows: Ints) -> "Observations":
        return Observations._make(column[rows] for column in self)


class Judgement(NamedTuple):
    """chances: (images, classes). `background` is NaN without a background class."""

    chances: Floats
    verdicts: Verdicts
    background: Chances


@dataclass(frozen=True)
class SubjectJudge:
    """The gate's background class is one of the recogniser's."""

    recogniser: Recogniser
    gate: Gate | None

    @property
    def is_background(self) -> Mask:
        return np.isin(self.recogniser.classes, [self.gate.background] if self.gate else [])

    def judge(self, embedded: Floats, seen: Observations) -> Judgement:
        """The rows are whole events."""
        recogniser, is_background = self.recogniser, self.is_background
        evidence = self._evidence(embedded, seen)
        chances, unknown = calibrated(recogniser.calibration, evidence)
        background = Chances.none(len(embedded))
        if self.gate:
            background = self.gate.chances(recogniser.method.directions(embedded), seen.peaks, seen.events)
            background.subject[seen.drawn], background.risk[seen.drawn] = 1, 1
        best = chances.argmax(axis=1)
        if (gated := np.isfinite(background.subject)).any():
            subject = background.subject[gated]
            named, unnamed = self._as_subjects(Evidence(*(part[gated] for part in evidence)))
            chances[gated] = np.where(is_background, 1 - subject[:, None], subject[:, None] * named)
            unknown[gated] = subject * unnamed
            best[gated] = np.where(subject < WORTH_NAMING, is_background.argmax(), named.argmax(axis=1))
        if self.gate:
            # With too few examples for the gate, the background is a class like any other.
            background.subject[~gated] = 1 - chances[~gated, is_background.argmax()]
        confidence = chances[np.arange(len(best)), best]
        second = np.where(np.arange(chances.shape[1]) == best[:, None], 0, chances).max(axis=1)
        verdicts = Verdicts(recogniser.classes[best], confidence, np.abs(confidence - second), unknown)
        return Judgement(chances, verdicts, background)

    def _evidence(self, embedded: Floats, seen: Observations) -> Evidence:
        """The frames in which the subject stands out most say most about their event."""
        recogniser = self.recogniser
        logits, strangeness = recogniser.method.evidence(recogniser.weights, recogniser.memory, embedded)
        peak = np.nan_to_num(np.where(np.isnan(seen.peaks[:, 0]), seen.peaks[:, 1], seen.peaks[:, 0]))
        weights = np.where(seen.drawn, _DRAWN_WEIGHT, peak**2 + 1e-9)
        both = pooled(np.column_stack([logits, strangeness]), seen.events, weights)
        return Evidence(both[:, :-1], both[:, -1])

    def _as_subjects(self, evidence: Evidence) -> tuple[Floats, Floats]:
        """Each class's chance and the unknown score, given that the image is not background."""
        is_background = self.is_background
        if is_background.all():
            return np.zeros_like(evidence.logits), np.ones(len(evidence.logits))
        logits = np.where(is_background, evidence.logits - RULED_OUT, evidence.logits)
        return calibrated(self.recogniser.calibration, evidence._replace(logits=logits))
