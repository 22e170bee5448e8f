"""The usual recipe and a whole `fsgui scan`, side by side, each as a command from start to exit.

With one subfolder per class, each run is a task of the folder protocol (5 examples, 50% unknown) and both
tables are scored. With `--images`, or without classes, only time and memory are measured.
"""

import csv
import itertools
import random
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np

from benchmarks.measuring import cost, fsgui
from fsosr.evaluation.metrics import auroc
from fsosr.features.backbones import DEFAULT_BACKBONE
from fsosr.features.extractor import Extractor
from fsosr.images.examples import find_classes
from fsosr.images.find import find_images
from fsosr.research.evaluation.folder import draw_task

SHOTS = 5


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


def read_table(table: Path) -> list[dict[str, str]]:
    with table.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def quality(table: Path, truth: dict[str, str | None]) -> str:
    rows = [row for row in read_table(table) if row["path"] in truth]
    is_unknown = np.array([truth[row["path"]] is None for row in rows])
    right = np.array([truth[row["path"]] == row["best_class"] for row in rows])
    scores = np.array([float(row["unknown_score"]) for row in rows])
    return f", accuracy {right[~is_unknown].mean():.1%}, AUROC {auroc(scores, is_unknown):.1%}"


def scan_whole(folder: Path, classes: dict[str, list[Path]], seed: int, job: Path) -> None:
    """Scan the folder where it lies, twice, with examples of half of its classes."""
    draw = random.Random(seed)
    known = draw.sample(list(classes), len(classes) // 2)
    examples = {name: draw.sample(classes[name], SHOTS) for name in known}
    for name, paths in examples.items():
        copy_in(paths, job / "support" / name)
    truth = {
        path.relative_to(folder).as_posix(): name if name in known else None
        for name, paths in classes.items()
        for path in paths
        if path not in examples.get(name, ())
    }
    session, table = job / "s.fsgui", job / "scan.csv"
    scan = fsgui("scan", folder, "--support", job / "support", "--session", session, "--device", "cpu")
    first, again = (cost([*scan, "--out", table]) for _ in range(2))
    statuses = [row["status"] for row in read_table(table)]
    on_disk = sum(file.stat().st_size for file in [session, *Path(f"{session}-cache").iterdir()])
    print(
        f"{len(statuses):,} images, {first.seconds:.0f} s, {first.gigabytes:.2f} GB, "
        f"{on_disk / len(statuses) / 1e3:.1f} kB an image on the disk; again, {again.seconds:.1f} s\n"
        f"{len(known)} classes with examples{quality(table, truth)}; "
        f"{statuses.count('unknown') / len(statuses):.0%} flagged, "
        f"{list(truth.values()).count(None) / len(truth):.0%} unknown"
    )


def compare(
    job: Path,
    truth: dict[str, str | None] | None,
    first_use: bool,
    fiftyone: str | None,
    device: str = "cpu",
    backbone: str = DEFAULT_BACKBONE,
) -> None:
    images, support, here = job / "images", job / "support", Path(__file__).parent
    commands: dict[str, Sequence[object]] = {
        "recipe": [sys.executable, here / "recipe.py", images, support, job / "recipe.csv", device],
        "fsgui": fsgui(
            "scan",
            images,
            "--support",
            support,
            "--device",
            device,
            "--backbone",
            backbone,
            "--out",
            job / "fsgui.csv",
        ),
    }
    if fiftyone:
        commands["FiftyOne"] = [fiftyone, here / "peer_fiftyone.py", images, support]
    environment = {"FSGUI_MODELS": str(job / "models")} if first_use else {}
    count = len(find_images(images).files)
    costs = {}
    for name, command in commands.items():
        seconds, gigabytes = costs[name] = cost(command, environment)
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
@click.option("--whole", is_flag=True, help="Scan all of a set of classes, without the recipe.")
@click.option("--fiftyone", metavar="PYTHON", help="Also time FiftyOne's embeddings, with this interpreter.")
@click.option("--backbone", default=DEFAULT_BACKBONE, help="A preset that this computer has run before.")
def main(
    folder: Path,
    images: int | None,
    runs: int,
    first_use: bool,
    whole: bool,
    fiftyone: str | None,
    backbone: str,
) -> None:
    Extractor(device="cpu").prepare()
    classes = {name: paths for name, paths in find_classes(folder).items() if len(paths) > SHOTS}
    if whole and len(classes) < 2:
        raise click.UsageError("--whole needs a folder with one subfolder per class.")
    for seed in range(runs):
        with TemporaryDirectory() as name:
            job, truth = Path(name), None
            if whole:
                scan_whole(folder, classes, seed, job)
                continue
            if images or len(classes) < 2:
                lay_out_sample(folder, images, seed, job)
            else:
                truth = lay_out_task(classes, seed, job)
            compare(job, truth, first_use, fiftyone, backbone=backbone)


if __name__ == "__main__":
    main()
