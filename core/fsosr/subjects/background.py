"""Telling a subject from the background class, so that only a chosen share of subjects is missed.

An image has up to three clues: its motion, its patch distance, and how much more its features resemble the
examples of subjects than those of the background. They are summed to one score, which is taken to be normal
on each side. Each example is scored without its own scene.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fsosr.arrays import Floats, Ints, Mask
from fsosr.methods.method import UNLABELLED
from fsosr.methods.ridge import Ridge
from fsosr.subjects.pooling import pooled
from fsosr.subjects.scale import LEAST_EXAMPLES, Normal, Scale

MOTION, DISTANCE, LIKENESS = range(3)
"""The columns of the clues. An image's scale is that of the first clue that it has."""

_MOST_EXAMPLES = 300
CONSTANT = 0.5
FLOORS = 0.01, 0.2
"""Added to motion and to distance before taking logarithms: smaller peaks are noise."""
_STILL = Normal(np.log(0.03), 0.7, 3)
"""The motion of frames with nothing in them, for a session whose background examples are single frames."""
_PRIOR_SEPARATION = np.array([2, 2, 0.5])
_LIKENESS_SAY = 1.5
"""The most that the likeness counts beside a peak. A few examples that look alike would overrate it."""
_LEAST_SPREAD = 0.05
_ROW = 16


class Chances(NamedTuple):
    """subject: the chance that an image shows more than the background.

    risk: the share of subjects that would be missed if every image as quiet as this one were passed.
    """

    subject: Floats
    risk: Floats

    @classmethod
    def none(cls, count: int) -> "Chances":
        return cls(np.full(count, np.nan), np.full(count, np.nan))


@dataclass(frozen=True)
class Gate:
    """background: that class's id. head: the weights that give the likeness from an image's direction.

    scales: a row for each clue, NaN if there were too few examples: the clues' weights, and a `Scale`.
    """

    background: int
    head: Floats
    scales: Floats

    @classmethod
    def learn(cls, directions: Floats, peaks: Floats, labels: Ints, scenes: Ints, background: int) -> "Gate":
        """peaks: (rows, 2), motion and distance. The unlabelled rows are a sample of the folder."""
        sides = [_bounded(labels == background), _bounded((labels != background) & (labels != UNLABELLED))]
        head, likeness = _likeness(directions, sides, scenes)
        clues, folder = _clues(peaks, likeness, scenes), labels == UNLABELLED
        return cls(
            background, head, np.stack([_scale(clue, clues, sides, folder, scenes) for clue in range(3)])
        )

    def chances(self, directions: Floats, peaks: Floats, events: Ints) -> Chances:
        """NaN for an image for which there is no scale."""
        clues = _clues(peaks, _with_constant(directions) @ self.head, events)
        chances = Chances.none(len(clues))
        for clue, row in enumerate(self.scales):
            rows = np.isnan(chances.subject) & np.isfinite(clues[:, clue] + row[0])
            scores, scale = np.nan_to_num(clues[rows]) @ row[:3], Scale.unpacked(row[3:])
            chances.subject[rows], chances.risk[rows] = scale.chance(scores), scale.risk(scores)
        return chances


def _bounded(rows: Mask) -> Mask:
    return rows & (rows.cumsum() <= _MOST_EXAMPLES)


def _with_constant(directions: Floats) -> Floats:
    return np.column_stack([directions, np.full(len(directions), CONSTANT, np.float32)])


def _clues(peaks: Floats, likeness: Floats, events: Ints) -> Floats:
    """A subject that does not move is in every frame of its event, so those frames share their clues."""
    clues = np.column_stack([np.log(peaks + FLOORS), likeness])
    still = np.isnan(clues[:, MOTION]) & np.isfinite(clues[:, DISTANCE])
    clues[still] = pooled(clues[still], events[still], np.ones(still.sum()))
    return clues


def _likeness(directions: Floats, sides: list[Mask], scenes: Ints) -> tuple[Floats, Floats]:
    """The head, and each row's likeness. Both are NaN while a side has too few examples."""
    inputs, taught = _with_constant(directions), np.flatnonzero(sides[0] | sides[1])
    if min(side.sum() for side in sides) < LEAST_EXAMPLES:
        return np.full(inputs.shape[1], np.nan), np.full(len(inputs), np.nan)
    ridge = Ridge(inputs[taught], np.column_stack(sides)[taught])
    head = ridge.heads @ [-1, 1]
    likeness = inputs @ head
    groups = np.unique(scenes, return_inverse=True)[1]
    for side in sides:
        if not np.ptp(groups[side]):
            groups[side] = -1 - np.arange(side.sum())
    likeness[taught] = ridge.without(np.arange(len(taught)), groups[taught]) @ [-1, 1]
    return head, likeness


def _scale(clue: int, clues: Floats, sides: list[Mask], folder: Mask, scenes: Ints) -> Floats:
    """The row of `Gate.scales` for the images whose first clue this is."""
    has, first = np.isfinite(clues[:, clue]), np.isfinite(clues).argmax(axis=1) == clue
    background, subjects = (side & has for side in sides)
    enough = [side.sum() >= LEAST_EXAMPLES for side in (background, subjects)]
    if not (enough[0] or (clue == MOTION and has.any())):
        return np.full(_ROW, np.nan)
    weights = np.eye(3)[clue]
    # Crops that another clue found are no guide to how well the likeness works for these.
    if all(enough) and first[background | subjects].mean() > 0.5:
        for used in {clue, LIKENESS}:
            weights[used] = _weight(clues[background, used], clues[subjects, used], _PRIOR_SEPARATION[used])
        if clue != LIKENESS:
            peak, likeness = clues[has][:, [clue, LIKENESS]].std(axis=0) + _LEAST_SPREAD
            weights[LIKENESS] = min(weights[LIKENESS], _LIKENESS_SAY * weights[clue] * peak / likeness)
    scores = np.nan_to_num(clues) @ weights
    upper = lower = _STILL
    if enough[0]:
        upper, lower = (
            Normal.of_half(scores[background], scenes[background], side, _LEAST_SPREAD * weights[clue])
            for side in (True, False)
        )
    scale = Scale.learn(upper, lower, scores[subjects], scenes[subjects], scores[folder & has & first])
    return np.append(weights, scale.packed())


def _weight(background: Floats, subjects: Floats, prior: float) -> float:
    """A clue counts as far as it separates the examples."""
    deviations = np.concatenate([background - background.mean(), subjects - subjects.mean()])
    spread = max(deviations.std(), _LEAST_SPREAD)
    return float((max((subjects.mean() - background.mean()) / spread, 0) + prior) / spread)
