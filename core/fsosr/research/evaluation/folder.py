"""The folder protocol: a few examples, and a folder of uneven classes of which some have no examples."""

from typing import NamedTuple

import numpy as np

from fsosr.arrays import Arrays, Floats, Ints, Mask
from fsosr.errors import UserError
from fsosr.evaluation.metrics import (
    Estimate,
    auroc,
    best_open_accuracy,
    calibration_error,
    estimate,
    open_accuracy,
)
from fsosr.features import Features
from fsosr.methods.method import UNLABELLED, Method
from fsosr.methods.recogniser import Recogniser, Verdicts

_MOST_CLASSES = 10
_LARGEST_CLASS = 100
_SMALLEST_CLASS_SHARE = 0.25
SURE = 0.9
"""The confidence from which a suggestion counts as sure."""


class Task(NamedTuple):
    """One labelling job drawn from a set; every field is (images,).

    rows: where each image is in the set. labels: what the user gave. truth: each image's real class.
    """

    rows: Ints
    labels: Ints
    truth: Ints

    @property
    def in_folder(self) -> Mask:
        return self.labels == UNLABELLED

    @property
    def is_unknown(self) -> Mask:
        return ~np.isin(self.truth, self.labels)


class Scores(NamedTuple):
    """Shares from 0 to 1 of a task's unlabelled images. One is NaN if the task has no images of its kind.

    sure_known: the share of known images that are suggested with a confidence of `SURE` or more.
    sure_errors: the share of all images, novel ones included, that get such a suggestion and a wrong one.
    claimed_errors: what `sure_errors` would be if the confidences were right.
    """

    accuracy: float
    auroc: float
    open_accuracy: float
    best_open_accuracy: float
    calibration_error: float
    unknown_recall: float
    known_flagged: float
    sure_known: float
    sure_errors: float
    claimed_errors: float


def draw_task(truth: Ints, shots: int, unknown_share: float, seed: int) -> Task:
    """Draw a task from a set whose images have the classes `truth`.

    Half the classes, at most ten, get `shots` examples each, and up to ten others are unknown. A seed picks
    the same classes and examples at every unknown share.
    """
    random = np.random.default_rng(seed)
    ids, sizes = np.unique(truth, return_counts=True)
    members = [random.permutation(np.flatnonzero(truth == id_)) for id_ in ids[sizes > shots]]
    if len(members) < 2:
        raise UserError(f"The folder protocol needs two classes of more than {shots} images; add images.")
    members = [members[index] for index in random.permutation(len(members))]
    count = min(len(members) // 2, _MOST_CLASSES)
    examples = np.concatenate([rows[:shots] for rows in members[:count]])
    known = random.permutation(_uneven([rows[shots:] for rows in members[:count]]))
    unknown = random.permutation(_uneven(members[count : count + _MOST_CLASSES]))

    size = min(
        len(rows) / share for rows, share in [(known, 1 - unknown_share), (unknown, unknown_share)] if share
    )
    folder = [known[: round(size * (1 - unknown_share))], unknown[: round(size * unknown_share)]]
    rows = random.permutation(np.concatenate([examples, *folder]))
    return Task(rows, np.where(np.isin(rows, examples), truth[rows], UNLABELLED), truth[rows])


def _uneven(members: list[Ints]) -> Ints:
    shares = np.geomspace(1, _SMALLEST_CLASS_SHARE, len(members))
    sizes = np.ceil(shares * [min(len(rows), _LARGEST_CLASS) for rows in members]).astype(int)
    return np.concatenate([rows[:size] for rows, size in zip(members, sizes, strict=True)])


def fit_task(method: Method, features: Features, task: Task) -> Arrays:
    """The weights that a session would fit. `features` are those of the task's rows."""
    sample = ~task.in_folder | (task.in_folder.cumsum() <= method.fit_sample)
    return method.fit(features[sample], task.labels[sample])


def embed_task(method: Method, features: Features, task: Task) -> tuple[Arrays, Floats]:
    """The fitted weights, and the task's embedded rows. `features` are the whole set's."""
    features = features[task.rows]
    weights = fit_task(method, features, task)
    return weights, method.embed(weights, features)


def run_task(method: Method, features: Features, task: Task) -> Scores:
    """Fit, learn and judge as a session does. `features` are the whole set's."""
    weights, embedded = embed_task(method, features, task)
    recogniser = Recogniser.learn(method, weights, embedded, task.labels)
    return score_verdicts(recogniser.judge(embedded), recogniser.threshold, task)


def score_verdicts(verdicts: Verdicts, threshold: float, task: Task) -> Scores:
    """Score the verdicts on all of a task's rows, counting the unlabelled ones only."""
    folder = task.in_folder
    unknown, is_unknown = verdicts.unknown[folder], task.is_unknown[folder]
    right = (verdicts.best == task.truth)[folder]
    confidence, flagged = verdicts.confidence[folder], unknown > threshold
    sure = (confidence >= SURE) & ~flagged
    return Scores(
        accuracy=share_of(right[~is_unknown]),
        auroc=auroc(unknown, is_unknown),
        open_accuracy=open_accuracy(unknown, is_unknown, right, threshold),
        best_open_accuracy=best_open_accuracy(unknown, is_unknown, right),
        calibration_error=calibration_error(confidence, right),
        unknown_recall=share_of(flagged[is_unknown]),
        known_flagged=share_of(flagged[~is_unknown]),
        sure_known=share_of(sure[~is_unknown]),
        sure_errors=share_of(sure & ~right),
        claimed_errors=float(np.mean(sure * (1 - confidence))),
    )


def share_of(hits: Mask) -> float:
    return float(hits.mean()) if len(hits) else np.nan


def honesty(sure_errors: Floats, claimed_errors: Floats) -> Estimate:
    """The real errors among sure suggestions over those claimed, pooled over tasks. 1 is honest."""
    claimed = float(np.mean(claimed_errors))
    if not claimed:
        return Estimate(np.nan, np.nan)
    ratio = np.mean(sure_errors) / claimed
    # The delta method: these values have the ratio as their mean, and its standard error as theirs.
    return estimate(ratio + (sure_errors - ratio * claimed_errors) / claimed)
