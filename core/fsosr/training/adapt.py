"""Adaptive retraining of ICOR for a session, and a test of whether it beats the session's method."""

from typing import NamedTuple

import numpy as np

from fsosr.arrays import Arrays, Ints, Mask
from fsosr.evaluation.compare import repeating
from fsosr.evaluation.holdout import Outcome, Split, draw_splits, mean_outcome, run_split
from fsosr.features import Features
from fsosr.methods.icor import Icor
from fsosr.methods.method import REJECTED, UNLABELLED, Method
from fsosr.methods.registry import create_method
from fsosr.progress import OnProgress, Progress, silent
from fsosr.training.negatives import FolderGraph
from fsosr.training.rounds import Adapted, adaptive_rounds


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
) -> Adaptation:
    """Retrain on the labelled rows and a sample of the folder, and compare the result with `current`.

    negative: rows from outside the folder, which the user declared to hold no class.
    kept: rows that an earlier retraining mined, from which the current model learns.

    Images that the graph chose as negatives never serve as the test. Each split hides some of the user's own
    answers, and then mines and retrains from the start.
    """
    splits = draw_splits(np.where(negative, REJECTED, labels))
    retraining = Retraining(features, labels, negative, on_progress)
    adapted = retraining.run(labels, negative, on_progress)
    method, kept = create_method(current), np.zeros_like(negative) if kept is None else kept
    before, after = [], []
    for number, split in enumerate(splits):
        report = repeating(Progress("Testing on held-out labels", number, len(splits)), on_progress)
        declared = negative & (split.labels == REJECTED)
        split = split._replace(labels=np.where(negative, UNLABELLED, split.labels))
        rival = retraining.run(split.labels, declared, report)
        after.append(_test(Icor(), rival, features, split, negative))
        hidden = np.isin(np.arange(len(labels)), np.concatenate([split.known, *split.strangers]))
        learnt = kept & ~hidden
        seen = learnt | ~negative
        weights = method.fit(features[seen], np.where(learnt, REJECTED, split.labels)[seen], report)
        before.append(_test(method, Adapted(weights, learnt), features, split, negative))
    scores = (mean_outcome(outcomes).open_accuracy for outcomes in (before, after))
    return Adaptation(adapted.weights, np.flatnonzero(adapted.mined), *scores)


class Retraining:
    """Retrains on one set of images, under any choice of labels."""

    def __init__(self, features: Features, labels: Ints, negative: Mask, on_progress: OnProgress) -> None:
        self._features, self._in_folder = features, ~negative
        self._graph = FolderGraph(features[~negative], labels[~negative], on_progress)

    def run(self, labels: Ints, declared: Mask, on_progress: OnProgress) -> Adapted:
        pool = declared.copy()
        pool[self._in_folder] = self._graph.outsiders(labels[self._in_folder])
        return adaptive_rounds(self._features, labels, pool, on_progress)


def _test(method: Method, fitted: Adapted, features: Features, split: Split, negative: Mask) -> Outcome:
    """As in a session, declared negatives that were not mined play no part in setting the threshold."""
    taught = split._replace(labels=np.where(fitted.mined, REJECTED, split.labels))
    return run_split(method, fitted.weights, features, taught, seen=fitted.mined | ~negative)
