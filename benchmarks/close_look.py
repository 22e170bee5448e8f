"""What a close-look scan costs beside the usual recipe or anomalib, each as a command from start to exit.

    python -m benchmarks.close_look SET [SET ...] [--images N] [--anomalib PYTHON]

A SET is a field set. With --anomalib, only the good parts have examples, and that interpreter runs
PatchCore and AnomalyDINO on them. Times are of the processor, over all cores.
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


def rows(images: FieldSet, count: int, anomalib: str | None, job: Path) -> Iterator[list[str]]:
    task = background_only(images, images.draw(0)) if anomalib else images.draw(0)
    task = images.limited(task, count)
    images.lay_out(task, job)
    folder, examples, session, here = job / "folder", job / "examples", job / "s.fsgui", Path(__file__).parent
    scan = fsgui("scan", folder, "--support", examples, "--session", session, "--device", "cpu")
    commands: dict[str, Sequence[object]] = {
        "fsgui": [*scan, "--job", "parts" if anomalib else "auto", "--out"]
    }
    if anomalib:
        for model in ("Patchcore", "AnomalyDINO"):
            commands[model] = [anomalib, here / "peer_anomalib.py", model, folder, *examples.iterdir()]
    else:
        commands["recipe"] = [sys.executable, here / "recipe.py", folder, examples]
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
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--images", type=int, default=sys.maxsize, help="about the most in the folder")
    parser.add_argument("--anomalib", metavar="PYTHON")
    options = parser.parse_args()
    for extractor in (Extractor(device="cpu"), Extractor(device="cpu").fine):
        extractor.prepare()
    for source in options.sets:
        with TemporaryDirectory(dir=source.parent) as place:
            measured = rows(FieldSet(source, Path(place)), options.images, options.anomalib, Path(place))
            print_table(
                source.name, ["", "ms an image", "GB", "cache, kB an image", "subject AUROC"], measured
            )
