"""Testing a method on a user's own labels, by hiding some of them from it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fsosr.arrays import Arrays, Ints, Mask
from fsosr.errors import UserError
from fsosr.evaluation.metrics import auroc
from fsosr.features import Features
from fsosr.methods.method import REJECTED, UNLABELLED, Method, classes_in
from fsosr.methods.recogniser import Recogniser

_SPLITS = 3
_FEWEST_EXAMPLES = 4


class Split(NamedTuple):
    """labels: those left in view. known: the rows of hidden examples of classes in view, of classes `truth`.

    strangers: hidden rows that fit no class in view, in a group per kind: rejected, or of a left-out class.
    """

    labels: Ints
    known: Ints
    truth: Ints
    strangers: list[Ints]

    @property
    def hidden(self) -> Ints:
        return np.concatenate([self.known, *self.strangers])


class Outcome(NamedTuple):
    """Shares from 0 to 1. Known images make up half of `open_accuracy`, and strangers the other half."""

    accuracy: float
    auroc: float
    open_accuracy: float


def draw_splits(labels: Ints) -> list[Split]:
    """Up to three splits, each hiding a third of the examples, of the rejected rows and of the classes."""
    random = np.random.default_rng(0)
    classes = random.permutation(classes_in(labels))
    members = [random.permutation(np.flatnonzero(labels == class_id)) for class_id in classes]
    rejected = random.permutation(np.flatnonzero(labels == REJECTED))
    if sum(len(rows) for rows in members if len(rows) > 1) < _FEWEST_EXAMPLES:
        raise UserError(
            f"There are too few labels to hold some out for a test; confirm at least {_FEWEST_EXAMPLES} "
            "images in classes that have two or more."
        )
    if len(classes) == 1 and not len(rejected):
        raise UserError("A test needs images that fit no class; add a second class, or reject some images.")
    # Leaving out one of two classes leaves no choice to test, so it is the last resort.
    may_leave_out = len(classes) > 2 or (len(classes) == 2 and len(rejected) < _SPLITS)

    splits = []
    for number in range(_SPLITS):
        left_out = classes[number::_SPLITS] if may_leave_out else classes[:0]
        stay = [rows for rows in members if labels[rows[0]] not in left_out and len(rows) > 1]
        known = np.concatenate([rejected[:0], *(rows[number::_SPLITS] for rows in stay)])
        groups = [rejected[number::_SPLITS], np.flatnonzero(np.isin(labels, left_out))]
        strangers = [rows for rows in groups if len(rows)]
        if len(known) and strangers:
            split = Split(labels.copy(), known, labels[known], strangers)
            split.labels[split.hidden] = UNLABELLED
            splits.append(split)
    return splits


def run_split(method: Method, weights: Arrays, features: Features, split: Split, seen: Mask) -> Outcome:
    """Learn from the rows `seen`, as a session does, and judge the hidden ones at the automatic threshold."""
    embedded = method.embed(weights, features)
    recogniser = Recogniser.learn(method, weights, embedded[seen], split.labels[seen])
    known = recogniser.judge(embedded[split.known])
    right = known.best == split.truth
    passed = (right & (known.unknown <= recogniser.threshold)).mean()
    areas, recalls = [], []
    for rows in split.strangers:
        unknown = recogniser.judge(embedded[rows]).unknown
        scores = np.concatenate([known.unknown, unknown])
        areas.append(auroc(scores, np.arange(len(scores)) >= len(right)))
        recalls.append((unknown > recogniser.threshold).mean())
    return Outcome(float(right.mean()), float(np.mean(areas)), float(passed + np.mean(recalls)) / 2)


def mean_outcome(outcomes: Sequence[Outcome]) -> Outcome:
    return Outcome(*np.mean(outcomes, axis=0).tolist())
