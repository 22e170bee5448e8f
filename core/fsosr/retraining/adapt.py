"""ICOR's adaptive loop on frozen features, and a test of whether it beats the session's method."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch

from fsosr.arrays import Arrays, Ints, Mask
from fsosr.evaluation.holdout import Split, SplitScores, draw_splits, mean_outcome, run_split
from fsosr.features import Features
from fsosr.methods.icor import Icor
from fsosr.methods.icor.heads import hard_negatives
from fsosr.methods.method import REJECTED, UNLABELLED, Method, classes_in
from fsosr.methods.registry import create_method
from fsosr.progress import OnProgress, Progress, repeating, silent
from fsosr.retraining.negatives import LIKELY, FolderGraph

_ROUNDS = 3
_LEAST_GROWTH = 0.05
_VALIDATE_EVERY = 10


class Adapted(NamedTuple):
    """weights: what a fit returns once the rows `mined` are labelled as rejected."""

    weights: Arrays
    mined: Mask


class Adaptation(NamedTuple):
    """weights: `icor`'s, once the rows `mined` count as rejected. before, after: held-out open accuracy."""

    weights: Arrays
    mined: Ints
    before: float
    after: float


def adapt(
    features: Features,
    labels: Ints,
    negative: Mask,
    current: str,
    on_progress: OnProgress = silent,
    kept: Mask | None = None,
    settings: dict[str, Any] | None = None,
    weights: Arrays | None = None,
    scenes: Ints | None = None,
    closed_set: bool = False,
) -> Adaptation:
    """Retrain on the labelled rows and a sample of the folder, and compare the result with `current`.

    negative: rows from outside the folder, which the user declared to hold no class.
    kept: rows that an earlier retraining mined, from which the current model learns.
    settings, weights: those of a checkpoint of `current`, which is then tested as it is and not fitted.
    closed_set: the folder has no image outside the classes, so no negative is mined from it.

    Only the user's own answers serve as the test, never the graph's. Each split hides some of their scenes,
    and then mines and retrains from the start.
    """
    answers = np.where(negative, REJECTED, labels)
    splits = draw_splits(answers, scenes)
    retraining = HeadTrainer(features, negative, on_progress, closed_set, scenes)
    adapted = retraining.run(labels, negative, on_progress)
    method = create_method(current, **(settings or {}))
    kept = np.zeros_like(negative) if kept is None else kept
    before, after = [], []
    for number, split in enumerate(splits):
        report = repeating(Progress("Testing on held-out labels", number, len(splits)), on_progress)
        in_view = split.labels == answers
        shown = np.where(in_view, labels, UNLABELLED)
        if weights is None:
            old = retraining.refit(method, shown, kept & in_view, report)
        else:
            old = Adapted(weights, kept & in_view)
        if adapted.mined.any():
            new = retraining.run(shown, negative & in_view, report)
        else:
            # Mining the hidden classes would credit the new model with negatives that it never had.
            new = retraining.refit(Icor(), shown, adapted.mined, report)
        before.append(retraining.test(method, old, split._replace(labels=shown)))
        after.append(retraining.test(Icor(), new, split._replace(labels=shown)))
    scores = (mean_outcome(outcomes).open_accuracy for outcomes in (before, after))
    return Adaptation(adapted.weights, np.flatnonzero(adapted.mined), *scores)


class HeadTrainer:
    """Trains and tests on one set of images, under any choice of labels.

    As in a session, a declared negative that was not mined has no part in a fit or in the threshold.
    """

    def __init__(
        self,
        features: Features,
        negative: Mask,
        on_progress: OnProgress,
        closed_set: bool = False,
        scenes: Ints | None = None,
    ) -> None:
        self._features, self._in_folder = features, ~negative
        self._scenes = (np.arange(len(features)) if scenes is None else scenes)[~negative]
        self._graph = None if closed_set else FolderGraph(features[~negative], on_progress)

    def run(self, labels: Ints, declared: Mask, on_progress: OnProgress) -> Adapted:
        """ICOR's loop, over the `declared` rows and the folder's outsiders."""
        pool = declared.copy()
        if self._graph:
            # The surest can be all of one kind, and heads that refuse only that let the other kinds in.
            pool[self._in_folder] = self._graph.outsiders(labels[self._in_folder], self._scenes, LIKELY)
        return adaptive_rounds(self._features, labels, pool, on_progress)

    def refit(self, method: Method, labels: Ints, mined: Mask, on_progress: OnProgress) -> Adapted:
        """What a session would fit, given the rows that it has `mined` already."""
        seen, taught = mined | self._in_folder, np.where(mined, REJECTED, labels)
        return Adapted(method.fit(self._features[seen], taught[seen], on_progress), mined)

    def test(self, method: Method, fitted: Adapted, split: Split) -> SplitScores:
        taught = split._replace(labels=np.where(fitted.mined, REJECTED, split.labels))
        return run_split(
            method, fitted.weights, self._features, taught, fitted.mined | self._in_folder
        ).outcome


def adaptive_rounds(features: Features, labels: Ints, pool: Mask, on_progress: OnProgress) -> Adapted:
    """Mine `pool`, which must hold no image of a known class, until hardly any hard negative is left."""
    validation = pool & (pool.cumsum() % _VALIDATE_EVERY == 0)
    mined = np.zeros_like(pool)
    weights, hard = _round("Training on the labels", features, labels, validation, on_progress)
    for number in range(1, _ROUNDS + 1):
        fresh = hard & pool & ~validation & ~mined
        if fresh.sum() <= _LEAST_GROWTH * mined.sum():
            break
        mined |= fresh
        taught = np.where(mined, REJECTED, labels)
        weights, hard = _round(f"Adaptive round {number}", features, taught, validation, on_progress)
    return Adapted(weights, mined)


def _round(
    stage: str, features: Features, labels: Ints, validation: Mask, on_progress: OnProgress
) -> tuple[Arrays, Mask]:
    """Train and validate. Returns the weights, and which rows they would take for a known class."""
    method = Icor()
    weights = method.fit(features, labels, lambda progress: on_progress(replace(progress, stage=stage)))
    embedded = method.embed(weights, features)
    novelty = method.evidence(weights, method.fit_head(weights, embedded, labels), embedded).novelty
    rows, held_out = method.out_of_fold(weights, embedded, labels)
    if not len(rows):
        return weights, np.ones(len(labels), bool)
    hard = hard_negatives(-torch.tensor(novelty), -torch.tensor(held_out.novelty)).numpy()
    metrics = {"accuracy": float((classes_in(labels)[held_out.logits.argmax(axis=1)] == labels[rows]).mean())}
    if validation.any():
        metrics["unknown_recall"] = float(1 - hard[validation].mean())
    on_progress(Progress(stage, 1, 1, metrics))
    return weights, hard
