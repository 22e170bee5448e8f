"""The field protocol, through a session with its default settings.

    python -m benchmarks.field SET [SET ...] [--seeds 5] [--images N] [--look auto] [--method auto]
        [--background-only]

A SET is a folder that `benchmarks.field_sources` wrote. With --background-only, only that class has examples.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.feature_sets import percent, print_table
from benchmarks.field_sets import FieldSet
from fsosr import Session
from fsosr.evaluation.metrics import auroc
from fsosr.research.evaluation.folder import Task
from fsosr.results import Result, Status

FIGURES = (
    "accuracy",
    "subject AUROC",
    "missed",
    "passed",
    "strangers flagged",
    "known flagged",
    "box on subject",
)


def background_only(images: FieldSet, task: Task) -> Task:
    """The task without the examples of the other classes."""
    return Task(*(column[task.in_folder | (task.labels == images.background)] for column in task))


def scan(images: FieldSet, task: Task, place: Path, look: str, method: str) -> list[Result]:
    """The folder's results in the task's order. The tasks of a set share `place`, and so a cache."""
    with TemporaryDirectory(dir=place) as name:
        images.lay_out(task, Path(name))
        with Session.open(place / "field.fsgui", create=True) as session:
            session.subjects.set_look(look)
            session.settings.use_method(method)
            session.add_support(Path(name, "examples"))
            session.scan(Path(name, "folder"))
            results = session.results(Path(name, "folder"))
    (place / "field.fsgui").unlink()
    return results


def measure(images: FieldSet, task: Task, results: list[Result]) -> list[float]:
    """The FIGURES. A box is on its subject if the two overlap."""
    truth, strange = task.truth[task.in_folder], task.is_unknown[task.in_folder]
    right = np.array([result.best_class for result in results]) == np.array(images.classes)[truth]
    subject, scores = truth != images.background, np.array([r.subject_score for r in results], float)
    passed = np.array([result.is_background for result in results])
    flagged = np.array([result.status == Status.UNKNOWN for result in results])
    found, marked = (
        np.array([r.box or [np.nan] * 4 for r in results]),
        images.boxes[task.rows[task.in_folder]],
    )
    overlap = (np.maximum(found[:, :2], marked[:, :2]) < np.minimum(found[:, 2:], marked[:, 2:])).all(axis=1)
    shares = passed[subject], passed[~subject], flagged[strange], flagged[subject & ~strange]
    return [
        float(np.mean([right[truth == class_id].mean() for class_id in np.unique(truth[~strange])])),
        auroc(scores, subject),
        *(hits.mean() if len(hits) else np.nan for hits in (*shares, overlap[np.isfinite(marked[:, 0])])),
    ]


def row(folder: Path, arguments: argparse.Namespace) -> list[str]:
    runs = []
    # Beside the set, so that its files can be linked.
    with TemporaryDirectory(dir=folder.parent) as place:
        images = FieldSet(folder, Path(place))
        for task in (images.limited(images.draw(seed), arguments.images) for seed in range(arguments.seeds)):
            if arguments.background_only:
                task = background_only(images, task)
            runs.append(
                measure(images, task, scan(images, task, Path(place), arguments.look, arguments.method))
            )
    return [images.name, *map(percent, np.transpose(runs))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--images", type=int, default=sys.maxsize, help="about the most in the folder")
    parser.add_argument("--look", default="auto")
    parser.add_argument("--method", default="auto")
    parser.add_argument("--background-only", action="store_true")
    options = parser.parse_args()
    print_table("The field protocol", ["set", *FIGURES], (row(folder, options) for folder in options.sets))
