"""Many small tasks on which the backbone is tuned. Their features are kept, since tuning is the slow part."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.field_sets import FieldSet
from fsosr.arrays import Ints
from fsosr.detectors.detector import Frame
from fsosr.features import Features
from fsosr.features.backbones import DEFAULT_BACKBONE, PRESETS
from fsosr.images.identity import file_digest
from fsosr.images.region import WHOLE
from fsosr.methods.method import UNLABELLED
from fsosr.progress import silent
from fsosr.research.evaluation.folder import Task
from fsosr.retraining.backbone.comparison import HeldOutAnswers
from fsosr.retraining.backbone.pictures import Picture

_KNOWN_SHARE, _MOST_KNOWN, _MOST_NOVEL = 0.6, 6, 4
_KNOWN_IMAGES, _NOVEL_IMAGES = 240, 100
_TAUGHT_SCENES = 0.4


class Plan(NamedTuple):
    """Each class gets so many `examples`, from at most so many `scenes`."""

    examples: int
    scenes: int
    seed: int


class Run(NamedTuple):
    """A row for each image of a task, with its features from `before` and `after` the tuning."""

    truth: Ints
    answers: HeldOutAnswers
    before: Features
    after: Features


def draw(images: FieldSet, plan: Plan) -> Task:
    """Up to six classes get examples, and up to four others make up 30% of a folder of at most 340 images.

    The folder shares no scene with the examples.
    """
    random, truth, scenes = np.random.default_rng(plan.seed), images.truth, images.scenes
    classes = random.permutation(len(images.classes))
    classes = classes[np.argsort(classes != images.background, kind="stable")]
    taught, untaught = np.split(classes, [np.clip(round(_KNOWN_SHARE * len(classes)), 2, _MOST_KNOWN)])
    labels = np.full(len(truth), UNLABELLED)
    for class_id in taught:
        own = random.permutation(np.unique(scenes[truth == class_id]))
        own = own[: np.clip(int(_TAUGHT_SCENES * len(own)), 1, plan.scenes)]
        rows = random.permutation(np.flatnonzero((truth == class_id) & np.isin(scenes, own)))
        labels[rows[: plan.examples]] = class_id
    rest = random.permutation(np.flatnonzero(~np.isin(scenes, scenes[labels >= 0])))
    known = rest[np.isin(truth[rest], taught)][:_KNOWN_IMAGES]
    novel = rest[np.isin(truth[rest], untaught[:_MOST_NOVEL])][: len(known) * _NOVEL_IMAGES // _KNOWN_IMAGES]
    rows = random.permutation(np.concatenate([np.flatnonzero(labels >= 0), known, novel]))
    return Task(rows, labels[rows], truth[rows])


def run_file(cache: Path, name: str, plan: Plan) -> Path:
    return cache / f"tuned-{name}-{plan.examples}-{plan.scenes}-{plan.seed}.npz"


def tuned_run(images: FieldSet, plan: Plan, cache: Path) -> Run:
    file = run_file(cache, images.name, plan)
    if not file.exists():
        _tune(images, draw(images, plan), file)
    with np.load(file) as kept:
        tokens, answers = kept["tokens"], HeldOutAnswers(*(kept[name] for name in HeldOutAnswers._fields))
        return Run(kept["truth"], answers, Features(tokens[:, :, :2]), Features(tokens))


def pictures_of(images: FieldSet, task: Task) -> list[Picture]:
    pictures = []
    for row in task.rows.tolist():
        with images.paths[row].open("rb") as stream:
            pictures.append(Picture(Frame(row, images.paths[row], file_digest(stream), WHOLE, (), ())))
    return pictures


def _tune(images: FieldSet, task: Task, file: Path) -> None:
    # Importing torch takes longer than scoring the kept runs.
    from fsosr.retraining.backbone.tune import Material, tune

    pictures, declared = pictures_of(images, task), np.zeros(len(task.rows), bool)
    material = Material(pictures, images.features[task.rows], task.labels, images.scenes[task.rows], declared)
    tuned = tune(PRESETS[DEFAULT_BACKBONE], "cpu", material, silent)
    np.savez(file, truth=task.truth[tuned.rows], tokens=tuned.features.tokens, **tuned.answers._asdict())
