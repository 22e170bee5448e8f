"""Runs `auto` on the tasks of the recognition table, and keeps what it measured.

    python -m benchmarks.network.tasks CACHE RESULTS.json SET [SET ...] [--seeds 24]

A SET is a folder that `benchmarks.network.sets` wrote. This also runs with version 0.3.0 of the library.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.effort import answered, effort, reviewing
from benchmarks.field_sets import FieldSet
from fsosr.arrays import Arrays, Floats, Ints
from fsosr.methods.auto import Auto
from fsosr.methods.method import UNLABELLED
from fsosr.methods.recogniser import Recogniser
from fsosr.research.evaluation.folder import Task, embed_task, score_verdicts
from fsosr.review.order import review_order

SHOTS, SHARES, ANSWERS = 5, (0, 0.03, 0.1, 0.5), 30
_MOST_CLASSES, _LARGEST_CLASS = 10, 100
_TAUGHT_SCENES = 0.4
_FEWEST_SUGGESTIONS = 6
_REVIEWED_EVERY = 3
"""A review takes dozens of fits, so only every third task has one."""


def draw(images: FieldSet, share: float, seed: int, shots: int = SHOTS) -> Task:
    """The folder protocol, with no scene in both the examples and the folder."""
    random = np.random.default_rng(seed)
    scene_order = random.permutation(images.scenes.max() + 1)[images.scenes]
    shuffled = random.permutation(len(scene_order))
    shuffled = shuffled[np.argsort(scene_order[shuffled], kind="stable")]
    members = [shuffled[images.truth[shuffled] == each] for each in random.permutation(len(images.classes))]
    count = min(len(members) // 2, _MOST_CLASSES)

    def examples_of(rows: Ints) -> Ints:
        scenes = np.unique(scene_order[rows])
        taught = scenes[: np.clip(int(_TAUGHT_SCENES * len(scenes)), 1, shots)]
        rows = rows[np.isin(scene_order[rows], taught)]
        return rows[np.unique(np.linspace(0, len(rows) - 1, shots).round().astype(int))]

    def uneven(classes: list[Ints]) -> Ints:
        """Their rows, scene by scene in a random order."""
        free = [rows[~np.isin(images.scenes[rows], images.scenes[examples])] for rows in classes]
        sizes = np.geomspace(1, 0.25, len(free)) * [min(len(rows), _LARGEST_CLASS) for rows in free]
        rows = np.concatenate([each[: int(np.ceil(size))] for each, size in zip(free, sizes, strict=True)])
        return rows[np.argsort(random.permutation(len(scene_order))[images.scenes[rows]], kind="stable")]

    examples = np.concatenate([examples_of(rows) for rows in members[:count]])
    known, novel = uneven(members[:count]), uneven(members[count : count + _MOST_CLASSES])
    size = min(len(rows) / part for rows, part in [(known, 1 - share), (novel, share)] if part)
    folder = [known[: round(size * (1 - share))], novel[: round(size * share)]]
    rows = random.permutation(np.concatenate([examples, *folder]))
    return Task(rows, np.where(np.isin(rows, examples), images.truth[rows], UNLABELLED), images.truth[rows])


def found_at_8(unknown: Floats, task: Task) -> float:
    """The share of the novel images that score above the 92nd percentile of the known ones."""
    novel, known = unknown[task.in_folder & task.is_unknown], unknown[task.in_folder & ~task.is_unknown]
    return float((novel > np.quantile(known, 0.92)).mean()) if len(novel) else np.nan


def scores(weights: Arrays, embedded: Floats, task: Task, scenes: Ints) -> dict[str, float]:
    recogniser = Recogniser.learn(Auto(), weights, embedded, task.labels, scenes)
    verdicts = recogniser.judge(embedded)
    found = {"found": found_at_8(verdicts.unknown, task)}
    return score_verdicts(verdicts, recogniser.threshold, task)._asdict() | found


def costly_answers(weights: Arrays, embedded: Floats, task: Task, scenes: Ints) -> float:
    """The share of right answers that cost another class over a third of its right suggestions.

    The answers come one at a time in review order, and name new classes.
    """
    labels, costly = task.labels.copy(), []
    before, asked = np.zeros(len(labels), bool), -1
    for _ in range(ANSWERS + 1):
        recogniser = Recogniser.learn(Auto(), weights, embedded, labels, scenes)
        verdicts, open_ = recogniser.judge(embedded), labels == UNLABELLED
        right = (verdicts.best == task.truth) & (verdicts.unknown <= recogniser.threshold)
        if asked >= 0:
            others = open_ & (task.truth != task.truth[asked])
            had, has = (np.bincount(task.truth, each & others) for each in (before, right))
            costly.append(((had >= _FEWEST_SUGGESTIONS) & (has < had * 2 / 3)).any())
        before, asked = right, review_order(Auto().directions(embedded), verdicts, labels, open_, 1)[0]
        labels[asked] = task.truth[asked]
    return float(np.mean(costly))


def measure(images: FieldSet, seeds: range) -> Iterator[dict[str, object]]:
    """A record for each task before any answer, and for some of them after answers or with one example."""
    for share, seed in ((share, seed) for share in SHARES for seed in seeds):
        task = draw(images, share, seed)
        fitted, scenes = embed_task(Auto(), images.features, task), images.scenes[task.rows]
        about = {"set": images.name, "share": share, "seed": seed, "shots": SHOTS}
        record = about | {"answers": 0} | scores(*fitted, task, scenes)
        if seed % _REVIEWED_EVERY == 0:
            assistant = reviewing(Auto(), *fitted, scenes)
            yield about | {"answers": ANSWERS} | scores(*fitted, answered(task, assistant, ANSWERS), scenes)
            if share >= 0.1:
                record |= {"effort": effort(task, assistant), "costly": costly_answers(*fitted, task, scenes)}
        yield record
        if share >= 0.1:
            task = draw(images, share, seed, shots=1)
            fitted, scenes = embed_task(Auto(), images.features, task), images.scenes[task.rows]
            yield about | {"shots": 1, "answers": 0} | scores(*fitted, task, scenes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cache", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, default=24)
    arguments = parser.parse_args()
    sets = (FieldSet(folder, arguments.cache) for folder in arguments.sets)
    records = [record for each in sets for record in measure(each, range(arguments.seeds))]
    arguments.results.write_text(json.dumps(records))
