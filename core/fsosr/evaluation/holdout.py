"""Testing a method on a user's own labels, by hiding some of them from it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fsosr.arrays import Arrays, Floats, Ints, Mask
from fsosr.errors import UserError
from fsosr.evaluation.folds import scene_folds
from fsosr.evaluation.metrics import auroc
from fsosr.features import Features
from fsosr.methods.method import REJECTED, UNLABELLED, Method, classes_in
from fsosr.methods.recogniser import Recogniser

_SPLITS = 3
_FEWEST_EXAMPLES = 4


class Split(NamedTuple):
    """One way of hiding some of the labels.

    labels: the labels, with the hidden ones removed.
    known: the rows of hidden examples whose class still has other examples. truth: their classes.
    novel: hidden rows that fit no remaining class, in up to two groups: rejected, and of a left-out class.
    """

    labels: Ints
    known: Ints
    truth: Ints
    novel: Sequence[Ints]
    scenes: Ints | None = None

    @property
    def hidden(self) -> Ints:
        return np.concatenate([self.known, *self.novel])


class SplitScores(NamedTuple):
    """Shares from 0 to 1. Known images make up half of `open_accuracy`, and novel ones the other half."""

    accuracy: float
    auroc: float
    open_accuracy: float


class SplitRun(NamedTuple):
    """How a method did on a split. `credit` is each hidden row's part of the open accuracy."""

    outcome: SplitScores
    credit: Floats


def draw_splits(labels: Ints, scenes: Ints | None = None) -> list[Split]:
    """Up to three splits, each hiding a third of the classes, and a third of the other answers' scenes."""
    scene = np.arange(len(labels)) if scenes is None else scenes
    answered, fold = labels != UNLABELLED, np.full(len(labels), -1)
    fold[answered] = scene_folds(labels[answered], scene[answered], _SPLITS)
    classes, is_rejected = np.random.default_rng(0).permutation(classes_in(labels)), labels == REJECTED
    # Leaving out one of two classes leaves no choice to test, so it is the last resort.
    may_leave_out = len(classes) > 2 or (len(classes) == 2 and is_rejected.sum() < _SPLITS)

    splits = []
    for number in range(_SPLITS):
        left_out = np.isin(labels, classes[number::_SPLITS]) & may_leave_out
        hidden = np.isin(scene, scene[left_out]) | (fold == number)
        in_view = np.where(hidden, UNLABELLED, labels)
        known = np.flatnonzero(hidden & np.isin(labels, classes_in(in_view)))
        novel = [np.flatnonzero(rows) for rows in (hidden & is_rejected, left_out) if rows.any()]
        if len(known) and novel:
            splits.append(Split(in_view, known, labels[known], novel, scenes))
    enough = ((fold >= 0) & (labels >= 0)).sum() >= _FEWEST_EXAMPLES
    if enough and len(classes) == 1 and not is_rejected.any():
        raise UserError("A test needs images that fit no class; add a second class, or reject some images.")
    if not (enough and splits):
        raise UserError(
            f"There are too few labels to hold some out for a test; confirm at least {_FEWEST_EXAMPLES} "
            "images in classes that have two or more scenes."
        )
    return splits


def run_split(method: Method, weights: Arrays, features: Features, split: Split, seen: Mask) -> SplitRun:
    """Learn from the rows `seen`, as a session does, and judge the hidden ones at the automatic threshold."""
    embedded, scenes = method.embed(weights, features), None if split.scenes is None else split.scenes[seen]
    recogniser = Recogniser.learn(method, weights, embedded[seen], split.labels[seen], scenes)
    known = recogniser.judge(embedded[split.known])
    right = known.best == split.truth
    areas, credit = [], [(right & (known.unknown <= recogniser.threshold)) / len(right)]
    for rows in split.novel:
        unknown = recogniser.judge(embedded[rows]).unknown
        scores = np.concatenate([known.unknown, unknown])
        areas.append(auroc(scores, np.arange(len(scores)) >= len(right)))
        credit.append((unknown > recogniser.threshold) / len(rows) / len(split.novel))
    halves = np.concatenate(credit) / 2
    return SplitRun(SplitScores(float(right.mean()), float(np.mean(areas)), float(halves.sum())), halves)


def mean_outcome(outcomes: Sequence[SplitScores]) -> SplitScores:
    return SplitScores(*np.mean(outcomes, axis=0).tolist())
