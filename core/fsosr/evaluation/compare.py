"""Which method suits a session, judged on its own held-out labels."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fsosr.arrays import Ints
from fsosr.evaluation.holdout import draw_trials, mean_outcome, run_trial
from fsosr.features import Features
from fsosr.methods.registry import create_method
from fsosr.progress import OnProgress, Progress, silent


class MethodScore(NamedTuple):
    """The shares are those of `holdout.Outcome`."""

    name: str
    accuracy: float
    auroc: float
    open_accuracy: float
    fit_seconds: float


def compare_methods(
    features: Features, labels: Ints, names: Sequence[str], on_progress: OnProgress = silent
) -> list[MethodScore]:
    """Put each method through the same trials; the best open accuracy comes first."""
    trials, everything = draw_trials(labels), np.ones(len(labels), bool)
    scores = []
    for place, name in enumerate(names):
        method, outcomes, seconds = create_method(name), [], []
        for number, trial in enumerate(trials):
            progress = Progress("Comparing methods", place * len(trials) + number, len(names) * len(trials))
            on_progress(progress)
            if method.fits_labels or number == 0:
                start = time.perf_counter()
                weights = method.fit(features, trial.labels, repeating(progress, on_progress))
                seconds.append(time.perf_counter() - start)
            outcomes.append(run_trial(method, weights, features, trial, everything))
        # The median leaves out what the first fit spends on imports.
        scores.append(MethodScore(name, *mean_outcome(outcomes), float(np.median(seconds))))
    return sorted(scores, key=lambda score: (-score.open_accuracy, -score.auroc))


def repeating(progress: Progress, on_progress: OnProgress) -> OnProgress:
    """A callback for an inner call: it can be cancelled at each of its steps, but shows as one step."""
    return lambda _: on_progress(progress)
