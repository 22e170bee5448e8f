"""The field protocol: a few examples, and a folder that shares no scene with them.

A field set is a folder that `benchmarks.field_sources` wrote.
"""

import csv
import os
from pathlib import Path

import numpy as np

from benchmarks.feature_sets import FeatureSet
from fsosr.methods.method import UNLABELLED
from fsosr.research.evaluation.folder import Task

SHOTS, BACKGROUND_SHOTS = 5, 20
_TAUGHT_SCENES = 0.4
_STRANGE_CLASSES = 0.2
_LONGEST_EVENT = 12
_LEAST_CLASSES_FOR_STRANGERS = 5


class FieldSet(FeatureSet):
    """The frames in the camera's order. `background` is that class's number, or None.

    `scenes` numbers each frame's scene. `boxes` is (frames, 4), and NaN where the set marks no subject.
    """

    def __init__(self, folder: Path, cache: Path) -> None:
        with (folder / "truth.csv").open(newline="") as file:
            names, classes, scenes, boxes = zip(*list(csv.reader(file))[1:], strict=True)
        self.name, self._cache = folder.name, cache
        self.paths = [folder / name for name in names]
        self.classes = sorted(set(classes))
        self.truth = np.searchsorted(self.classes, classes)
        self.scenes = np.unique(scenes, return_inverse=True)[1]
        self.boxes = np.array([box.split() or [np.nan] * 4 for box in boxes], float)
        self.background = next((i for i, name in enumerate(self.classes) if name in ("empty", "good")), None)

    def draw(self, seed: int, shots: int = SHOTS) -> Task:
        """Each class's examples come from at most two fifths of its scenes, which then leave the folder.

        With five classes or more, a fifth of them get no examples. So does a class with a single scene.
        """
        random = np.random.default_rng(seed)
        subjects = random.permutation([i for i in range(len(self.classes)) if i != self.background])
        if len(subjects) >= _LEAST_CLASSES_FOR_STRANGERS:
            subjects = subjects[round(_STRANGE_CLASSES * len(subjects)) :]
        labels = np.full(len(self.truth), UNLABELLED)
        for class_id in [*subjects, *([] if self.background is None else [self.background])]:
            scenes = random.permutation(np.unique(self.scenes[self.truth == class_id]))
            # Nearly every scene of a camera trap has an empty frame, so those that are spent come first.
            scenes = scenes[np.argsort(~np.isin(scenes, self.scenes[labels >= 0]), kind="stable")]
            taught = scenes[: max(int(_TAUGHT_SCENES * len(scenes)), len(scenes) > 1)]
            rows = random.permutation(np.flatnonzero((self.truth == class_id) & np.isin(self.scenes, taught)))
            labels[rows[: BACKGROUND_SHOTS if class_id == self.background else shots]] = class_id
        rows = np.flatnonzero((labels >= 0) | ~np.isin(self.scenes, self.scenes[labels >= 0]))
        return Task(rows, labels[rows], self.truth[rows])

    def limited(self, task: Task, most: int) -> Task:
        """With about so many images in the folder at most, as whole scenes where a scene is an event."""
        frames = np.flatnonzero(task.in_folder)
        scenes = self.scenes[task.rows[frames]]
        is_event = np.bincount(scenes).max() <= _LONGEST_EVENT
        draws = np.random.default_rng(0).random(len(self.truth))[scenes if is_event else task.rows[frames]]
        kept = ~task.in_folder
        kept[frames] = draws <= np.sort(draws)[:most][-1]
        return Task(*(column[kept] for column in task))

    def lay_out(self, task: Task, place: Path) -> None:
        """The task as a user would have it: `examples/CLASS` and `folder`, under `place`."""
        for row, label in zip(task.rows, task.labels, strict=True):
            folder = place / ("folder" if label == UNLABELLED else f"examples/{self.classes[label]}")
            folder.mkdir(parents=True, exist_ok=True)
            os.link(self.paths[row], folder / self.paths[row].name)
