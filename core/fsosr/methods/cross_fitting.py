"""Honest held-out scores for methods whose weights are fitted to the very examples that are held out."""

import numpy as np

from fsosr.arrays import Arrays, Floats, Ints, unit
from fsosr.features import Features
from fsosr.learning.loop import seeded
from fsosr.methods.learnt import HeadT, LearntMethod
from fsosr.methods.method import UNLABELLED, Evidence, classes_in
from fsosr.progress import OnProgress, Progress, silent

_FOLDS = 5
_BLOCK = 2048


class CrossFitted(LearntMethod[HeadT]):
    """Fits one more head per fold of the examples, and holds an example out of the weights as well.

    A head scores its own training examples too well, and a threshold set on those scores would turn away
    most of the folder. The session's head must embed an image as its unit class token, whatever the weights.
    """

    def fit(self, features: Features, labels: Ints, on_progress: OnProgress = silent) -> Arrays:
        with seeded(0) as rng:
            rows = self._rows_to_fit(labels, rng)
        features, labels = Features(features.tokens)[rows], labels[rows]
        weights = super().fit(features, labels, on_progress)
        fold = _deal_folds(labels)
        count = fold.max(initial=-1) + 1
        for number in range(count):
            on_progress(Progress("Cross-checking", number, count))
            without = super().fit(features, np.where(fold == number, UNLABELLED, labels))
            weights |= {f"fold{number}/{name}": value for name, value in without.items()}
        if count:
            weights["examples"] = unit(features.class_token[labels >= 0]).astype(np.float16)
            weights["folds"] = fold[labels >= 0]
        return weights

    def held_out(self, weights: Arrays, embedded: Floats, labels: Ints) -> tuple[Ints, Evidence]:
        if "folds" not in weights:
            return super().held_out(weights, embedded, labels)
        embedded, labels, all_rows = embedded[labels >= 0], labels[labels >= 0], np.flatnonzero(labels >= 0)
        fold = _find_folds(weights, embedded, labels)
        logits = np.empty((len(labels), len(classes_in(labels))), np.float32)
        strangeness = np.empty(len(labels), np.float32)
        for number in np.unique(fold[fold >= 0]):
            prefix, out = f"fold{number}/", fold == number
            without = {
                name.removeprefix(prefix): weights[name] for name in weights if name.startswith(prefix)
            }
            memory = self.memorise(without, embedded[~out], labels[~out])
            logits[out], strangeness[out] = self.evidence(without, memory, embedded[out])
        return all_rows[fold >= 0], Evidence(logits[fold >= 0], strangeness[fold >= 0])


def _deal_folds(labels: Ints) -> Ints:
    """Each example's fold; −1 for the only example of a class, and for rows that are no examples."""
    fold = np.full(len(labels), -1)
    for class_id in classes_in(labels):
        rows = np.flatnonzero(labels == class_id)
        if len(rows) > 1:
            fold[rows] = np.arange(len(rows)) % _FOLDS
    return fold


def _find_folds(weights: Arrays, embedded: Floats, labels: Ints) -> Ints:
    """The fold of the nearest fitted example: itself, unless it was labelled after the fit."""
    fitted = unit(weights["examples"])
    blocks = np.split(embedded, range(_BLOCK, len(embedded), _BLOCK))
    fold: Ints = weights["folds"][np.concatenate([(block @ fitted.T).argmax(axis=1) for block in blocks])]
    for class_id in classes_in(labels):
        rows = np.flatnonzero(labels == class_id)
        # Holding out a whole class would leave nothing to recognise it by.
        if (fold[rows] == fold[rows[0]]).all():
            fold[rows[0]] = -1
    return fold
