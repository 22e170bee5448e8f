"""The protocols by name: from a labelled set to the tasks on which all methods are measured."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fsosr.errors import UserError
from fsosr.learning.episodes import EpisodeShape
from fsosr.research.evaluation.episodes import draw_episodes, draw_generalised, split_task
from fsosr.research.evaluation.folder import Task, draw_task
from fsosr.research.evaluation.labelled_set import ClassFolders
from fsosr.research.evaluation.measures import openness

_TASKS = {"episodes": 600, "folder": 10, "generalised": 5, "split": 1}


class Setting(NamedTuple):
    """Tasks of one kind, whose measures are averaged."""

    title: str
    shots: int
    tasks: list[Task]

    @property
    def openness(self) -> float:
        return openness(*_class_counts(self.tasks[0]))


@dataclass(frozen=True)
class Protocol:
    """A protocol and its numbers. There is one setting for each combination of those that are tuples.

    tasks: per setting; None is the protocol's usual number. support: the examples' folder, for "split".
    per_class: the most images to use from each class that is tested.
    threshold: whether to take the measures that need the automatic threshold.
    """

    name: str = "episodes"
    shots: tuple[int, ...] = (5,)
    ways: int = 5
    queries: int = 15
    unknown_ways: tuple[int, ...] = (5,)
    unknown_shares: tuple[float, ...] = (0.5,)
    tasks: int | None = None
    support: Path | None = None
    per_class: int | None = None
    seed: int = 0
    threshold: bool = True

    def lay_out(self, folder: Path) -> tuple[ClassFolders, list[Setting]]:
        """The images, and the settings whose tasks index them."""
        if (self.name == "split") != (self.support is not None):
            raise UserError("The split protocol, and no other, takes a support folder; give both or neither.")
        images = ClassFolders.find(folder).sampled(self.per_class)
        if self.support is None:
            settings = [setting for shots in self.shots for setting in self._drawn(images, shots)]
        else:
            examples = ClassFolders.find(self.support)
            if {path.resolve() for path in examples.paths} & {path.resolve() for path in images.paths}:
                raise UserError("Some of the examples are among the images to test; keep the two apart.")
            images = examples.joined(images)
            settings = self._split(images, len(examples.paths))
        # Numbers of unknown classes that are more than the set has all come to the same setting.
        return images, list({setting.title: setting for setting in settings}.values())

    @property
    def _seeds(self) -> range:
        return range(self.seed, self.seed + (self.tasks or _TASKS[self.name]))

    def _split(self, images: ClassFolders, examples: int) -> list[Setting]:
        splits = [
            [split_task(images.truth, examples, unknown_ways, seed) for seed in self._seeds]
            for unknown_ways in self.unknown_ways
        ]
        return [Setting(f"split, {_classes(tasks)}", max(self.shots), tasks) for tasks in splits]

    def _drawn(self, images: ClassFolders, shots: int) -> list[Setting]:
        truth, title = images.truth, f"{self.name}, {shots}-shot"
        if self.name == "generalised":
            return [
                Setting(title, shots, [draw_generalised(truth, shots, self.queries, s) for s in self._seeds])
            ]
        if self.name == "folder":
            return [
                Setting(
                    f"{title}, {share:.0%} unknown",
                    shots,
                    [draw_task(truth, shots, share, s) for s in self._seeds],
                )
                for share in self.unknown_shares
            ]
        shapes = [EpisodeShape(self.ways, shots, self.queries, unknown) for unknown in self.unknown_ways]
        episodes = [draw_episodes(truth, shape, len(self._seeds), self.seed) for shape in shapes]
        return [Setting(f"{title}, {_classes(tasks)}", shots, tasks) for tasks in episodes]


def _classes(tasks: list[Task]) -> str:
    known, unknown = _class_counts(tasks[0])
    return f"{known} known and {unknown} unknown classes"


def _class_counts(task: Task) -> tuple[int, int]:
    return len(np.unique(task.truth[~task.in_folder])), len(np.unique(task.truth[task.is_unknown]))
