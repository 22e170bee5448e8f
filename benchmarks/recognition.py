"""What `auto` flags and how honest its confidence is, before and after 30 answers.

    python -m benchmarks.recognition CACHE SET [SET ...] [--field SET ...] [--seeds 20]

A SET has one folder per class; a field SET is one that `benchmarks.field_sources` wrote.
CACHE keeps the features.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.effort import answered, reviewing
from benchmarks.feature_sets import FeatureSet, percent, print_table
from benchmarks.field_sets import FieldSet
from fsosr.arrays import Floats, Ints
from fsosr.methods.auto import Auto
from fsosr.methods.recogniser import Recogniser
from fsosr.research.evaluation.folder import Scores, Task, draw_task, embed_task, honesty, score_verdicts

SHOTS, ANSWERS = 5, 30
SHARES = (0, 0.03, 0.1, 0.5)
HEADER = ["AUROC", "strangers flagged", "known flagged", "known at 0.9 or more", "their errors / claimed"]


def before_and_after(images: FeatureSet, task: Task, scenes: Ints | None = None) -> Iterator[Scores]:
    """The scores with no answers, and those of the images that are left after them."""
    method = Auto()
    weights, embedded = embed_task(method, images.features, task)
    for stage in (task, answered(task, reviewing(method, weights, embedded, scenes), ANSWERS)):
        recogniser = Recogniser.learn(method, weights, embedded, stage.labels, scenes)
        yield score_verdicts(recogniser.judge(embedded), recogniser.threshold, stage)


def figures(runs: Floats) -> list[float]:
    """Those of `HEADER`, from one set's scores: (tasks, fields)."""
    scores = dict(zip(Scores._fields, runs.T, strict=True))
    shares = [scores[name] for name in ("auroc", "unknown_recall", "known_flagged", "sure_known")]
    means = [np.nan if np.isnan(share).all() else np.nanmean(share) for share in shares]
    return [*means, honesty(scores["sure_errors"], scores["claimed_errors"]).mean]


def cells(row: Floats) -> list[str]:
    return [*(percent([share], False) for share in row[:-1]), "–" if np.isnan(row[-1]) else f"{row[-1]:.1f}"]


def report(title: str, runs: dict[str, list[list[Scores]]]) -> None:
    """`runs` holds, by set, each task's scores before and after the answers."""
    for stage, answers in enumerate((0, ANSWERS)):
        rows = {name: figures(np.array(tasks)[:, stage]) for name, tasks in runs.items()}
        rows["**mean**"] = list(np.ma.masked_invalid(list(rows.values())).mean(axis=0).filled(np.nan))
        table = ([name, *cells(np.array(row))] for name, row in rows.items())
        print_table(f"{title}, {answers} answers", ["set", *HEADER], table)


def main(sets: list[FeatureSet], field: list[FieldSet], seeds: range) -> None:
    for share in SHARES:
        tasks = {each: [draw_task(each.truth, SHOTS, share, seed) for seed in seeds] for each in sets}
        runs = {each.name: [list(before_and_after(each, task)) for task in tasks[each]] for each in sets}
        report(f"{share:.0%} unknown", runs)
    if field:
        runs = {
            each.name: [
                list(before_and_after(each, task, each.scenes[task.rows])) for task in map(each.draw, seeds)
            ]
            for each in field
        }
        report("Field sets, whole frames", runs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cache", type=Path)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--field", type=Path, nargs="+", default=[])
    parser.add_argument("--seeds", type=int, default=20)
    arguments = parser.parse_args()
    main(
        [FeatureSet(folder, arguments.cache) for folder in arguments.sets],
        [FieldSet(folder, arguments.cache) for folder in arguments.field],
        range(arguments.seeds),
    )
