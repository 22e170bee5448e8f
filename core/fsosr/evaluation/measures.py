"""One method on one task, by every measure that the papers and the folder protocol use."""

import time

import numpy as np

from fsosr.arrays import Arrays, Mask
from fsosr.evaluation.folder import Task, score_verdicts
from fsosr.features import Features
from fsosr.methods.method import Method
from fsosr.methods.recogniser import Recogniser


def openness(known: int, unknown: int) -> float:
    """1 − √(2·C_train / (C_known + C_all)), from the numbers of classes."""
    return 1 - (2 * known / (2 * known + unknown)) ** 0.5


def unknown_f1(flagged: Mask, is_unknown: Mask) -> float:
    """F1 of telling unknown from known, with unknown as the positive. NaN if there are no unknowns."""
    return (
        2 * (flagged & is_unknown).sum() / (flagged.sum() + is_unknown.sum()) if is_unknown.any() else np.nan
    )


def measure(
    method: Method, weights: Arrays | None, features: Features, task: Task, shots: int
) -> dict[str, float]:
    """The measures that apply to a task, from its rows' features. Without `weights`, the method is fitted.

    Where only some classes have more than `shots` examples, those are base classes and the rest novel.
    """
    started = time.perf_counter()
    if weights is None:
        sample = ~task.in_folder | (task.in_folder.cumsum() <= method.fit_sample)
        weights = method.fit(features[sample], task.labels[sample])
    fitted = time.perf_counter()
    embedded = method.embed(weights, features)
    embedding_seconds = time.perf_counter() - fitted
    recogniser = Recogniser.learn(method, weights, embedded, task.labels)
    learnt = time.perf_counter()
    verdicts = recogniser.judge(embedded)
    judging_seconds = time.perf_counter() - learnt

    tested, right = task.in_folder, verdicts.best == task.truth
    flagged = verdicts.unknown > recogniser.threshold
    measures = score_verdicts(verdicts, recogniser.threshold, task)._asdict() | {
        "unknown_recall": _share(flagged[task.is_unknown]),
        "f1": unknown_f1(flagged[tested], task.is_unknown[tested]),
        "parameters": sum(array.size for array in weights.values() if array.dtype.kind == "f"),
        "fit_seconds": learnt - started - embedding_seconds,
        "ms_per_image": 1000 * (embedding_seconds + judging_seconds) / len(features),
    }
    classes, examples = np.unique(task.labels[~tested], return_counts=True)
    if examples.min() <= shots < examples.max():
        measures["base_accuracy"] = _share(right[tested & np.isin(task.truth, classes[examples > shots])])
        measures["novel_accuracy"] = _share(right[tested & np.isin(task.truth, classes[examples <= shots])])
    return {name: float(value) for name, value in measures.items() if not np.isnan(value)}


def _share(hits: Mask) -> float:
    return float(hits.mean()) if len(hits) else np.nan
