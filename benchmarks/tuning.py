"""What tuning the backbone does to a real session's results, judged against the truth.

    python -m benchmarks.tuning SET [SET ...] [--shots 15] [--seeds 1]

A SET has one folder per class, or is a field set. Each task is a session, with a folder of at most 400
images. Its results are scored before and after the tuned backbone is adopted, whether or not it takes over.
The novel images are of classes that the tuning had no example of. Then half of those get five examples
each, in the session with the tuned backbone and after rolling it back, to show what the tuning forgot.
"""

import argparse
import resource
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from benchmarks import field_sets
from benchmarks.feature_sets import FeatureSet, percent, print_table
from fsosr import Session
from fsosr.arrays import Ints, Mask
from fsosr.evaluation.metrics import auroc
from fsosr.research.evaluation.folder import Task, draw_task

_FIRST_SEED = 200
"""The constants were chosen on tasks with lower seeds."""
_UNKNOWN_SHARE, _MOST_IN_FOLDER, _LATER_SHOTS = 0.35, 400, 5
_HEADER = [
    *("set", "took over", "accuracy", "AUROC", "known flagged", "novel flagged", "later classes"),
    "CPU seconds",
]


class Scores(NamedTuple):
    """`accuracy` is the mean over the classes."""

    accuracy: float
    auroc: float
    known_flagged: float
    novel_flagged: float


class Trial:
    """One task as a session."""

    def __init__(self, images: FeatureSet, task: Task, place: Path) -> None:
        self._task, self._paths = task, []
        for row, label in zip(task.rows, task.labels, strict=True):
            folder = place / ("folder" if label < 0 else f"examples/{self._name(images, label)}")
            folder.mkdir(parents=True, exist_ok=True)
            self._paths.append(folder / f"{row:05}{images.paths[row].suffix}")
            shutil.copy(images.paths[row], self._paths[-1])
        self._names = np.array([self._name(images, each) for each in task.truth])
        self._scenes = getattr(images, "scenes", np.arange(len(images.paths)))[task.rows]
        self.session = Session.open(place / "trial.fsgui", create=True)
        self.session.add_support(place / "examples")
        self.session.scan(place / "folder")

    @staticmethod
    def _name(images: FeatureSet, class_id: int) -> str:
        return images.classes[class_id] if isinstance(images, field_sets.FieldSet) else f"class {class_id}"

    def scores(self) -> Scores:
        task, (right, unknown, flagged) = self._task, self._verdicts()
        known, novel = task.in_folder & ~task.is_unknown, task.is_unknown
        area = auroc(unknown[task.in_folder], novel[task.in_folder])
        return Scores(self._by_class(right, known), area, _mean(flagged[known]), _mean(flagged[novel]))

    def add_later_classes(self) -> Mask:
        """Returns their images that share no scene with their examples."""
        task, shown = self._task, []
        for class_id in np.unique(task.truth[task.is_unknown])[::2]:
            rows = np.flatnonzero(task.truth == class_id)
            rows = rows[np.argsort(self._scenes[rows], kind="stable")[:_LATER_SHOTS]]
            self.session.confirm([self._paths[row] for row in rows], str(self._names[rows[0]]))
            shown += rows.tolist()
        return np.isin(task.truth, task.truth[shown]) & ~np.isin(self._scenes, self._scenes[shown])

    def accuracy(self, rows: Mask) -> float:
        return self._by_class(self._verdicts()[0], rows)

    def _verdicts(self) -> tuple[Mask, np.ndarray, Mask]:
        self.session.settle()
        snapshot = self.session.snapshot()
        row_of = {path: row for row, path in enumerate(self.session.paths(snapshot.ids))}
        rows = [row_of.get(path, 0) for path in self._paths]
        names = {info.id: info.name for info in snapshot.classes}
        best = np.array([names.get(id_, "") for id_ in snapshot.best[rows]])
        return best == self._names, snapshot.unknown[rows], snapshot.unknown[rows] > snapshot.threshold

    def _by_class(self, right: Mask, rows: Mask) -> float:
        truth: Ints = self._task.truth
        return _mean([right[rows & (truth == each)].mean() for each in np.unique(truth[rows])])


def _mean(values: ArrayLike) -> float:
    """NaN for a set that has no novel images."""
    return float(np.mean(values)) if np.size(values) else np.nan


def open_set(folder: Path) -> FeatureSet:
    """Its features are never asked for, so it needs no cache."""
    return (field_sets.FieldSet if (folder / "truth.csv").exists() else FeatureSet)(folder, Path())


def draw(images: FeatureSet, shots: int, seed: int) -> Task:
    """The folder is cut down by whole scenes."""
    if isinstance(images, field_sets.FieldSet):
        task = images.draw(seed, shots)
        scenes = np.random.default_rng(seed).permutation(len(images.paths))[images.scenes[task.rows]]
    else:
        task = draw_task(images.truth, shots, _UNKNOWN_SHARE, seed)
        scenes = np.arange(len(task.rows))
    last = np.sort(scenes[task.in_folder])[:_MOST_IN_FOLDER][-1]
    return Task(*(column[~task.in_folder | (scenes <= last)] for column in task))


def run(images: FeatureSet, shots: int, seed: int) -> list[float]:
    with TemporaryDirectory() as place:
        trial = Trial(images, draw(images, shots, seed), Path(place).resolve())
        with trial.session as session:
            before, start = trial.scores(), time.process_time()
            tuned = session.retraining.retrain()
            seconds = time.process_time() - start
            session.retraining.adopt(tuned)
            after, later = trial.scores(), trial.add_later_classes()
            later_after = trial.accuracy(later)
            session.retraining.roll_back()
            later_before = trial.accuracy(later)
    return [tuned.takes_over, seconds, *np.ravel([before, after], "F"), later_before, later_after]


def rows(sets: list[FeatureSet], shots: int, seeds: int) -> Iterator[list[str]]:
    def row(name: str, runs: list[list[float]]) -> list[str]:
        took_over, seconds, *shares = np.array(runs).T
        figures = [percent(column[~np.isnan(column)], interval=False) for column in shares]
        pairs = map(" → ".join, zip(figures[::2], figures[1::2], strict=True))
        return [name, f"{took_over.sum():.0f} of {len(runs)}", *pairs, f"{seconds.mean():.0f}"]

    runs: list[list[float]] = []
    for images in sets:
        runs += [run(images, shots, _FIRST_SEED + seed) for seed in range(seeds)]
        yield row(images.name, runs[-seeds:])
    yield row("**mean**", runs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--shots", type=int, default=15)
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    sets = list(map(open_set, arguments.sets))
    print_table(f"{arguments.shots} examples a class", _HEADER, rows(sets, arguments.shots, arguments.seeds))
    print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")
