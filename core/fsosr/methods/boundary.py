"""The chance that an image is unknown, as a curve along a method's scale of strangeness.

Each candidate curve splits the folder into a known and an unknown part. It is plausible as far as held-out
examples look like its known part, rejected images and forgotten classes like its unknown part, and both
parts like single humps. The answer has the plausible curves' mean unknown share and mean slope.

The weights below were fitted by log loss, on real folders with unknown shares from 0% to 80%.
"""

from typing import NamedTuple

import numpy as np

from fsosr.arrays import Floats, cautious_logistic, logistic
from fsosr.methods.method import Expectation

# The candidates: the unknown share, and the slope per deviation of the folder.
_SHARES, _SLOPES = logistic(np.arange(-5.5, 2.6, 0.5)), np.geomspace(0.5, 30, 10)
# The folder is read at these quantiles, which are closest where rare strangers lie.
_EDGES = 1 - np.linspace(1, 0, 41) ** 1.5
_LEVELS, _MASS = (_EDGES[1:] + _EDGES[:-1]) / 2, np.diff(_EDGES)
STRAIGHT_LOG_ODDS = 4
_NEWTON_STEPS = 8
_SMALL_FOLDER = 12
_LEAST_SPREAD = 1
"""In log-odds, where the method expects a slope: a few like images do not make the curve a cliff."""
_WRONG_LABELS = 0.02

_HELD_OUT_WEIGHT, _MOST_HELD_OUT = 0.65, 50
_REJECTED_WEIGHT, _MOST_REJECTED = 0.65, 30
_REJECTED_BY_CHOICE = 0.35
"""How far rejected images were sought out, and so say nothing of how many more there are."""
_FORGOTTEN_WEIGHT = 0.85
_HUMPS_WEIGHT, _HUMPS_IMAGES = 3, 100
_PLAIN_HUMPS, _MOST_IMAGES = 0.4, 30
"""A skewed hump fits two a little better than one. Beyond this, the folder plainly falls in two."""
_SHARE_WEIGHT, _USUAL_SHARE_ODDS, _UNTESTED_LEAN = 0.09, -2.8, 0.35
_SLOPE_WEIGHT = 4
_GAP_WEIGHT, _USUAL_GAP = 1, 1.9
"""The gap is the curve's slope per deviation of the known part: how many of them lie between the parts."""
_FARTHEST_KNOWN, _TYPICAL_LOG_ODDS = 6, 7
"""How far the centre may be from the known mean: in deviations or, if that is further, in log-odds."""
_FLATTENING = 0.75
"""The mean of curves whose centres differ is flatter than each."""


class Samples(NamedTuple):
    """The strangeness of each kind of image. Any may be empty but `examples`, which are scored as seen."""

    folder: Floats
    examples: Floats
    held_out: Floats
    held_weights: Floats
    forgotten: Floats
    rejected: Floats

    @property
    def population(self) -> Floats:
        """The folder, made up with likely known images if it is too small to have a shape."""
        missing = max(_SMALL_FOLDER - len(self.folder), 0)
        known = self.held_out[self.held_weights > 0]
        if not len(known):
            far = (
                self.forgotten.mean() if len(self.forgotten) else self.folder.max(initial=self.examples.max())
            )
            known = self.examples.mean() + np.array([0.1, 0.7]) * (far - self.examples.mean())
        return np.concatenate([self.folder, np.quantile(known, (np.arange(missing) + 0.5) / max(missing, 1))])


class Boundary(NamedTuple):
    """Near the centre, the log-odds that an image is unknown are `slope * (strangeness - centre)`."""

    centre: float
    slope: float


def chance_unknown(strangeness: Floats, centre: Floats | float, slope: Floats | float) -> Floats:
    # Flattening the extremes keeps the scores short of 0 and 1, where they would tie.
    return cautious_logistic(slope * (strangeness - centre), STRAIGHT_LOG_ODDS)


def strangeness_at(chance: float, centre: float, slope: float) -> float:
    """The inverse of `chance_unknown`."""
    log_odds = np.log(chance / (1 - chance))
    return float(centre + STRAIGHT_LOG_ODDS * np.sinh(log_odds / STRAIGHT_LOG_ODDS) / slope)


def find_boundary(samples: Samples, expected: Expectation | None = None) -> Boundary:
    population = samples.population.astype(np.float64)
    points = np.quantile(population, _LEVELS, method="inverted_cdf")
    spread = max(population.std(), _LEAST_SPREAD / expected.slope if expected else 1e-6)
    beyond_widest_gap = 1 - _EDGES[np.diff(points).argmax() + 1]
    candidates = np.meshgrid(np.append(_SHARES, beyond_widest_gap), _SLOPES / spread)
    curves = _Curves(points, *(grid.reshape(-1, 1) for grid in candidates))
    plausibility = _evidence(curves, samples) + _prior(curves, samples, expected)
    belief = np.exp(plausibility - np.logaddexp.reduce(plausibility)).T
    best = _Curves(points, belief @ curves.shares, _FLATTENING * np.exp(belief @ np.log(curves.slopes)))
    # Strangers that lie far off leave a wide gap, and whatever a later batch puts there is no known image.
    reach = np.maximum(_FARTHEST_KNOWN * np.sqrt(best.known_variance), _TYPICAL_LOG_ODDS / best.slopes)
    return Boundary(np.minimum(best.centres, best.known_mean + reach).item(), best.slopes.item())


