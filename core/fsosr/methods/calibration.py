"""From a method's evidence to the chance of each class, and of none."""

import numpy as np

from fsosr.arrays import Arrays, Floats, Ints
from fsosr.methods.method import UNLABELLED, Evidence, Trial, classes_in
from fsosr.methods.threshold import Samples, find_boundary, logistic

_STRAIGHT_LOG_ODDS = 4
_PRIOR_LEAD = 4.5
"""By how much an image's own class leads the average class, in log-odds, until held-out ones say more."""
_TEMPERATURE_STEPS = np.linspace(-2, 2, 21)
_WRONG_LABELS = 0.01
_MOST_TESTED = 500


def example_weights(own_class: Ints, folder_logits: Floats) -> Floats:
    """Weights for held-out examples, summing to the number of equal ones that they are worth.

    Classes count alike, but for one that takes most of the folder: the others say little about its images.
    """
    best = np.bincount(folder_logits.argmax(axis=1), minlength=folder_logits.shape[1])
    odds = best / (best.sum() - best + 1)
    weights = np.maximum(odds, 1)[own_class] ** 2 / np.bincount(own_class)[own_class]
    return weights * weights.sum() / (weights @ weights + 1e-9)


def calibrate(trial: Trial, labels: Ints) -> Arrays:
    """Fit the scales of `calibrated` to a trial on rows with these labels."""
    seen, held_out = trial.seen.strangeness, trial.held_out.strangeness
    own_class = np.searchsorted(classes_in(labels), labels[trial.held_rows])
    sizes = np.unique(labels[labels >= 0], return_counts=True)[1][own_class]
    # An example is tested against one example fewer than the folder is, which matters in tiny classes.
    held_out = held_out - (held_out - seen[trial.held_rows]) / (2 * sizes**2)
    folder = labels == UNLABELLED
    weights = example_weights(own_class, trial.seen.logits[folder])
    samples = Samples(seen[folder], seen[labels >= 0], held_out, weights, trial.forgotten, trial.rejected)
    temperature = _temperature(trial.seen.logits[labels >= 0], trial.held_out.logits, own_class)
    return {"boundary": np.array(find_boundary(samples)), "temperature": np.array([temperature], np.float32)}


def calibrated(calibration: Arrays, evidence: Evidence) -> tuple[Floats, Floats]:
    """Each class's chance, (images, classes), and the unknown score, (images,): the chance of none."""
    centre, slope = calibration["boundary"]
    log_odds = slope * (evidence.strangeness - centre)
    # Flattening the extremes keeps the scores short of 0 and 1, where they would tie.
    unknown = logistic(_STRAIGHT_LOG_ODDS * np.arcsinh(log_odds / _STRAIGHT_LOG_ODDS))
    chances = _odds(evidence.logits, calibration["temperature"])
    chances *= ((1 - unknown) / np.einsum("ic->i", chances)).astype(chances.dtype)[:, None]
    return chances, unknown


def _temperature(seen: Floats, held_out: Floats, own_class: Ints) -> float:
    """The posterior mean, on a logarithmic scale, of the temperature at which held-out examples are right."""
    # The fewer examples a class has, the more they outscore its other images.
    flattery = 1 + seen.shape[1] / len(seen)
    prior = (seen.max(axis=1) - seen.mean(axis=1)).mean() / flattery / _PRIOR_LEAD + 1e-6
    tested = slice(None, None, len(held_out) // _MOST_TESTED + 1)
    odds = _odds(held_out[tested], prior * np.exp(_TEMPERATURE_STEPS[:, None, None], dtype=np.float32))
    right = odds[:, np.arange(odds.shape[1]), own_class[tested]] / odds.sum(axis=2)
    posterior = np.log(right + _WRONG_LABELS).sum(axis=1) - 2 * _TEMPERATURE_STEPS**2
    return float(prior * np.exp(np.average(_TEMPERATURE_STEPS, weights=np.exp(posterior - posterior.max()))))


def _odds(logits: Floats, temperature: Floats) -> Floats:
    """Each class's odds against the best."""
    return np.exp((logits - logits.max(axis=1, keepdims=True)) / temperature)
