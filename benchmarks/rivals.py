"""The recognisers that `auto` is compared with. Each works on the usual recipe's class tokens."""

import numpy as np
from scipy.special import expit, softmax

from benchmarks.effort import Assistant
from fsosr.arrays import Floats, Ints, unit
from fsosr.evaluation.metrics import auroc
from fsosr.methods.method import UNLABELLED, classes_in
from fsosr.methods.prototype import class_prototypes
from fsosr.research.evaluation.folder import Task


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
