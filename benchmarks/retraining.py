"""What adaptive retraining does to `icor`'s open accuracy on the folder protocol, judged against the truth.

    python -m benchmarks.retraining CACHE SET [SET ...] [--seeds 3] [--shares 50 0] [--gated]

A SET has one folder per class. CACHE keeps its features for the next run.
--gated keeps the old model unless the new one passes the held-out test, as a session does. It takes four
times as long.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.feature_sets import FeatureSet, percent, print_table
from fsosr.arrays import Arrays, Floats, Ints
from fsosr.features import Features
from fsosr.methods.icor import Icor
from fsosr.methods.method import REJECTED
from fsosr.methods.recogniser import Recogniser
from fsosr.progress import silent
from fsosr.research.evaluation.folder import Scores, Task, draw_task, score_verdicts
from fsosr.retraining.adapt import HeadTrainer, adapt

_SHOTS = 5
_FIRST_SEED = 200
"""The constants were chosen on tasks with lower seeds."""


class Run(NamedTuple):
    unadapted: float
    retrained: float
    gain: float
    gain_at_best_threshold: float


def score(features: Features, task: Task, labels: Ints, weights: Arrays) -> Scores:
    """Mined images count like the rest of the folder: by what the model says of them."""
    embedded = Icor().embed(weights, features)
    recogniser = Recogniser.learn(Icor(), weights, embedded, labels)
    return score_verdicts(recogniser.judge(embedded), recogniser.threshold, task)


def run(images: FeatureSet, share: float, seed: int, gated: bool) -> Run:
    task = draw_task(images.truth, _SHOTS, share, seed)
    features, nothing = images.features[task.rows], np.zeros(len(task.rows), bool)
    old = score(features, task, task.labels, Icor().fit(features, task.labels))
    if gated:
        weights, rows, before, after = adapt(features, task.labels, nothing, "icor")
        mined, takes_over = np.isin(np.arange(len(features)), rows), after >= before
    else:
        weights, mined = HeadTrainer(features, nothing, silent).run(task.labels, nothing, silent)
        takes_over = True
    new = score(features, task, np.where(mined, REJECTED, task.labels), weights) if takes_over else old
    gains = new.open_accuracy - old.open_accuracy, new.best_open_accuracy - old.best_open_accuracy
    return Run(old.open_accuracy, new.open_accuracy, *gains)


def rows(sets: list[FeatureSet], share: float, seeds: int, gated: bool) -> Iterator[list[str]]:
    runs: list[Floats] = []
    for images in sets:
        runs.append(np.array([run(images, share, _FIRST_SEED + seed, gated) for seed in range(seeds)]))
        yield [images.name, *(percent(column, interval=False) for column in runs[-1].T)]
    yield ["**mean**", *map(percent, np.concatenate(runs).T)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cache", type=Path)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--shares", type=int, nargs="+", default=[50, 0])
    parser.add_argument("--gated", action="store_true")
    arguments = parser.parse_args()
    sets = [FeatureSet(folder, arguments.cache) for folder in arguments.sets]
    header = ["set", *(name.replace("_", " ") for name in Run._fields)]
    for share in arguments.shares:
        print_table(f"{share}% unknown", header, rows(sets, share / 100, arguments.seeds, arguments.gated))
