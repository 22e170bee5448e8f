"""Where known ends and unknown begins on a method's scale of strangeness, whatever the unknown share.

The folder is taken to be a mixture of two normal distributions. Held-out examples show the known one;
rejected images, and examples whose class is forgotten, show the other. The mixture is fitted at each of
several unknown shares, and the fits are averaged by how likely they are.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fsosr.arrays import Floats

_SHARES = np.array([0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9])[:, None]
_SHARE_LOG_ODDS = np.log(_SHARES / (1 - _SHARES))
_LEVELS = (np.arange(32) + 0.5) / 32
_ROUNDS = 8

# Strangeness is only roughly normal, so each source counts as this many observations at most.
_FOLDER_WEIGHT = 40
_ANSWER_WEIGHT = 50
_FORGOTTEN_WEIGHT = 15
_PRIOR_WEIGHT = 5
_GUESS_WEIGHT = 0.01

_PRIOR_GAP = 2.5
"""How many of the known distribution's standard deviations lie between the two means."""
_PRIOR_VARIANCE_RATIO = 2
_LEAST_GAP = 0.5
_SURE = 0.85
_SHARPENING = 1.2
"""The averaged curve is read where it is `_SURE` either way; on real folders it is this much too flat."""


class Samples(NamedTuple):
    """The strangeness of each kind of image. Any may be empty but `examples`, which are scored as seen."""

    folder: Floats
    examples: Floats
    held_out: Floats
    held_weights: Floats
    forgotten: Floats
    rejected: Floats


class Boundary(NamedTuple):
    """The log-odds that an image is unknown are about `slope * (strangeness - centre)`."""

    centre: float
    slope: float


class _Normal(NamedTuple):
    """One distribution per unknown share; both fields are (shares, 1)."""

    mean: Floats
    deviation: Floats

    def log_density(self, values: Floats) -> Floats:
        return -0.5 * ((values - self.mean) / self.deviation) ** 2 - np.log(self.deviation)


def logistic(log_odds: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -log_odds))


def find_boundary(samples: Samples) -> Boundary:
    values, in_folder, sure_known, sure_unknown = _observations(samples)
    spread = values.std() + 1e-6
    # Expectation-maximisation, from a folder whose strangest images are the unknown ones.
    chance = np.pad(_LEVELS > 1 - _SHARES, [(0, 0), (0, len(values) - len(_LEVELS))]).astype(float)
    deviation = np.array([spread])
    for _ in range(_ROUNDS):
        weights = sure_known + in_folder * (1 - chance), sure_unknown + in_folder * chance
        known, unknown = _fit_normals(values, *weights, deviation, spread)
        chance, deviation = _chance_unknown(values, known, unknown), known.deviation

    as_known, as_unknown = known.log_density(values), unknown.log_density(values)
    as_either = np.logaddexp(as_known + np.log(1 - _SHARES), as_unknown + np.log(_SHARES))
    likelihood = as_known @ sure_known + as_unknown @ sure_unknown + as_either @ in_folder
    posterior = likelihood + _log_prior(known, unknown, samples.held_weights.sum())
    belief = np.exp(posterior - np.logaddexp.reduce(posterior))

    grid = values.min() + np.linspace(0, 2, 200) * (np.ptp(values) + spread)
    curve = belief @ _chance_unknown(grid, known, unknown)
    low, centre, high = np.interp([1 - _SURE, 0.5, _SURE], curve, grid)
    return Boundary(centre, _SHARPENING * 2 * np.log(_SURE / (1 - _SURE)) / (high - low + 1e-3 * spread))


def _observations(samples: Samples) -> Floats:
    """Four rows: strangeness, and its weight as a folder image, as a known one and as an unknown one."""
    folder, examples, held_out, held_weights, forgotten, rejected = samples
    points = np.quantile(folder, _LEVELS) if len(folder) else np.full(len(_LEVELS), examples.mean())
    # With nothing to hold out and no folder, only this faint guess says where known images lie.
    guess = (examples.mean() + (forgotten.mean() if len(forgotten) else points.max())) / 2
    tested = held_weights.sum()
    sources: list[tuple[ArrayLike, ...]] = [
        (points, min(len(folder), _FOLDER_WEIGHT) / len(points), 0, 0),
        ([guess], 0, _GUESS_WEIGHT, 0),
        (held_out, 0, held_weights * _ANSWER_WEIGHT / max(tested, _ANSWER_WEIGHT), 0),
        # Forgotten classes are a rough stand-in, and yield as the held-out examples grow in number.
        (forgotten, 0, 0, _FORGOTTEN_WEIGHT / (tested + 3) / max(len(forgotten), 1)),
        (rejected, 0, 0, _ANSWER_WEIGHT / max(len(rejected), _ANSWER_WEIGHT)),
    ]
    return np.hstack([np.broadcast_arrays(*source) for source in sources], dtype=np.float64)


def _log_prior(known: _Normal, unknown: _Normal, tested: float) -> Floats:
    """(shares,). It counts against a fit that merely cuts one hump in two."""
    overlap = np.maximum(_PRIOR_GAP - (unknown.mean - known.mean) / known.deviation, 0)
    # Unknowns that pass for known make the fit understate their share; with no example to hold out, a class's
    # own fringe makes it overstate it.
    lean = 0.5 * (tested - 2) / (tested + 2)
    return (lean * _SHARE_LOG_ODDS - 2 * overlap**2)[:, 0]


def _fit_normals(
    values: Floats, known_weights: Floats, unknown_weights: Floats, deviation: Floats, spread: float
) -> tuple[_Normal, _Normal]:
    """Weighted fits, drawn towards the prior gap, in units of `deviation`, and towards a common variance."""

    def total(terms: Floats) -> Floats:
        return terms.sum(axis=1, keepdims=True)

    knowns, unknowns = total(known_weights), total(unknown_weights)
    low = total(known_weights * values) / knowns
    high = (total(unknown_weights * values) + _PRIOR_WEIGHT * (low + _PRIOR_GAP * deviation)) / (
        unknowns + _PRIOR_WEIGHT
    )
    high = np.maximum(high, low + _LEAST_GAP * deviation)
    known_squares = total(known_weights * (values - low) ** 2)
    unknown_squares = total(unknown_weights * (values - high) ** 2)
    common = (known_squares + unknown_squares + (spread / 2) ** 2) / (knowns + unknowns + 1)
    known_variance = (known_squares + _PRIOR_WEIGHT * common) / (knowns + _PRIOR_WEIGHT)
    unknown_variance = (unknown_squares + _PRIOR_WEIGHT * _PRIOR_VARIANCE_RATIO * common) / (
        unknowns + _PRIOR_WEIGHT
    )
    return _Normal(low, np.sqrt(known_variance)), _Normal(high, np.sqrt(unknown_variance))


def _chance_unknown(values: Floats, known: _Normal, unknown: _Normal) -> Floats:
    """(shares, values). Each density's far side is cut off, so that stranger always means more unknown."""
    values = np.maximum(values, known.mean - known.deviation)
    odds = unknown.log_density(np.minimum(values, unknown.mean)) - known.log_density(values)
    return logistic(odds + _SHARE_LOG_ODDS)
