"""`auto` beside the usual recipe and OSLO on the folder protocol.

    python -m benchmarks.recognition_rivals CACHE SET [SET ...] [--seeds 20]

A SET has one folder per class. CACHE keeps its features for the next run.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.special import expit, softmax

from benchmarks.effort import Assistant, effort, reviewing
from benchmarks.feature_sets import FeatureSet, percent, print_table
from fsosr.arrays import Floats, Ints, unit
from fsosr.evaluation.metrics import auroc
from fsosr.methods.auto import Auto
from fsosr.methods.method import UNLABELLED, classes_in
from fsosr.methods.prototype import class_prototypes
from fsosr.methods.recogniser import Recogniser
from fsosr.research.evaluation.folder import Task, draw_task, embed_task

RIVALS = ("recipe", "OSLO", "auto")
SETTINGS = [(5, 3), (5, 10), (5, 50), (1, 10), (1, 50)]
Runs = dict[tuple[object, ...], list[float]]
"""One value per seed, by figure, examples per class, unknown per cent and, where it varies, rival."""


def recipe(tokens: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """Class scores and unknown scores."""
    cosines = unit(tokens) @ class_prototypes(unit(tokens), labels).T
    return cosines, -cosines.max(axis=1)


def oslo(tokens: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """Open-set likelihood optimisation (Boudiaf et al., CVPR 2023), with its authors' default constants.

    Two rounds of block-coordinate ascent over inlierness ξ, assignments z and centroids μ.
    """
    inlier_entropy, assignment_entropy = 0.05, 0.1
    vectors, given = unit(tokens - tokens.mean(axis=0)), labels[:, None] == classes_in(labels)
    cosines, assignments = vectors @ class_prototypes(vectors, labels).T, 1 / given.shape[1]
    for _ in range(2):
        inlierness = expit((assignments * cosines).sum(axis=1, keepdims=True) / inlier_entropy)
        assignments = softmax(inlierness * cosines / assignment_entropy, axis=1)
        weights = np.where(labels[:, None] >= 0, given, inlierness * assignments)
        cosines = vectors @ unit(weights.T @ vectors).T
    return cosines, -(assignments * cosines).sum(axis=1)


def kernel_ridge(tokens: Floats, by_margin: bool) -> Assistant:
    """The baseline for effort. A task's rows are shuffled, so asking them in turn is random order."""
    kernel = np.exp(2 * (unit(tokens) @ unit(tokens).T - 1))

    def assistant(labels: Ints) -> tuple[Ints, Ints]:
        known, rows, classes = labels >= 0, np.flatnonzero(labels == UNLABELLED), classes_in(labels)
        gram = kernel[known][:, known] + 0.5 * np.eye(known.sum())
        scores = kernel[:, known] @ np.linalg.solve(gram, labels[known, None] == classes)
        margins = np.ptp(np.sort(scores[rows], axis=1)[:, -2:], axis=1)
        return classes[scores.argmax(axis=1)], rows[np.argsort(margins)] if by_margin else rows

    return assistant


def ranking_scores(task: Task, scores: Floats, unknown: Floats) -> tuple[float, float]:
    right = classes_in(task.labels)[scores.argmax(axis=1)] == task.truth
    folder = task.in_folder
    return right[folder & ~task.is_unknown].mean(), auroc(unknown[folder], task.is_unknown[folder])


def measure(images: FeatureSet, seeds: int) -> Runs:
    runs: Runs = defaultdict(list)
    method = Auto()
    for shots, share in SETTINGS:
        for seed in range(seeds):
            task = draw_task(images.truth, shots, share / 100, seed)
            tokens = images.recipe.class_token[task.rows].astype(np.float32)
            weights, embedded = embed_task(method, images.features, task)
            recogniser = Recogniser.learn(method, weights, embedded, task.labels)
            answers = (
                recipe(tokens, task.labels),
                oslo(tokens, task.labels),
                recogniser.probabilities(embedded),
            )
            for rival, answer in zip(RIVALS, answers, strict=True):
                for figure, value in zip(["accuracy", "AUROC"], ranking_scores(task, *answer), strict=True):
                    runs[figure, shots, share, rival].append(value)
            if (shots, share) == (5, 50):
                runs["effort", "random"].append(effort(task, kernel_ridge(tokens, by_margin=False)))
                runs["effort", "margin"].append(effort(task, kernel_ridge(tokens, by_margin=True)))
                runs["effort", "auto"].append(effort(task, reviewing(method, weights, embedded)))
    return runs


def report(by_set: dict[str, Runs]) -> None:
    keys = next(iter(by_set.values()))
    mean = {key: np.mean([runs[key] for runs in by_set.values()], axis=0) for key in keys}

    def table(title: str, columns: dict[str, tuple[object, ...]]) -> None:
        rows = (by_set | {"**mean**": mean}).items()
        cells = ([name, *(percent(runs[key]) for key in columns.values())] for name, runs in rows)
        print_table(title, ["set", *columns], cells)

    for shots, share in SETTINGS:
        for figure in ["accuracy", "AUROC"] if share == 50 else ["AUROC"]:
            columns = {rival: (figure, shots, share, rival) for rival in RIVALS}
            table(f"{figure}, {shots} per class, {share}% unknown", columns)
    table("Effort", {order: ("effort", order) for order in ("random", "margin", "auto")})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cache", type=Path)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, default=20)
    arguments = parser.parse_args()
    sets = [FeatureSet(folder, arguments.cache) for folder in arguments.sets]
    report({images.name: measure(images, arguments.seeds) for images in sets})
