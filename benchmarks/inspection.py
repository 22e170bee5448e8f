"""Inspection from good parts alone, through a session with its default settings.

    python -m benchmarks.inspection SET [SET ...] [--seeds 3] [--images 200]

A SET is a folder that `benchmarks.field_sources` wrote. Each task is measured with 20 good parts, then after
answers to its 10 worst parts, and then with 5 examples of each defect in place of those answers.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.feature_sets import print_table
from benchmarks.field_sets import FieldSet
from fsosr import Session
from fsosr.evaluation.metrics import auroc
from fsosr.research.evaluation.folder import Task
from fsosr.results import Result

STAGES = "20 good parts", "and 10 answers", "and 5 of each defect"
_ANSWERS = 10


def measure(results: list[Result], truth: dict[str, str]) -> list[float]:
    """AUROC, and the shares of defects and of good parts that are flagged, among the unlabelled parts."""
    is_defect = np.array([truth[result.relative] != "good" for result in results])
    flagged = np.array([not result.is_background for result in results])
    scores = np.array([result.subject_score for result in results], float)
    return [auroc(scores, is_defect), flagged[is_defect].mean(), flagged[~is_defect].mean()]


def run(images: FieldSet, task: Task, place: Path) -> list[list[float]]:
    """The figures of each stage. The tasks of a set share `place`, and so a cache."""
    names, classes = [path.name for path in images.paths], np.array(images.classes)[images.truth].tolist()
    truth, scenes = dict(zip(names, classes, strict=True)), dict(zip(names, images.scenes, strict=True))
    with TemporaryDirectory(dir=place) as name:
        images.lay_out(task, Path(name))
        folder, examples = Path(name, "folder"), Path(name, "examples")
        with Session.open(place / "parts.fsgui", create=True) as session:
            session.settings.set_job("parts")
            session.add_examples("good", examples / "good")
            session.scan(folder)
            results = session.results(folder)
            figures = [measure(results, truth)]

            worst: dict[int, Result] = {}
            for result in sorted(results, key=lambda result: -(result.subject_score or 0)):
                worst.setdefault(scenes[result.relative], result)
            asked = list(worst.values())[:_ANSWERS]
            session.confirm([each.path for each in asked], [truth[each.relative] for each in asked])
            answered = {each.event or each.path for each in asked}
            unseen = [each for each in session.results(folder) if (each.event or each.path) not in answered]
            figures.append(measure(unseen, truth))

            session.undo()
            session.add_support(examples)
            figures.append(measure(session.results(folder), truth))
    (place / "parts.fsgui").unlink()
    return figures


def row(folder: Path, seeds: int, most: int) -> list[str]:
    # Beside the set, so that its files can be linked.
    with TemporaryDirectory(dir=folder.parent) as place:
        images = FieldSet(folder, Path(place))
        runs = [run(images, images.limited(images.draw(seed), most), Path(place)) for seed in range(seeds)]
    return [images.name, *(" / ".join(f"{100 * x:.1f}" for x in stage) for stage in np.mean(runs, axis=0))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--images", type=int, default=200, help="about the most in the folder")
    options = parser.parse_args()
    rows = (row(folder, options.seeds, options.images) for folder in options.sets)
    print_table("AUROC / defects flagged / good parts flagged", ["set", *STAGES], rows)
