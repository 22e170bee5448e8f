"""Whether tuned features beat those in use, on answers that neither their branch nor the method saw."""

from typing import NamedTuple

import numpy as np

from fsosr.arrays import Floats, Ints, Mask
from fsosr.evaluation.compare import beyond_chance
from fsosr.evaluation.metrics import auroc
from fsosr.features import Features
from fsosr.features.tuning import BRANCHES, UNSEEN
from fsosr.methods.auto import Auto
from fsosr.methods.method import UNLABELLED, classes_in
from fsosr.methods.recogniser import Recogniser
from fsosr.retraining.outcome import Comparison, Figures

_AUROC_NOISE = 0.01


class HeldOutAnswers(NamedTuple):
    """A row for each image. folds: UNSEEN for those that are not tested.

    in_folder: false for a declared negative, which is tested but which a session's method never sees.
    """

    labels: Ints
    scenes: Ints
    folds: Ints
    in_folder: Mask


def compare(before: Features, after: Features, answers: HeldOutAnswers) -> Comparison:
    """A paired test of the Brier scores, which shows a gain with far fewer answers than right or wrong do."""
    tested = answers.folds != UNSEEN
    truth = answers.labels[tested, None] == classes_in(answers.labels)
    (old, old_errors), (new, new_errors) = (
        _score(_held_out(features, answers)[tested], truth) for features in (before, after)
    )
    no_worse = new.accuracy >= old.accuracy and not new.auroc < old.auroc - _AUROC_NOISE
    # Chances that are merely surer are not worth reading every image again.
    gains = new.accuracy > old.accuracy or new.auroc > old.auroc + _AUROC_NOISE
    is_better = gains and no_worse and beyond_chance(old_errors - new_errors, answers.scenes[tested])
    return Comparison(old, new, int(tested.sum()), is_better)


def _held_out(features: Features, answers: HeldOutAnswers) -> Floats:
    """(images, classes + 1): the chance of each class and of none, while the image's fold is hidden."""
    method, seen = Auto(), answers.in_folder
    weights = method.fit(features[seen], answers.labels[seen])
    embedded, chances = method.embed(weights, features), []
    for fold in range(BRANCHES):
        labels = np.where(answers.folds == fold, UNLABELLED, answers.labels)
        recogniser = Recogniser.learn(method, weights, embedded[seen], labels[seen], answers.scenes[seen])
        chances.append(np.column_stack(recogniser.probabilities(embedded)))
    return np.stack(chances)[answers.folds, np.arange(len(features))]


def _score(chances: Floats, truth: Mask) -> tuple[Figures, Floats]:
    """The figures, and each answer's Brier score."""
    known, of_classes = truth.sum(axis=1) > 0, chances[:, :-1]
    accuracy = float((of_classes.argmax(axis=1) == truth.argmax(axis=1))[known].mean())
    if known.all():
        # With no stranger among the answers, a model would gain by flagging nothing.
        errors = of_classes / of_classes.sum(axis=1, keepdims=True) - truth
    else:
        errors = chances - np.column_stack([truth, ~known])
    return Figures(accuracy, auroc(chances[:, -1], ~known)), (errors**2).sum(axis=1)
