"""The usual recipe and a whole `fsgui scan`, side by side, each as a command from start to exit.

With one subfolder per class, each run is a task of the folder protocol (5 examples, 50% unknown) and both
tables are scored. With `--images`, or without classes, only time and memory are measured.
"""

import csv
import itertools
import os
import random
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory
from typing import NamedTuple

import click
import numpy as np
import psutil

from fsosr.evaluation.folder import draw_task
from fsosr.evaluation.metrics import auroc
from fsosr.features.extractor import Extractor
from fsosr.images.find import find_classes, find_images

SHOTS = 5


class Cost(NamedTuple):
    seconds: float
    gigabytes: float


def measure(command: list[str | Path], environment: dict[str, str]) -> Cost:
    """The wall time, and the peak memory of the command and its children together."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, env=os.environ | environment, stdout=DEVNULL, stderr=DEVNULL)
    while True:
        with suppress(psutil.TimeoutExpired):
            if process.wait(0.05):
                raise click.ClickException(f"This failed: {' '.join(map(str, command))}")
            return Cost(time.perf_counter() - start, peak / 1e9)
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))


def copy_in(paths: list[Path], folder: Path) -> list[str]:
    """Each copy ends in bytes of its own, so that a repeated image cannot be answered from the cache."""
    folder.mkdir(parents=True)
    names = [f"{index:07}{path.suffix}" for index, path in enumerate(paths)]
    for name, path in zip(names, paths, strict=True):
        shutil.copyfile(path, folder / name)
        with (folder / name).open("ab") as copy:
            copy.write(f"{folder.name}/{name}".encode())
    return names


def lay_out_task(classes: dict[str, list[Path]], seed: int, job: Path) -> dict[str, str | None]:
    """Returns the class of each image to scan, or None if that class has no examples."""
    paths = np.array(list(itertools.chain(*classes.values())))
    names = list(classes)
    task = draw_task(np.repeat(range(len(names)), [*map(len, classes.values())]), SHOTS, 0.5, seed)
    for label in set(task.labels[~task.in_folder]):
        copy_in(list(paths[task.rows[task.labels == label]]), job / "support" / names[label])
    files = copy_in(list(paths[task.rows[task.in_folder]]), job / "images")
    truth = zip(files, task.truth[task.in_folder], task.is_unknown[task.in_folder], strict=True)
    return {file: None if is_unknown else names[label] for file, label, is_unknown in truth}


def lay_out_sample(folder: Path, count: int | None, seed: int, job: Path) -> None:
    """A sample of the folder, repeated if it is too small, and two arbitrary classes."""
    paths = [folder / file.relative for file in find_images(folder).files]
    random.Random(seed).shuffle(paths)
    supply = itertools.cycle(paths)
    for name in ("first", "second"):
        copy_in(list(itertools.islice(supply, SHOTS)), job / "support" / name)
    copy_in(list(itertools.islice(supply, count or len(paths))), job / "images")


def quality(table: Path, truth: dict[str, str | None]) -> str:
    with table.open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    is_unknown = np.array([truth[row["path"]] is None for row in rows])
    right = np.array([truth[row["path"]] == row["best_class"] for row in rows])
    scores = np.array([float(row["unknown_score"]) for row in rows])
    return f", accuracy {right[~is_unknown].mean():.1%}, AUROC {auroc(scores, is_unknown):.1%}"


def compare(job: Path, truth: dict[str, str | None] | None, first_use: bool, fiftyone: str | None) -> None:
    images, support, here = job / "images", job / "support", Path(__file__).parent
    scan: list[str | Path] = [sys.executable, "-m", "fsgui", "scan", images, "--support", support]
    commands: dict[str, list[str | Path]] = {
        "recipe": [sys.executable, here / "recipe.py", images, support, job / "recipe.csv"],
        "fsgui": [*scan, "--device", "cpu", "--out", job / "fsgui.csv"],
    }
    if fiftyone:
        commands["FiftyOne"] = [fiftyone, here / "peer_fiftyone.py", images, support]
    environment = {"FSGUI_MODELS": str(job / "models")} if first_use else {}
    count = len(find_images(images).files)
    costs = {}
    for name, command in commands.items():
        seconds, gigabytes = costs[name] = measure(command, environment)
        speed, table = costs["recipe"].seconds / seconds, job / f"{name}.csv"
        print(
            f"{name:9}{count:,} images, {seconds:.1f} s, {speed:.1f}× the recipe, "
            f"{gigabytes:.2f} GB{quality(table, truth) if truth and table.exists() else ''}",
            flush=True,
        )


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--images", type=int, help="Scan this many, repeating the folder if need be.")
@click.option("--runs", default=1, help="Each has a seed of its own.")
@click.option("--first-use", is_flag=True, help="Count the one-off conversion of the backbone too.")
@click.option("--fiftyone", metavar="PYTHON", help="Also time FiftyOne's embeddings, with this interpreter.")
def main(folder: Path, images: int | None, runs: int, first_use: bool, fiftyone: str | None) -> None:
    Extractor(device="cpu").prepare()
    classes = {name: paths for name, paths in find_classes(folder).items() if len(paths) > SHOTS}
    for seed in range(runs):
        with TemporaryDirectory() as name:
            job, truth = Path(name), None
            if images or len(classes) < 2:
                lay_out_sample(folder, images, seed, job)
            else:
                truth = lay_out_task(classes, seed, job)
            compare(job, truth, first_use, fiftyone)


if __name__ == "__main__":
    main()
