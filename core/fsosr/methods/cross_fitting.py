"""Out-of-fold scores for methods whose weights are fitted to the examples, and so must be fitted again."""

import numpy as np

from fsosr.arrays import Arrays, Floats, Ints, Mask, unit
from fsosr.features import Features
from fsosr.learning.loop import seeded
from fsosr.methods.learnt import HeadT, LearntMethod
from fsosr.methods.method import (
    REJECTED,
    UNLABELLED,
    Evidence,
    OutOfFold,
    classes_in,
    deal_folds,
    fold_by_fold,
)
from fsosr.progress import OnProgress, Progress, silent

_BLOCK = 2048


class CrossFitted(LearntMethod[HeadT]):
    """Fits one more head per fold of the labels, and so holds an image out of the weights as well.

    A head scores its own training examples too well, and a threshold set on those scores would turn away
    most of the folder. The session's head must embed an image as its unit class token, whatever the weights.
    """

    def fit(self, features: Features, labels: Ints, on_progress: OnProgress = silent) -> Arrays:
        with seeded(0) as rng:
            rows = self._rows_to_fit(labels, rng)
        features, labels = Features(features.tokens)[rows], labels[rows]
        weights = super().fit(features, labels, on_progress)
        fold = deal_folds(labels)
        count = fold.max(initial=-1) + 1
        for number in range(count):
            on_progress(Progress("Cross-checking", number, count))
            without = super().fit(features, np.where(fold == number, UNLABELLED, labels))
            weights |= {f"fold{number}/{name}": value for name, value in without.items()}
        if count:
            weights["answers"] = unit(features.class_token[labels != UNLABELLED]).astype(np.float16)
            weights["folds"] = fold[labels != UNLABELLED]
        return weights

    def cross_validate(
        self, weights: Arrays, embedded: Floats, labels: Ints, scenes: Ints | None = None
    ) -> tuple[Arrays, OutOfFold]:
        memory, scores = super().cross_validate(weights, embedded, labels, scenes)
        if "folds" not in weights or REJECTED not in labels:
            return memory, scores
        rows, evidence = self._by_fold(weights, embedded, labels, labels == REJECTED)
        novelty = scores.seen.novelty.copy()
        novelty[rows] = evidence.novelty
        return memory, scores._replace(rejected=novelty[labels == REJECTED])

    def out_of_fold(
        self, weights: Arrays, embedded: Floats, labels: Ints, scenes: Ints | None = None
    ) -> tuple[Ints, Evidence]:
        if "folds" not in weights:
            return super().out_of_fold(weights, embedded, labels, scenes)
        return self._by_fold(weights, embedded, labels, labels >= 0)

    def _by_fold(
        self, weights: Arrays, embedded: Floats, labels: Ints, tested: Mask
    ) -> tuple[Ints, Evidence]:
        fold = _find_folds(weights, embedded, labels)

        def score(number: int, out: Mask) -> Evidence:
            prefix = f"fold{number}/"
            without = {
                name.removeprefix(prefix): weights[name] for name in weights if name.startswith(prefix)
            }
            memory = self.fit_head(without, embedded, np.where(fold == number, UNLABELLED, labels))
            return self.evidence(without, memory, embedded[out])

        return fold_by_fold(np.where(tested, fold, -1), len(classes_in(labels)), score)


def _find_folds(weights: Arrays, embedded: Floats, labels: Ints) -> Ints:
    """A labelled row takes the fold of the nearest fitted one: itself, unless it was labelled since."""
    fitted, fold = unit(weights["answers"]), np.full(len(labels), -1)
    labelled = np.flatnonzero(labels != UNLABELLED)
    for rows in np.split(labelled, range(_BLOCK, len(labelled), _BLOCK)):
        fold[rows] = weights["folds"][(embedded[rows] @ fitted.T).argmax(axis=1)]
    for class_id in classes_in(labels):
        rows = np.flatnonzero(labels == class_id)
        # Holding out a whole class would leave nothing to recognise it by.
        if (fold[rows] == fold[rows[0]]).all():
            fold[rows[0]] = -1
    return fold
