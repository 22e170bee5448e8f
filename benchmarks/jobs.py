"""How well a session's job is guessed, and the limits that the guess uses.

    python -m benchmarks.jobs guess SETS --fit NAME [NAME ...]
    python -m benchmarks.jobs names SETS

SETS has a folder for each job, such as SETS/parts, with a subfolder of 100 to 200 images for each set.
A set of the job `images` has a subfolder for each class. Features are kept in SETS/.cache.

`guess` tries each set as it is and in harder forms: pairs of an ordinary set's classes, and 30 pictures of
any other set without their names and metadata. It fits the limits on the sets that are named.
`names` renames a class of each ordinary set to `good`, and counts the right labels with the guessed job and
with the job `parts`, in which that name makes the background class.
"""

import argparse
import os
import random
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from benchmarks.feature_sets import print_table
from fsosr import Session
from fsosr.arrays import Floats
from fsosr.images.decode import open_image
from fsosr.images.examples import find_classes
from fsosr.images.find import find_images
from fsosr.jobs import CAMERAS, IMAGES, PARTS
from fsosr.scenes.likeness import Likeness
from fsosr.session.extracting.job_guess import LIMITS, Evidence, guess_job
from fsosr.session.operations.library import Library
from fsosr.session.project import Project

_DRAWS, _DRAWN, _PAIRS = 5, 30, 10
_CLASSES, _SHOTS = 4, 5
_GREY = 0.001


class Trials(NamedTuple):
    job: str
    name: str
    whole: Evidence
    harder: list[Evidence]


@contextmanager
def scratch(sets: Path) -> Iterator[Path]:
    """A folder in which the session `s.fsgui` finds the features of earlier runs."""
    (sets / ".cache").mkdir(exist_ok=True)
    with TemporaryDirectory(dir=sets, prefix=".") as name:
        Path(name, "s.fsgui-cache").symlink_to(sets / ".cache")
        yield Path(name)


def link(paths: Iterable[Path], folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for path in paths:
        os.link(path, folder / f"{path.parent.name}-{path.name}")
    return folder


def evidence_of(folder: Path, place: Path) -> Evidence:
    with closing(Project(place / "s.fsgui", create=True)) as project:
        Library.scan(folder).run(project)
        return project.job_guesser.evidence()


def trials_of(folder: Path) -> Trials:
    sets, job, chance, harder = folder.parents[1], folder.parent.name, random.Random(0), []
    with scratch(sets) as place:
        whole = evidence_of(folder, place)
    if job == IMAGES.name:
        pairs = list(combinations(find_classes(folder).values(), 2))
        for first, second in chance.sample(pairs, min(_PAIRS, len(pairs))):
            with scratch(sets) as place:
                harder.append(evidence_of(link(first + second, place / "folder"), place))
    else:
        paths = [folder / file.relative for file in find_images(folder).files]
        for _ in range(_DRAWS):
            with scratch(sets) as place:
                (place / "folder").mkdir()
                for number, path in enumerate(chance.sample(paths, min(_DRAWN, len(paths)))):
                    open_image(path, 320).save(place / "folder" / f"{number}.jpg", quality=95)
                harder.append(evidence_of(place / "folder", place))
    return Trials(job, folder.name, whole, harder)


def fit(trials: list[Trials]) -> Likeness:
    """Each limit lies midway between the most extreme ordinary folder and the nearest other one beyond it."""

    def of(job: str) -> Floats:
        cases = [case for each in trials if each.job == job for case in (each.whole, *each.harder)]
        return np.array([case.likeness for case in cases]).T

    def below(ordinary: Floats, others: Floats) -> float:
        return float(np.sqrt(ordinary.min() * others[others < ordinary.min()].max()))

    def above(ordinary: Floats, others: Floats) -> float:
        return float(np.sqrt(ordinary.max() * others[others > ordinary.max()].min()))

    (colour, texture, alignment, recurrence), parts = of(IMAGES.name), of(PARTS.name)
    # Grey folders have no colour to differ in, so it is their texture that tells them from parts.
    is_grey = colour < _GREY
    return Likeness(
        below(colour[~is_grey], parts[0]),
        below(texture[is_grey], parts[1]),
        above(alignment, parts[2]),
        above(recurrence, of(CAMERAS.name)[3]),
    )


def measure_guess(sets: Path, fitted_on: list[str]) -> None:
    trials = [trials_of(folder) for folder in sorted(sets.glob("[!.]*/*"))]
    print("Fitted:", fit([each for each in trials if each.name in fitted_on]), "\nIn use:", LIMITS)

    def row(each: Trials) -> list[str]:
        main_class = {CAMERAS.name: "empty"}.get(each.job, "good")
        cells = [each.name, each.job, "fitted" if each.name in fitted_on else "held out"]
        for name in ("", main_class):
            right = sum(guess_job(case, main_class=name)[0].name == each.job for case in each.harder)
            cells += [guess_job(each.whole, main_class=name)[0].name, f"{right} of {len(each.harder)}"]
        return cells

    header = [
        "set",
        "job",
        "use",
        "guess",
        "harder forms",
        "with most examples good or empty",
        "harder forms",
    ]
    print_table("The guess", header, map(row, trials))


def right_labels(folder: Path, first_name: str, job: str) -> tuple[int, int]:
    """Of how many images, in a task whose first class has this name."""
    classes = list(find_classes(folder).values())[:_CLASSES]
    names = [first_name, *(f"class {number}" for number in range(1, len(classes)))]
    with scratch(folder.parents[1]) as place, Session.open(place / "s.fsgui", create=True) as session:
        for name, paths in zip(names, classes, strict=True):
            link(paths[:_SHOTS], place / "examples" / name)
            link(paths[_SHOTS:20], place / "folder" / name)
        session.settings.set_job(job)
        session.add_support(place / "examples")
        session.scan(place / "folder")
        results = session.results(place / "folder")
    return sum(result.label == result.path.parent.name for result in results), len(results)


def measure_names(sets: Path) -> None:
    def row(folder: Path) -> list[str]:
        runs = [
            right_labels(folder, *run) for run in (("class 0", "auto"), ("good", "auto"), ("good", "parts"))
        ]
        return [folder.name, str(runs[0][1]), *(str(right) for right, _ in runs)]

    folders = [folder for folder in sorted(sets.glob("images/*")) if len(find_classes(folder)) > 1]
    header = ["set", "images", "right", "with a class named good", "and the job set to parts"]
    print_table("Right labels on ordinary tasks", header, map(row, folders))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["guess", "names"])
    parser.add_argument("sets", type=Path)
    parser.add_argument("--fit", nargs="+", default=[])
    options = parser.parse_args()
    if options.what == "guess":
        measure_guess(options.sets.resolve(), options.fit)
    else:
        measure_names(options.sets.resolve())
