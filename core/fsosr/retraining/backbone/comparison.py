"""Whether tuned features beat those in use, on answers that neither their branch nor the method saw."""

from typing import NamedTuple

import numpy as np

from fsosr.arrays import Floats, Ints, Mask, unit
from fsosr.evaluation.compare import beyond_chance
from fsosr.evaluation.metrics import auroc
from fsosr.features import Features
from fsosr.features.tuning import BRANCHES, UNSEEN
from fsosr.methods.auto import Auto
from fsosr.methods.auto.geometry import WHITENED
from fsosr.methods.method import UNLABELLED, classes_in
from fsosr.methods.recogniser import Recogniser
from fsosr.retraining.decision import Comparison, Figures, scenes_per_class

_SAME_SCENE_COSINE = 0.65
"""`python -m benchmarks.tuning_rule` sets the scenes that it counts beside the true ones."""


class HeldOutAnswers(NamedTuple):
    """A row for each image. folds: UNSEEN for those that are not tested.

    in_folder: false for a declared negative, which is tested but which a session's method never sees.
    """

    labels: Ints
    scenes: Ints
    folds: Ints
    in_folder: Mask


def compare(before: Features, after: Features, answers: HeldOutAnswers) -> Comparison:
    """A paired test of right and wrong, in which each scene counts once.

    A score of the probabilities would lean against the tuning, because one branch describes each answer
    here, where the mean of all four describes an image of the folder.
    """
    tested = answers.folds != UNSEEN
    truth, scenes = answers.labels[tested, None] == classes_in(answers.labels), answers.scenes[tested]
    (old, was_right), (new, is_right) = (
        _score(_held_out(features, answers)[tested], truth) for features in (before, after)
    )
    shows_harm = beyond_chance(was_right - is_right, scenes)
    return Comparison(old, new, len(truth), shows_harm, _scenes_per_class(after, answers))


def _scenes_per_class(tuned: Features, answers: HeldOutAnswers) -> float:
    """An example that looks like an earlier one of its class adds no scene.

    A session cannot know that two photos show the same part, and tuning would learn that part by heart.
    """
    method, labels = Auto(), answers.labels
    frozen = Features(tuned.tokens[:, :, :2])
    weights = method.fit(frozen[answers.in_folder], labels[answers.in_folder])
    labels, scenes, examples = labels[labels >= 0], answers.scenes[labels >= 0], frozen[labels >= 0]
    directions = unit(method.embed(weights, examples)[:, WHITENED])
    is_alike = (directions @ directions.T > _SAME_SCENE_COSINE) & (labels[:, None] == labels)
    is_new = ~np.tril(is_alike, -1).any(axis=1)
    return scenes_per_class(labels[is_new], scenes[is_new])


def _held_out(features: Features, answers: HeldOutAnswers) -> Floats:
    """(images, classes + 1): the probability of each class and of none, while the image's fold is hidden."""
    method, seen = Auto(), answers.in_folder
    weights = method.fit(features[seen], answers.labels[seen])
    embedded, probabilities = method.embed(weights, features), []
    for fold in range(BRANCHES):
        labels = np.where(answers.folds == fold, UNLABELLED, answers.labels)
        recogniser = Recogniser.learn(method, weights, embedded[seen], labels[seen], answers.scenes[seen])
        probabilities.append(np.column_stack(recogniser.probabilities(embedded)))
    return np.stack(probabilities)[answers.folds, np.arange(len(features))]


def _score(probabilities: Floats, truth: Mask) -> tuple[Figures, Floats]:
    """The figures, and 1 for each answer that it got right."""
    known = truth.sum(axis=1) > 0
    is_right = probabilities[:, :-1].argmax(axis=1) == truth.argmax(axis=1)
    figures = Figures(float(is_right[known].mean()), auroc(probabilities[:, -1], ~known))
    # Flags count only if some answers are novel. Otherwise a model would gain by flagging nothing.
    if not known.all():
        is_right = probabilities.argmax(axis=1) == np.column_stack([truth, ~known]).argmax(axis=1)
    return figures, is_right.astype(float)
