"""What a close-look scan costs beside the usual recipe, each as a command from start to exit.

    python -m benchmarks.close_look SET [--images N] [--anomalib PYTHON]

SET is a field set. With --anomalib, only the background class has examples, and that interpreter runs
anomalib's AnomalyDINO on them too. Times are of the processor, over all cores.
"""

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.feature_sets import print_table
from benchmarks.field import background_only
from benchmarks.field_sets import FieldSet
from benchmarks.measuring import cost, fsgui
from benchmarks.scan import read_table
from fsosr.evaluation.metrics import auroc
from fsosr.features.extractor import Extractor
from fsosr.research.evaluation.folder import Task


def rows(images: FieldSet, count: int, anomalib: str | None, job: Path) -> Iterator[list[str]]:
    task = background_only(images, images.draw(0)) if anomalib else images.draw(0)
    task = Task(*(column[~task.in_folder | (task.in_folder.cumsum() <= count)] for column in task))
    images.lay_out(task, job)
    folder, examples, session, here = job / "folder", job / "examples", job / "s.fsgui", Path(__file__).parent
    commands: dict[str, Sequence[object]] = {
        "recipe": [sys.executable, here / "recipe.py", folder, examples],
        "fsgui": fsgui(
            "scan", folder, "--support", examples, "--session", session, "--device", "cpu", "--out"
        ),
    }
    if anomalib:
        commands["AnomalyDINO"] = [anomalib, here / "peer_anomalib.py", folder, *examples.iterdir()]
    is_subject = {
        path.name: truth != images.background for path, truth in zip(images.paths, images.truth, strict=True)
    }
    for name, command in commands.items():
        before = _children_seconds()
        gigabytes = cost([*command, job / f"{name}.csv"]).gigabytes
        milliseconds = 1000 * (_children_seconds() - before) / len(task.rows)
        table = read_table(job / f"{name}.csv")
        scores = np.array([row.get("subject_score") or np.nan for row in table], float)
        quality = auroc(scores, np.array([is_subject[row["path"]] for row in table]))
        cached = sum(file.stat().st_size for file in Path(f"{session}-cache").glob("*")) / len(task.rows)
        yield [
            name,
            f"{milliseconds:.0f}",
            f"{gigabytes:.2f}",
            f"{cached / 1000:.1f}" if name == "fsgui" else "",
            f"{100 * quality:.1f}" if np.isfinite(scores).all() else "",
        ]


def _children_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("--images", type=int, default=sys.maxsize, help="the most in the folder")
    parser.add_argument("--anomalib", metavar="PYTHON")
    options = parser.parse_args()
    for extractor in (Extractor(device="cpu"), Extractor(device="cpu").fine):
        extractor.prepare()
    with TemporaryDirectory(dir=options.set.parent) as place:
        measured = rows(FieldSet(options.set, Path(place)), options.images, options.anomalib, Path(place))
        print_table(
            options.set.name, ["", "ms an image", "GB", "cache, kB an image", "subject AUROC"], measured
        )
