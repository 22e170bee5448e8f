"""ICOR, PMAL and GCR in a session, with each ablation, beside `prototype` on half-unknown folders.

    python -m benchmarks.session_ablations CACHE SET [SET ...] [--seeds 3] [--shots 5] [--method NAME ...]

A SET has one folder per class. CACHE keeps its features for the next run.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.feature_sets import FeatureSet, percent, print_table
from fsosr.arrays import Floats
from fsosr.methods.registry import create_method, parse_method
from fsosr.research.evaluation.folder import draw_task, run_task

VARIANTS = [
    "icor",
    "icor:heads=sigmoid",
    "icor:heads=softmax",
    "pmal",
    "pmal:rejection=probability",
    "pmal:point_to_set=false",
    "pmal:margin_weight=0",
    "gcr",
    "gcr:hallucination=false",
    "gcr:mixing=false",
    "gcr:registration=false",
]
_FIRST_SEED = 200
"""The constants were chosen on tasks with lower seeds."""


def measure(variant: str, sets: list[FeatureSet], shots: int, seeds: int) -> Floats:
    """(sets, seeds, 3): accuracy, AUROC and open accuracy."""
    name, settings = parse_method(variant)
    method = create_method(name, **settings)
    scores = [
        run_task(method, images.features, draw_task(images.truth, shots, 0.5, _FIRST_SEED + seed))[:3]
        for images in sets
        for seed in range(seeds)
    ]
    return np.reshape(scores, (len(sets), seeds, 3))


def rows(variants: list[str], sets: list[FeatureSet], shots: int, seeds: int) -> Iterator[list[str]]:
    baseline = measure("prototype", sets, shots, seeds)
    yield ["prototype", *(percent(each, interval=False) for each in baseline.reshape(-1, 3).T), ""]
    for variant in variants:
        lead = measure(variant, sets, shots, seeds) - baseline
        worst = 100 * lead.mean(axis=1).min(axis=0)
        yield [variant, *map(percent, lead.reshape(-1, 3).T), f"{worst[0]:.1f} / {worst[1]:.1f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cache", type=Path)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--shots", type=int, default=5)
    parser.add_argument("--method", nargs="+", default=VARIANTS)
    arguments = parser.parse_args()
    sets = [FeatureSet(folder, arguments.cache) for folder in arguments.sets]
    print_table(
        "The baseline's scores, and each variant's lead over it",
        ["method", "accuracy", "AUROC", "open accuracy", "worst set: accuracy / AUROC"],
        rows(arguments.method, sets, arguments.shots, arguments.seeds),
    )