class _Curves:
    """Curves with these slopes that give the folder these unknown shares. Each figure is (curves, 1)."""

    def __init__(self, points: Floats, shares: Floats, slopes: Floats) -> None:
        self.points, self.shares, self.slopes = points, shares, slopes
        self.centres = np.interp(1 - shares, _LEVELS, points)
        for _ in range(_NEWTON_STEPS):
            self.centres += self._newton_step()
        chance = self.chance(points)
        self.known_mean, self.known_variance = _moments(points, 1 - chance)
        self.unknown_mean, self.unknown_variance = _moments(points, chance)

    def chance(self, values: Floats) -> Floats:
        return chance_unknown(values, self.centres, self.slopes)

    def _newton_step(self) -> Floats:
        chance = self.chance(self.points)
        share = np.clip(_mean(chance), 1e-9, 1 - 1e-9)
        bend = np.hypot(1, self.slopes * (self.points - self.centres) / STRAIGHT_LOG_ODDS)
        rate = _mean(chance * (1 - chance) / bend) / (share * (1 - share)) + 1e-3
        excess = np.log(share / (1 - share) * (1 - self.shares) / self.shares)
        return np.clip(excess / rate, -8, 8) / self.slopes


def _evidence(curves: _Curves, samples: Samples) -> Floats:
    """(curves, 1): a log-likelihood. Images are not independent, so each source has a limited say."""
    known = np.log(
        (1 + _WRONG_LABELS - curves.chance(samples.held_out)) / (1 + _WRONG_LABELS - curves.shares)
    )
    unknown = np.log(
        (curves.chance(samples.rejected) + _WRONG_LABELS)
        / (curves.shares + _WRONG_LABELS) ** _REJECTED_BY_CHOICE
    )
    weights, images, humps = samples.held_weights[:, None], len(samples.folder), _two_humps(curves)
    return (
        _HELD_OUT_WEIGHT * (known @ weights) / (1 + weights.sum() / _MOST_HELD_OUT)
        + _REJECTED_WEIGHT * unknown.sum(axis=1, keepdims=True) / (1 + unknown.shape[1] / _MOST_REJECTED)
        + _HUMPS_WEIGHT * images / (images + _HUMPS_IMAGES) * humps
        + min(images, _MOST_IMAGES) * np.maximum(humps - _PLAIN_HUMPS, 0)
    )


def _two_humps(curves: _Curves) -> Floats:
    """The folder's mean log-density if both parts are normal, less that if the whole is."""

    def normal(mean: Floats, variance: Floats) -> Floats:
        return np.exp(-((curves.points - mean) ** 2) / (2 * variance)) / np.sqrt(variance)

    known = normal(curves.known_mean, curves.known_variance)
    unknown = normal(curves.unknown_mean, (curves.known_variance + curves.unknown_variance) / 2)
    density = (1 - curves.shares) * known + curves.shares * unknown
    whole = normal(*_moments(curves.points, np.ones((1, len(_LEVELS)))))
    return _mean(np.log((density + 1e-6 * whole.max()) / (whole + 1e-6 * whole.max())))


def _prior(curves: _Curves, samples: Samples, expected: Expectation | None) -> Floats:
    """(curves, 1): the log-density of each curve's share and slope before any answer is looked at."""
    deviation = np.sqrt(curves.known_variance)
    gap = curves.slopes * deviation
    if expected:
        share_odds, prior = expected.share_odds, -_SLOPE_WEIGHT * np.log(curves.slopes / expected.slope) ** 2
    else:
        share_odds, prior = _USUAL_SHARE_ODDS, -_GAP_WEIGHT * np.log(gap / _USUAL_GAP) ** 2
    if len(samples.forgotten):
        seen_gap = np.clip((samples.forgotten.mean() - curves.known_mean) / deviation, 0.5, 20)
        prior = prior - _FORGOTTEN_WEIGHT * np.log(gap / seen_gap) ** 2
    # With nothing to hold out, the fringe of a class passes for strangers.
    untested = 3 / (3 + samples.held_weights.sum())
    odds = np.log(curves.shares / (1 - curves.shares))
    return prior - _SHARE_WEIGHT * (odds - share_odds) ** 2 - _UNTESTED_LEAN * untested * odds


def _mean(values: Floats) -> Floats:
    """(curves, 1): the mean over the folder of values at its quantiles."""
    return values @ _MASS[:, None]


def _moments(points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    weights = weights + 1e-12
    mean = _mean(weights * points) / _mean(weights)
    return mean, _mean(weights * (points - mean) ** 2) / _mean(weights) + 1e-14
