"""From a method's evidence to the probability of each class and of none, and the threshold for a flag."""

import numpy as np

from fsosr.array_api import Array, as_float32, namespace, softmax
from fsosr.arrays import Arrays, Floats, Ints, cautious_logistic, logistic
from fsosr.methods.method import UNLABELLED, Evidence, OutOfFold
from fsosr.methods.scenes import scene_shares

KNOWN_FLAGGED = 0.08
"""The share of the known images that the automatic threshold expects to flag."""
_LOWEST_THRESHOLD, _HIGHEST_THRESHOLD = 0.1, 0.7
_STRAIGHT_LOG_ODDS = 4
"""Log-odds beyond this are flattened, which keeps the scores short of 0 and 1, where they would tie."""

_EM_STEPS = 20
_MOST_UNLABELLED = 200
"""Images are not independent, so the folder counts as no more than this many."""
_PRIOR_SHARE, _PRIOR_IMAGES = 0.1, 10
_PRIOR_LEAD = 3.6
"""By how much an image's own class leads the average class, in log-odds, before any is tested."""
_TEMPERATURE_STEPS = np.linspace(-2, 2, 21)
_WRONG_LABELS = 0.01
_MOST_TESTED = 500


def calibrate(scores: OutOfFold, labels: Ints, scenes: Ints) -> Arrays:
    """The scales of `calibrated`, the threshold, and the share of the rows that it flags."""
    scales = scores.scales or {
        "boundary": _fit_boundary(scores, labels, scenes),
        "temperature": np.array([_fit_temperature(scores, labels)], np.float32),
    }
    unknown = unknown_scores(scales, scores.seen.novelty)
    threshold = automatic_threshold(unknown[labels == UNLABELLED])
    return scales | {"threshold": np.array([threshold]), "flagged": np.array([(unknown > threshold).mean()])}


def calibrated(calibration: Arrays, evidence: Evidence) -> tuple[Array, Array]:
    """Each class's probability, (images, classes), and that of none: the unknown score, (images,)."""
    unknown = unknown_scores(calibration, evidence.novelty)
    # A closed set divides by this, and in single precision the unknown score can round to 1.
    known = namespace(unknown).clip(as_float32(1 - unknown), 1e-7, None)
    return softmax(evidence.logits / calibration["temperature"]) * known[:, None], unknown


def unknown_scores(calibration: Arrays, novelty: Array) -> Array:
    """A logistic curve of the novelty, whose centre and slope are the `boundary`."""
    centre, slope = calibration["boundary"][0], calibration["boundary"][1]
    return cautious_logistic(slope * (novelty - centre), _STRAIGHT_LOG_ODDS)


def automatic_threshold(unknown: Floats) -> float:
    """The score above which 8% of a folder's known images are expected, going by its unknown scores.

    A flagged known image costs the user a glance, while a missed novel image becomes a wrong label that
    nobody sees. So the threshold does not wait until novel is the likelier answer. One more known image is
    counted at even odds, which decides in a folder that is too small to say.
    """
    scores = np.append(unknown, 0.5)
    order = scores.argsort()
    known = np.append(1 - unknown, 1)[order]
    threshold = np.interp((1 - KNOWN_FLAGGED) * known.sum(), known.cumsum() - known / 2, scores[order])
    return float(np.clip(threshold, _LOWEST_THRESHOLD, _HIGHEST_THRESHOLD))


def _fit_boundary(scores: OutOfFold, labels: Ints, scenes: Ints) -> Floats:
    """The centre and slope that two normal distributions of equal variance give, fitted by EM.

    Out-of-fold examples are known, rejected images and left-out classes are novel, and the folder is a
    mixture. Where either kind is lacking, the extreme of the scores stands in for it.
    """
    folder = scores.seen.novelty[labels == UNLABELLED].astype(np.float64)
    known, novel = scores.examples.novelty, np.append(scores.left_out, scores.rejected)
    weights = scene_shares(labels[scores.rows], scenes[scores.rows])
    if not len(novel):
        novel = np.append(scores.seen.novelty, known).max(keepdims=True)
    if not len(known):
        known, weights = (
            np.array([np.append(folder, (scores.seen.novelty.min() + novel.mean()) / 2).min()]),
            np.ones(1),
        )
    values = np.concatenate([known, novel, folder])
    each = min(1, _MOST_UNLABELLED / max(len(folder), 1))
    weights = np.concatenate([weights, np.ones(len(novel)), np.full(len(folder), each)])
    midway = (np.average(known, weights=weights[: len(known)]) + novel.mean()) / 2
    is_novel = np.concatenate([np.zeros(len(known)), np.ones(len(novel)), folder > midway])
    in_folder = slice(len(known) + len(novel), None)
    for _ in range(_EM_STEPS):
        low, high = (np.average(values, weights=weights * part) for part in (1 - is_novel, is_novel))
        squares = (1 - is_novel) * (values - low) ** 2 + is_novel * (values - high) ** 2
        variance = (weights @ squares + (high - low) ** 2 / 9) / (weights.sum() + 1) + 1e-12
        share = (each * is_novel[in_folder].sum() + _PRIOR_SHARE * _PRIOR_IMAGES) / (
            each * len(folder) + _PRIOR_IMAGES
        )
        slope = max(high - low, np.sqrt(variance)) / variance
        centre = (low + high) / 2 - np.log(share / (1 - share)) / slope
        is_novel[in_folder] = logistic(slope * (folder - centre))
    return np.array([centre, slope])


def _fit_temperature(scores: OutOfFold, labels: Ints) -> float:
    """The posterior mean, on a logarithmic scale, of the temperature, given the tested examples."""
    seen, tested = scores.seen.logits[labels >= 0], slice(None, None, len(scores.rows) // _MOST_TESTED + 1)
    # Examples score higher than the other images of their class, and the more so the fewer they are.
    flattery = 1 + seen.shape[1] / len(seen)
    prior = (seen.max(axis=1) - seen.mean(axis=1)).mean() / flattery / _PRIOR_LEAD + 1e-6
    own = np.searchsorted(scores.classes_for(labels), labels[scores.rows[tested]])
    probabilities = softmax(
        scores.examples.logits[tested] / (prior * np.exp(_TEMPERATURE_STEPS[:, None, None]))
    )
    right = probabilities[:, np.arange(len(own)), own]
    posterior = np.log(right + _WRONG_LABELS).sum(axis=1) - 2 * _TEMPERATURE_STEPS**2
    return float(prior * np.exp(softmax(posterior) @ _TEMPERATURE_STEPS))
