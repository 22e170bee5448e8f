"""Tuning from start to end: choose the pictures, run the loop, and read what the test needs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fsosr.arrays import Floats, Ints, Mask
from fsosr.errors import UserError
from fsosr.evaluation.folds import NEVER_HIDDEN, scene_folds
from fsosr.features import Features
from fsosr.features.backbones import Backbone
from fsosr.features.branches import BranchedNetwork
from fsosr.features.network import load_network
from fsosr.features.tuning import BRANCHES, UNSEEN, with_tuned_token
from fsosr.features.weights import find_weights
from fsosr.methods.method import REJECTED, UNLABELLED
from fsosr.progress import OnProgress, Progress
from fsosr.retraining.backbone.activations import Activations
from fsosr.retraining.backbone.comparison import HeldOutAnswers
from fsosr.retraining.backbone.loop import ROUNDS, Kept, Loop, steps_per_round
from fsosr.retraining.backbone.pictures import MOST_VIEWS, Picture
from fsosr.retraining.negatives import FolderGraph, beside_examples
from fsosr.scenes.partitions import places_in

# As shares of the views that there is room for.
_MOST_EXAMPLES, _MOST_NEGATIVES, _FOLDER_IN_TEST = 0.3, 0.07, 0.2
_LEAST_PER_LABEL = 4
_VIEWS_PER_STEP = 4
"""A step of training takes about as long as reading this many views."""


class Material(NamedTuple):
    """A row for each labelled image, each declared negative, and each of a sample of the folder.

    features: those in use. Declared negatives are labelled as rejected.
    closed_set: the folder has no image outside the classes, so no negative is mined from it.
    """

    pictures: Sequence[Picture]
    features: Features
    labels: Ints
    scenes: Ints
    declared: Mask
    closed_set: bool = False


class Tuned(NamedTuple):
    """folds: for each image, the branch that never saw its scene. mined: whether it was a negative.

    rows: the images that take part in the test, with their tuned `features` and their `answers`.
    """

    updates: Floats
    folds: Ints
    mined: Mask
    rows: Ints
    features: Features
    answers: HeldOutAnswers


def tune(backbone: Backbone, device: str, material: Material, on_progress: OnProgress) -> Tuned:
    on_progress(Progress("Loading the backbone"))
    activations = Activations(
        BranchedNetwork(load_network(backbone, find_weights(backbone, on_progress))), device
    )
    labels, scenes, room = material.labels, material.scenes, activations.room
    chosen = _choose_labels(material, round(_MOST_EXAMPLES * room))
    folds = scene_folds(labels[chosen], scenes[chosen], BRANCHES)
    # A scene that cannot be held out is not tuned on, so its class is learnt like one that is added later.
    examples, folds = chosen[folds != NEVER_HIDDEN], folds[folds != NEVER_HIDDEN]
    if not (labels[examples] >= 0).any():
        raise UserError("No example can be held out for a test; confirm images from more scenes.")
    pool = _pool(material, on_progress)[: round(_MOST_NEGATIVES * room)]
    kept = np.concatenate([examples, pool])
    folds = _by_scene(scenes, kept, np.concatenate([folds, np.arange(len(pool)) % BRANCHES]))
    views = min((room - len(pool)) // len(examples), MOST_VIEWS)
    counts = np.repeat([views, 1], [len(examples), len(pool)])

    folder = np.flatnonzero(labels == UNLABELLED)[: round(_FOLDER_IN_TEST * room)]
    rows = np.concatenate([chosen, pool[material.declared[pool]], folder])
    others = np.setdiff1d(rows, kept)
    training = _VIEWS_PER_STEP * steps_per_round(len(examples))
    clock = _Clock([int(counts.sum()), *[training] * ROUNDS, len(others)], on_progress)
    activations.keep([material.pictures[row] for row in kept], counts, clock)
    taught = np.where(material.declared, UNLABELLED, labels)
    trained = Loop(activations, Kept(taught[kept], folds[kept], counts), clock).run()

    branches = np.zeros((len(labels), *trained.branches.shape[1:]), np.float16)
    branches[kept] = trained.branches
    if len(others):
        pictures = [material.pictures[row] for row in others]
        branches[others] = activations.of_others(
            pictures, trained.updates, clock.named("Testing on held-out labels")
        )
    features = with_tuned_token(material.features[rows], branches[rows], folds[rows])
    tested = np.where(labels[rows] == UNLABELLED, UNSEEN, folds[rows])
    answers = HeldOutAnswers(labels[rows], scenes[rows], tested, ~material.declared[rows])
    mined = np.isin(np.arange(len(labels)), kept[trained.mined])
    return Tuned(trained.updates.half().numpy(), folds, mined, rows, features, answers)


def _choose_labels(material: Material, most: int) -> Ints:
    """So many labelled rows. The commonest labels take turns, and so do each label's scenes."""
    labels, scenes = material.labels, material.scenes
    rows = np.flatnonzero((labels != UNLABELLED) & ~material.declared)
    given, sizes = np.unique(labels[rows], return_counts=True)
    rows = rows[np.isin(labels[rows], given[np.argsort(-sizes, kind="stable")[: most // _LEAST_PER_LABEL]])]
    rows = rows[np.argsort(_turns(np.column_stack([labels[rows], scenes[rows]])), kind="stable")]
    return rows[np.argsort(_turns(labels[rows]), kind="stable")[:most]]


def _turns(groups: Ints) -> Ints:
    """Each row's place among the rows that are equal to it."""
    group = np.unique(groups, axis=0, return_inverse=True)[1].ravel()
    return places_in(group, np.arange(len(group)))


def _pool(material: Material, on_progress: OnProgress) -> Ints:
    """The rows that may serve as negatives, the declared ones and the folder's outsiders in turn."""
    in_folder = ~material.declared
    outside = ~in_folder & ~beside_examples(material.labels, material.scenes)
    if not material.closed_set:
        graph = FolderGraph(material.features[in_folder], on_progress)
        outside[in_folder] = graph.outsiders(material.labels[in_folder], material.scenes[in_folder])
    rows = np.flatnonzero(outside)
    return rows[np.argsort(_turns(material.labels[rows] == REJECTED), kind="stable")]


def _by_scene(scenes: Ints, rows: Ints, folds: Ints) -> Ints:
    """For every row, the fold of the first of `rows` that is in its scene."""
    first = dict(zip(scenes[rows[::-1]].tolist(), folds[::-1].tolist(), strict=True))
    return np.array([first.get(scene, UNSEEN) for scene in scenes.tolist()])


class _Clock:
    """Reports stages of known costs on one scale of per cent, so that the time left is that of them all."""

    def __init__(self, costs: list[int], on_progress: OnProgress) -> None:
        self._starts, self._on_progress = 100 * np.cumsum([0, *costs]) / sum(costs), on_progress
        self._stages: dict[str, int] = {}

    def __call__(self, progress: Progress) -> None:
        number = self._stages.setdefault(progress.stage, len(self._stages))
        done = np.interp(progress.done, [0, progress.total], self._starts[number : number + 2])
        self._on_progress(replace(progress, done=int(done), total=100))

    def named(self, stage: str) -> OnProgress:
        return lambda progress: self(replace(progress, stage=stage))
