"""Which method suits a session, judged on its own held-out labels."""

import time
from collections.abc import Sequence

import numpy as np

from fsosr.arrays import Ints
from fsosr.evaluation.holdout import draw_splits, mean_outcome, run_split
from fsosr.evaluation.method_score import MethodScore
from fsosr.features import Features
from fsosr.methods.registry import create_method
from fsosr.progress import OnProgress, Progress, silent


def compare_methods(
    features: Features, labels: Ints, names: Sequence[str], on_progress: OnProgress = silent
) -> list[MethodScore]:
    """Put each method through the same splits; the best open accuracy comes first."""
    splits, everything = draw_splits(labels), np.ones(len(labels), bool)
    scores = []
    for place, name in enumerate(names):
        method, outcomes, seconds = create_method(name), [], []
        for number, split in enumerate(splits):
            progress = Progress("Comparing methods", place * len(splits) + number, len(names) * len(splits))
            on_progress(progress)
            if method.fits_labels or number == 0:
                start = time.perf_counter()
                weights = method.fit(features, split.labels, repeating(progress, on_progress))
                seconds.append(time.perf_counter() - start)
            outcomes.append(run_split(method, weights, features, split, everything))
        # The median leaves out what the first fit spends on imports.
        scores.append(MethodScore(name, *mean_outcome(outcomes), float(np.median(seconds))))
    return sorted(scores, key=lambda score: (-score.open_accuracy, -score.auroc))


def repeating(progress: Progress, on_progress: OnProgress) -> OnProgress:
    """A callback for an inner call: it can be cancelled at each of its steps, but shows as one step."""
    return lambda _: on_progress(progress)
