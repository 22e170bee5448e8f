"""From a method's evidence to the chance of each class, and of none."""

import numpy as np

from fsosr.array_api import as_float32, gather, namespace, softmax
from fsosr.arrays import Arrays, Floats, Ints
from fsosr.methods.allowances import find_allowances
from fsosr.methods.boundary import Samples, chance_unknown, find_boundary, strangeness_at
from fsosr.methods.method import UNLABELLED, Evidence, Trial
from fsosr.methods.scenes import scene_shares
from fsosr.methods.threshold import automatic_threshold

_PRIOR_LEAD = 4.5
"""By how much an image's own class leads the average class, in log-odds, until held-out ones say more."""
_TEMPERATURE_STEPS = np.linspace(-2, 2, 21)
_CAUTION = 1.25
"""The mean of the chances at all likely temperatures is less sure than the chances at their mean."""
_WRONG_LABELS = 0.01
_MOST_TESTED = 500


def example_weights(
    classes: Ints, labels: Ints, scenes: Ints, held_rows: Ints, folder_logits: Floats
) -> Floats:
    """Weights for held-out examples, summing to the number of equal, independent ones that they are worth.

    Classes count alike, but for one that takes most of the folder: the others say little about its images.
    The frames of a scene share its weight. A class with one scene counts for nothing, as it tests itself.
    All count less as more of the folder goes to classes that are known by name alone.
    """
    own_class = np.searchsorted(classes, labels[held_rows])
    best = np.bincount(folder_logits.argmax(axis=1), minlength=folder_logits.shape[1])
    odds = best / (best.sum() - best + 1)
    counts = _scene_counts(classes, labels, scenes)
    importance = np.maximum(odds, 1) ** 2 * (counts > 1)
    speaks_for = (1 - best[counts == 0].sum() / max(best.sum(), 1)) ** 2
    shares = scene_shares(own_class, scenes[held_rows])
    per_scene = importance[own_class] / np.bincount(own_class, shares)[own_class]
    return speaks_for * per_scene * shares * (per_scene @ shares) / (per_scene**2 @ shares + 1e-9)


def calibrate(trial: Trial, labels: Ints, scenes: Ints) -> Arrays:
    """Fit the scales of `calibrated`, and the threshold, to a trial on rows with these labels."""
    seen, held_out = trial.seen.strangeness, trial.held_out.strangeness
    classes, examples = trial.classes_for(labels), labels >= 0
    own_class = np.searchsorted(classes, labels[trial.held_rows])
    # An example is tested against one scene fewer than the folder is, which matters in tiny classes.
    sizes = _scene_counts(classes, labels, scenes)[own_class]
    held_out = held_out - (held_out - seen[trial.held_rows]) / (2 * sizes**2)
    folder = labels == UNLABELLED
    weights = example_weights(classes, labels, scenes, trial.held_rows, trial.seen.logits[folder])
    typical = seen[examples] if examples.any() else seen.min(keepdims=True)
    samples = Samples(seen[folder], typical, held_out, weights, trial.forgotten, trial.rejected)
    boundary = find_boundary(samples, trial.expected)
    threshold = automatic_threshold(samples, boundary)
    fair = weights > 0
    temperature = trial.expected.least_temperature if trial.expected else 0
    if examples.any():
        fitted = _temperature(trial.seen.logits[examples], trial.held_out.logits[fair], own_class[fair])
        temperature = max(temperature, fitted)
    calibration = {
        "boundary": np.array(boundary),
        "temperature": np.array([_CAUTION * temperature], np.float32),
        "threshold": np.array([threshold]),
    }
    if trial.isolation is not None:
        limit = strangeness_at(threshold, *boundary)
        calibration["allowances"] = find_allowances(trial, trial.isolation, labels, scenes, limit)
    return calibration | {"flagged": np.array([(_unknown(calibration, trial.seen) > threshold).mean()])}


def calibrated(calibration: Arrays, evidence: Evidence) -> tuple[Floats, Floats]:
    """Each class's chance, (images, classes), and the unknown score, (images,): the chance of none."""
    unknown = _unknown(calibration, evidence)
    return softmax(evidence.logits / calibration["temperature"]) * as_float32(1 - unknown)[:, None], unknown


def _unknown(calibration: Arrays, evidence: Evidence) -> Floats:
    strangeness = evidence.strangeness
    if "allowances" in calibration:
        best = namespace(strangeness).argmax(evidence.logits, axis=1)
        strangeness = strangeness - gather(calibration["allowances"], best)
    return chance_unknown(strangeness, calibration["boundary"][0], calibration["boundary"][1])


def _scene_counts(classes: Ints, labels: Ints, scenes: Ints) -> Ints:
    known = labels >= 0
    own_class = np.searchsorted(classes, labels[known])
    return (
        np.bincount(own_class, scene_shares(own_class, scenes[known]), len(classes)).round().astype(np.int64)
    )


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
