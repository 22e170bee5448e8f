"""How far the detector's counts are off, and which picture it has most to learn from."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from fsosr.arrays import Floats, Ints
from fsosr.detectors.detector import Detection
from fsosr.detectors.objects.detector import ObjectDetector, search
from fsosr.detectors.objects.examples import Example
from fsosr.detectors.objects.training import train
from fsosr.features.feature_maps import FeatureMaps
from fsosr.features.workers import core_count
from fsosr.progress import OnProgress, Progress, repeating, tracked

STAGE = "Measuring the error of the counts"
_FOLDS = 4
_LEAST_DOUBT = 0.25
"""That of one detection at even odds. A picture in which nothing was found may still hold an object."""
_ALIKE = 0.35, 1.0
"""How far the logarithms of their doubt per object, and of their counts, differ between like pictures."""


class Tallies(NamedTuple):
    """For some pictures, how many objects the detector found in each, and its `doubt_of` them."""

    counts: Ints
    doubts: Floats

    @classmethod
    def of(cls, found: Sequence[Sequence[Detection]], least_score: float) -> "Tallies":
        counts = [sum(each.appearance >= least_score for each in detections) for detections in found]
        return cls(np.array(counts), np.array(list(map(doubt_of, found))))

    def most_useful(self) -> int:
        """The row of the picture with the most doubt, for the work of checking its objects."""
        return int((self.doubts / np.sqrt(1 + self.counts)).argmax())


def doubt_of(detections: Sequence[Detection]) -> float:
    """The variance of a picture's count, if each score is the probability that there is an object."""
    return sum(each.appearance * (1 - each.appearance) for each in detections)


def search_held_out(
    examples: list[Example], scenes: Ints, maps: FeatureMaps, on_progress: OnProgress
) -> dict[int, Sequence[Detection]]:
    """By row, what is found in each complete example when its scene is left out of training."""
    is_complete = np.array([each.is_complete for each in examples], bool)
    tested = np.unique(scenes[is_complete])
    detections: dict[int, Sequence[Detection]] = {}
    folds = min(_FOLDS, len(tested)) if len(tested) > 1 else 0
    for fold in tracked(STAGE, range(folds), on_progress, folds):
        is_held_out = np.isin(scenes, tested[fold::folds])
        rest = [examples[row] for row in np.flatnonzero(~is_held_out)]
        if weights := train(rest, maps, repeating(Progress(STAGE, fold, folds), on_progress)):
            rows = np.flatnonzero(is_held_out & is_complete).tolist()
            with ThreadPoolExecutor(core_count()) as pool:
                frames = ([examples[row].frame] for row in rows)
                found = pool.map(partial(search, ObjectDetector(weights, maps)), frames)
            detections |= {row: each.detections for row, [each] in zip(rows, found, strict=True) if each}
    return detections


def count_error(held_out: Tallies, true: Ints, unfinished: Tallies) -> float:
    """An estimate of the unfinished pictures' sum of |found − true|, over their true total.

    The finished pictures are no fair sample, because the doubtful ones are offered first. So each
    unfinished picture is judged by the finished ones that were most like it to the detector when they were
    held out. It is taken to have as many errors for its doubt as they had.
    """

    def places(tallies: Tallies) -> Floats:
        counts = tallies.counts + 1
        return np.log(np.column_stack([(tallies.doubts + _LEAST_DOUBT) / counts, counts])) / _ALIKE

    distances = ((places(unfinished)[:, None] - places(held_out)) ** 2).sum(axis=2)
    weights = softmax(-distances / 2, axis=1)
    errors_per_doubt = weights @ np.abs(held_out.counts - true) / (weights @ held_out.doubts + _LEAST_DOUBT)
    true_per_found = (weights @ true + 1) / (weights @ held_out.counts + 1)
    errors = errors_per_doubt @ (unfinished.doubts + _LEAST_DOUBT)
    return float(errors / max((true_per_found * (unfinished.counts + 1) - 1).sum(), 1))
