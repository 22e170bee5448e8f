"""A set of images with one folder per class."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from fsosr.arrays import Ints
from fsosr.errors import UserError
from fsosr.images.examples import find_classes


class ClassFolders(NamedTuple):
    """truth: for each path, the position of its class in `classes`."""

    classes: list[str]
    paths: list[Path]
    truth: Ints

    @classmethod
    def find(cls, folder: Path) -> "ClassFolders":
        found = {name: paths for name, paths in find_classes(folder).items() if paths}
        if len(found) < 2:
            raise UserError(f"{folder} has fewer than two subfolders of images; give it one for each class.")
        truth = np.repeat(np.arange(len(found)), [len(paths) for paths in found.values()])
        return cls(list(found), [path for paths in found.values() for path in paths], truth)

    def sampled(self, per_class: int | None) -> "ClassFolders":
        """At most that many images of each class, always the same ones."""
        rng = np.random.default_rng(0)
        rows = np.sort(np.concatenate([rng.permutation(each)[:per_class] for each in members_of(self.truth)]))
        return ClassFolders(self.classes, [self.paths[row] for row in rows], self.truth[rows])

    def joined(self, other: "ClassFolders") -> "ClassFolders":
        """This set's rows and then the other's. Classes of one name are one, and this set's come first."""
        classes = list(dict.fromkeys(self.classes + other.classes))
        positions = np.array([classes.index(name) for name in other.classes])
        return ClassFolders(
            classes, self.paths + other.paths, np.concatenate([self.truth, positions[other.truth]])
        )


def members_of(truth: Ints, more_than: int = 0) -> list[Ints]:
    """The rows of each class that has more than that many."""
    ids, sizes = np.unique(truth, return_counts=True)
    return [np.flatnonzero(truth == class_id) for class_id in ids[sizes > more_than]]
