"""Where known ends and unknown begins on a method's scale of strangeness, whatever the unknown share.

The folder is taken to be a mixture of two normal distributions. Held-out examples show the known one;
rejected images, and examples whose class is forgotten, show the other. The mixture is fitted at each of
several unknown shares, and the fits are averaged by how likely they are.
"""

from typing import NamedTuple

import numpy as np

from fsosr.arrays import Floats

_SHARES = np.array([0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9])[:, None]
_LEVELS = (np.arange(32) + 0.5) / 32
_ROUNDS = 8

# Strangeness is only roughly normal, so each source counts as this many observations at most.
_FOLDER_WEIGHT = 40
_ANSWER_WEIGHT = 50
_FORGOTTEN_WEIGHT = 15
_PRIOR_WEIGHT = 5

_PRIOR_GAP = 2.5
"""How many of the known distribution's standard deviations lie between the two means."""
_PRIOR_VARIANCE_RATIO = 2
_LEAST_GAP = 0.5
_SURE = 0.85
_SHARPENING = 1.2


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


def find_boundary(
    folder: Floats,
    examples: Floats,
    held_out: Floats,
    held_weights: Floats,
    forgotten: Floats,
    rejected: Floats,
) -> Boundary:
    """All but the weights are samples of strangeness. Only `examples`, scored as seen, must not be empty."""
    points = np.quantile(folder, _LEVELS) if len(folder) else np.full(len(_LEVELS), examples.mean())
    point_weight = min(len(folder), _FOLDER_WEIGHT) / len(_LEVELS)
    # With nothing to hold out, a faint guess places the known images where there is no folder to show them.
    guess = (examples.mean() + (forgotten.mean() if len(forgotten) else points.max())) / 2
    values = np.concatenate([points, [guess], held_out, forgotten, rejected], dtype=np.float64)
    source = np.repeat(np.arange(5), [len(points), 1, len(held_out), len(forgotten), len(rejected)])
    in_folder = point_weight * (source == 0)
    sure_known, tested = 0.01 * (source == 1), held_weights.sum()
    sure_known[source == 2] = held_weights * min(1, _ANSWER_WEIGHT / max(tested, 1))
    sure_unknown = (source == 3) * _FORGOTTEN_WEIGHT / (tested + 3) / max(len(forgotten), 1)
    sure_unknown += (source == 4) * min(1, _ANSWER_WEIGHT / max(len(rejected), 1))

    spread = values.std() + 1e-6
    chance = np.zeros((len(_SHARES), len(values)))
    chance[:, source == 0] = _LEVELS > 1 - _SHARES
    known = _Normal(values[:1], np.array([spread]))
    for _ in range(_ROUNDS):
        weights = sure_known + in_folder * (1 - chance), sure_unknown + in_folder * chance
        known, unknown = _fit_normals(values, *weights, known.deviation, spread)
        chance = _chance_unknown(values, known, unknown)

    as_known, as_unknown = known.log_density(values), unknown.log_density(values)
    as_either = np.logaddexp(as_known + np.log(1 - _SHARES), as_unknown + np.log(_SHARES))
    likelihood = as_known @ sure_known + as_unknown @ sure_unknown + as_either @ in_folder
    overlap = np.maximum(_PRIOR_GAP - (unknown.mean - known.mean) / known.deviation, 0)
    # Unknowns that pass for known make the fit understate their share; with no example to hold out, a class's
    # own fringe makes it overstate it.
    lean = 0.5 * (tested - 2) / (tested + 2)
    posterior = likelihood + (lean * np.log(_SHARES / (1 - _SHARES)) - 2 * overlap**2)[:, 0]
    belief = np.exp(posterior - np.logaddexp.reduce(posterior))

    grid = values.min() + np.linspace(0, 2, 200) * (np.ptp(values) + spread)
    low, centre, high = np.interp(
        [1 - _SURE, 0.5, _SURE], belief @ _chance_unknown(grid, known, unknown), grid
    )
    return Boundary(centre, _SHARPENING * 2 * np.log(_SURE / (1 - _SURE)) / (high - low + 1e-3 * spread))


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
    return logistic(odds + np.log(_SHARES / (1 - _SHARES)))
