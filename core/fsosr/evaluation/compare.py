"""Which method suits a session, judged on its own held-out labels."""

import time
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from fsosr.arrays import Floats, Ints
from fsosr.evaluation.holdout import draw_splits, mean_outcome, run_split
from fsosr.evaluation.method_score import MethodScore
from fsosr.features import Features
from fsosr.methods.registry import DEFAULT_METHOD, create_method
from fsosr.progress import OnProgress, Progress, repeating, silent

_FALSE_ALARMS = 0.05


def compare_methods(
    features: Features,
    labels: Ints,
    names: Sequence[str],
    on_progress: OnProgress = silent,
    scenes: Ints | None = None,
    current: str = DEFAULT_METHOD,
) -> list[MethodScore]:
    """Put each method through the same splits; the best open accuracy comes first.

    One at most is recommended: the best of those that lead the `current` method beyond chance.
    """
    splits, everything = draw_splits(labels, scenes), np.ones(len(labels), bool)
    scores, credit = [], {}
    for place, name in enumerate(names):
        method, runs, seconds = create_method(name), [], []
        for number, split in enumerate(splits):
            progress = Progress("Comparing methods", place * len(splits) + number, len(names) * len(splits))
            on_progress(progress)
            if method.fits_labels or number == 0:
                start = time.perf_counter()
                weights = method.fit(features, split.labels, repeating(progress, on_progress))
                seconds.append(time.perf_counter() - start)
            runs.append(run_split(method, weights, features, split, everything))
        credit[name] = np.concatenate([run.credit for run in runs])
        # The median leaves out what the first fit spends on imports.
        outcome = mean_outcome([run.outcome for run in runs])
        scores.append(MethodScore(name, *outcome, float(np.median(seconds))))
    scores.sort(key=lambda score: (-score.open_accuracy, -score.auroc))

    hidden = np.concatenate([split.hidden for split in splits])
    tested = hidden if scenes is None else scenes[hidden]
    for place, score in enumerate(scores if current in credit else []):
        if beyond_chance(credit[score.name] - credit[current], tested, rivals=len(names) - 1):
            scores[place] = score._replace(recommended=True)
            break
    return scores


def beyond_chance(gains: Floats, scenes: Ints, rivals: int = 1) -> bool:
    """Whether the images' gains add up to a lead that is significant at 5%, for the best of several rivals.

    This is McNemar's test on the sum of each scene's gains, with Bonferroni's correction.
    """
    by_scene = np.bincount(np.unique(scenes, return_inverse=True)[1], gains)
    needed = NormalDist().inv_cdf(1 - _FALSE_ALARMS / max(rivals, 1))
    return bool(by_scene.sum() > needed * np.linalg.norm(by_scene))
