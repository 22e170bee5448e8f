"""How well new classes, wrong labels and duplicates are found, and whether the spot check's interval holds.

    python -m benchmarks.recognition_review CACHE SET [SET ...]

A SET has one folder per class; bursts are made from the first. CACHE keeps the features.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.feature_sets import FeatureSet, percent, print_table
from benchmarks.made_sets import FRAMES, bursts
from benchmarks.recognition_stress import SEEDS, usual, wrong_labels
from fsosr.arrays import Ints
from fsosr.methods.auto import Auto
from fsosr.methods.recogniser import Recogniser
from fsosr.research.evaluation.folder import embed_task
from fsosr.review.doubtful import doubtful_labels
from fsosr.review.duplicates import duplicate_groups
from fsosr.review.groups import group_unknowns
from fsosr.review.spot_check import exact_interval


def group_scores(groups: list[Ints], hidden: Ints) -> tuple[float, float, float]:
    """Purity, the share of hidden classes that hold the majority of some group, and groups per hidden class.

    groups: the true classes of each group's images.
    """
    counts = [np.bincount(group) for group in groups]
    found = [count.argmax() for count in counts if 2 * count.max() > count.sum()]
    purity = sum(count.max() for count in counts) / sum(map(len, groups)) if groups else np.nan
    return purity, np.isin(hidden, found).mean(), len(groups) / len(hidden)


def review_scores(images: FeatureSet, seed: int) -> list[float]:
    method, task = Auto(), usual(images.truth, seed, share=0.5)
    weights, embedded = embed_task(method, images.features, task)
    directions, recogniser = (
        method.directions(embedded),
        Recogniser.learn(method, weights, embedded, task.labels),
    )
    flagged = task.in_folder & (recogniser.judge(embedded).unknown > recogniser.threshold)
    scores: list[float] = []
    for rows, hidden in [(flagged, task.is_unknown), (task.in_folder, task.in_folder)]:
        groups = group_unknowns(directions[rows], directions.mean(axis=0))
        scores += group_scores([task.truth[rows][group] for group in groups], np.unique(task.truth[hidden]))

    task = wrong_labels(images.truth, seed)
    directions = method.directions(embed_task(method, images.features, task)[1])
    listed = [row for row, _ in doubtful_labels(directions, task.labels)]
    wrong = np.flatnonzero((task.labels >= 0) & (task.labels != task.truth))
    caught = np.isin(wrong, listed).sum()
    return [*scores, caught / len(wrong), caught / len(listed) if listed else np.nan]


def review_row(name: str, scores: list[list[float]]) -> list[str]:
    means = np.nanmean(scores, axis=0)
    return [
        name,
        *(f"{mean:.1f}" if column in (2, 5) else f"{100 * mean:.0f}" for column, mean in enumerate(means)),
    ]


def burst_scores(frames: FeatureSet) -> list[str]:
    groups = duplicate_groups(frames.features.class_token)
    true_pairs = sum(
        (count * (count - 1)).sum() for count in (np.bincount(rows // FRAMES) for rows in groups)
    )
    listed_pairs = sum(len(rows) * (len(rows) - 1) for rows in groups)
    return [
        percent([true_pairs / pairs], False) for pairs in (len(frames.truth) * (FRAMES - 1), listed_pairs)
    ]


def coverage(asked: int) -> list[str]:
    """Samples drawn without replacement from 5,000 labels, of which 50% to 99.9% are right."""
    random, intervals = (
        np.random.default_rng(0),
        np.array([exact_interval(right, asked) for right in range(asked + 1)]),
    )
    covered = []
    for right in range(2500, 5000, 5):
        low, high = intervals[random.hypergeometric(right, 5000 - right, asked, size=20_000)].T
        covered.append(((low <= right / 5000) & (right / 5000 <= high)).mean())
    return [str(asked), percent([min(covered)], False), percent(covered, False)]


def main(sets: list[FeatureSet], cache: Path) -> None:
    scores = {images.name: [review_scores(images, seed) for seed in SEEDS] for images in sets}
    scores["**mean**"] = [run for runs in scores.values() for run in runs]
    grouping = ["purity", "classes found", "groups per class"]
    header = [
        "set",
        *grouping,
        *(f"no examples: {name}" for name in grouping),
        "wrong labels listed",
        "listed are wrong",
    ]
    print_table("Groups and doubtful labels", header, (review_row(*item) for item in scores.items()))
    print_table(
        "Bursts", ["pairs found", "found pairs that are real"], [burst_scores(bursts(sets[0], cache))]
    )
    print_table("Spot check", ["asked", "least coverage", "mean coverage"], map(coverage, (10, 30, 100, 300)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cache", type=Path)
    parser.add_argument("sets", type=Path, nargs="+")
    arguments = parser.parse_args()
    main([FeatureSet(folder, arguments.cache) for folder in arguments.sets], arguments.cache)
