"""Figures of merit for open-set recognition, and their intervals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fsosr.arrays import Floats, Mask

_CALIBRATION_BINS = 10


class Estimate(NamedTuple):
    """A mean and half the width of its 95% interval."""

    mean: float
    margin: float


def estimate(values: Sequence[float] | Floats) -> Estimate:
    """Student's interval for the mean of independent runs. The margin of a single run is NaN."""
    if len(values) < 2:
        return Estimate(float(np.mean(values)), np.nan)
    # Imported here because it takes a second and 60 MB, and retraining has no use for it.
    from scipy import stats

    return Estimate(float(np.mean(values)), float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)))


def auroc(scores: Floats, is_unknown: Mask) -> float:
    """The probability that a novel image outscores a known one, ties counting half. NaN without both."""
    unknowns, knowns = int(is_unknown.sum()), int((~is_unknown).sum())
    if not unknowns or not knowns or np.isnan(scores).any():
        return np.nan
    known = np.sort(scores[~is_unknown])
    wins = sum(known.searchsorted(scores[is_unknown], side).sum() for side in ("left", "right")) / 2
    return float(wins / (unknowns * knowns))


def open_accuracy(scores: Floats, is_unknown: Mask, right_class: Mask, threshold: float) -> float:
    """The share of images that are unknown and above the threshold, or under it with the right class."""
    return float(np.where(scores > threshold, is_unknown, right_class & ~is_unknown).mean())


def best_open_accuracy(scores: Floats, is_unknown: Mask, right_class: Mask) -> float:
    """The open accuracy at the threshold that hindsight would choose."""
    _, level = np.unique(scores, return_inverse=True)
    gain_by_accepting = np.bincount(level, (right_class & ~is_unknown).astype(float) - is_unknown)
    return float((is_unknown.sum() + max(gain_by_accepting.cumsum().max(), 0)) / len(scores))


def calibration_error(confidence: Floats, right: Mask) -> float:
    """Expected calibration error: the mean gap between confidence and the share right, in ten even bins."""
    bins = np.minimum(confidence * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))
