"""One method on one task, by every measure that the papers and the folder protocol use."""

import time

import numpy as np

from fsosr.arrays import Arrays, Mask
from fsosr.evaluation.metrics import auroc, best_open_accuracy
from fsosr.features import Features
from fsosr.methods.method import Method
from fsosr.methods.recogniser import Recogniser
from fsosr.research.evaluation.folder import Task, fit_task, score_verdicts, share_of

_AT_THE_THRESHOLD = (
    "open_accuracy",
    "unknown_recall",
    "known_flagged",
    "sure_known",
    "sure_errors",
    "claimed_errors",
)


def openness(known: int, unknown: int) -> float:
    """1 − √(2·C_train / (C_known + C_all)), from the numbers of classes."""
    return 1 - (2 * known / (2 * known + unknown)) ** 0.5


def unknown_f1(flagged: Mask, is_unknown: Mask) -> float:
    """F1 of telling unknown from known, with unknown as the positive. NaN if there are no unknowns."""
    return (
        2 * (flagged & is_unknown).sum() / (flagged.sum() + is_unknown.sum()) if is_unknown.any() else np.nan
    )


def measure(
    method: Method, weights: Arrays | None, features: Features, task: Task, shots: int, threshold: bool = True
) -> dict[str, float]:
    """The measures that apply to a task, from its rows' features. Without `weights`, the method is fitted.

    Where only some classes have more than `shots` examples, those are base classes and the rest novel.
    threshold: also find the automatic threshold, which takes most of an episode's time.
    """
    started = time.perf_counter()
    if weights is None:
        weights = fit_task(method, features, task)
    fitted = time.perf_counter()
    embedded = method.embed(weights, features)
    embedding_seconds = time.perf_counter() - fitted
    recogniser = Recogniser.learn(method, weights, embedded, task.labels) if threshold else None
    memory = recogniser.memory if recogniser else method.fit_head(weights, embedded, task.labels)
    learnt = time.perf_counter()
    evidence = method.evidence(weights, memory, embedded[task.in_folder])
    scoring_seconds = time.perf_counter() - learnt

    classes, examples = np.unique(task.labels[~task.in_folder], return_counts=True)
    truth, is_unknown = task.truth[task.in_folder], task.is_unknown[task.in_folder]
    right = classes[evidence.logits.argmax(axis=1)] == truth
    measures = {
        "accuracy": share_of(right[~is_unknown]),
        "auroc": auroc(evidence.novelty, is_unknown),
        "best_open_accuracy": best_open_accuracy(evidence.novelty, is_unknown, right),
        "parameters": sum(array.size for array in weights.values() if array.dtype.kind == "f"),
        "fit_seconds": learnt - started - embedding_seconds,
        "ms_per_image": 1000 * (embedding_seconds / len(features) + scoring_seconds / len(truth)),
    }
    if recogniser:
        verdicts = recogniser.judge(embedded)
        scores = score_verdicts(verdicts, recogniser.threshold, task)._asdict()
        measures |= {name: scores[name] for name in _AT_THE_THRESHOLD}
        measures["f1"] = unknown_f1(verdicts.unknown[task.in_folder] > recogniser.threshold, is_unknown)
    if examples.min() <= shots < examples.max():
        measures["base_accuracy"] = share_of(right[np.isin(truth, classes[examples > shots])])
        measures["novel_accuracy"] = share_of(right[np.isin(truth, classes[examples <= shots])])
    return {name: float(value) for name, value in measures.items() if not np.isnan(value)}
