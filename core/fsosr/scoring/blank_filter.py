"""The blank filter tells subjects from the background class, and misses only a chosen share of them.

An image has up to three signals: its motion, its patch distance, and its likeness, which says how much more
it resembles the examples of subjects than those of the background. Their weighted sum is the image's score.
A `Scale` models the scores of the background and of the subjects as normal distributions. They are fitted
to out-of-fold scores: each example is scored without its own scene.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from fsosr.array_api import Array, as_float32, gather, namespace
from fsosr.arrays import Arrays, Floats, Ints, Mask, cautious_logistic, logistic
from fsosr.methods.method import UNLABELLED
from fsosr.methods.ridge import Ridge
from fsosr.scoring.events import pooled

LEAST_EXAMPLES = 3

_MOTION, _DISTANCE, _LIKENESS = range(3)
"""The columns of the signals. An image is judged on the scale of the first signal that it has."""
_NOISE = np.array([0.01, 0.2], np.float32)
"""Smaller motions and distances mean nothing, so these are added before taking logarithms."""
_MOST_EXAMPLES = 300
_INTERCEPT_INPUT = 0.5
_PRIOR_SEPARATION = np.array([2, 2, 0.5])
_MOST_LIKENESS = 1.5
"""The most that the likeness counts beside a peak. A few examples that look alike would overrate it."""
_LEAST_SPREAD = 0.05
_SCALE_NUMBERS = 16

_FAINT, _OUTLYING, _USUAL_OUTLIER = 2.2, 3, 4
"""These are in standard deviations above the background's mean."""
_SPREADS_PER_SCENE = 0.1
_CAUTION = 3
"""The share to miss is a limit and not an average, and subjects of a new kind score lower than the known."""
_WIDER = 1.3
"""Subjects vary this much more than the background does, until their examples say otherwise."""
_PRIOR_SCENES = 3
_MOST_SCENES = 15
"""However many examples there are, the faint end of their scores is less regular than a normal curve."""
_ALL_BACKGROUND = 0.995
_STRAIGHT_LOG_ODDS = 2
_PRIOR_ROUNDS = 30
_RAREST = 0.1
_TABLE_STEPS = 2048


@dataclass(frozen=True)
class BlankFilter:
    """background: that class's id. head: the weights that give the likeness from an image's direction.

    scales: for each signal, the three weights and a `Scale`, or NaN if there were too few examples.
    """

    background: int
    head: Floats
    scales: Floats

    @property
    def arrays(self) -> Arrays:
        return {"head": self.head, "scales": self.scales}

    @classmethod
    def learn(
        cls, directions: Floats, peaks: Floats, labels: Ints, scenes: Ints, background: int
    ) -> "BlankFilter":
        """`peaks` are as in `Observations`. The unlabelled rows are a sample of the folder."""
        folder = labels == UNLABELLED
        sides = [_bounded(labels == background), _bounded((labels != background) & ~folder)]
        head, likeness = _fit_likeness(directions, sides, scenes)
        signals = _signals(peaks, likeness, scenes)
        scales = [_fit_scale(signal, signals, sides, folder, scenes) for signal in range(3)]
        return cls(background, head, np.stack(scales))

    def judge(self, directions: Array, peaks: Array, events: Array) -> tuple[Array, Array]:
        """Each image's probability of a subject and its `Scale.risk`, or NaN where no scale applies."""
        xp, head = namespace(directions), as_float32(self.head)
        signals = _signals(peaks, directions @ head[:-1] + _INTERCEPT_INPUT * head[-1], events)
        subject = risk = xp.full_like(peaks[:, 0], np.nan)
        for signal in np.flatnonzero(np.isfinite(self.scales[:, 0])).tolist()[::-1]:
            scores = _zero_for_nan(signals) @ as_float32(self.scales[signal, :3])
            scale, lacks = Scale.unpacked(self.scales[signal, 3:]), xp.isnan(signals[:, signal])
            subject = xp.where(lacks, subject, scale.probability(scores))
            risk = xp.where(lacks, risk, scale.risk(scores))
        return subject, risk


class Normal(NamedTuple):
    """The scores of one side. `scenes` is how many independent ones it rests on."""

    mean: float
    spread: float
    scenes: float

    @classmethod
    def of_half(cls, scores: Floats, scenes: Ints, upper: bool, least_spread: float = 0) -> "Normal":
        """The one that fits the scores on one side of the median."""
        median = float(np.median(scores))
        deviations = np.maximum(scores - median if upper else median - scores, 0)
        spread = np.sqrt(2 * deviations @ deviations / (len(scores) - 1))
        return cls(median, max(spread, least_spread), len(np.unique(scenes)))

    def below(self, scores: Array) -> Array:
        """The probability that a new score of this side is lower, allowing for how few were seen."""
        widened = self.spread * (1 + 1 / self.scenes) ** 0.5
        return _student_below((scores - self.mean) / widened, max(self.scenes - 1, 2))


_STILL = Normal(np.log(0.03), 0.7, 3)
"""The motion of frames with nothing in them, for a session whose background examples are single frames."""


class Scale(NamedTuple):
    """Where the background and the subjects lie along one score.

    background, calm: the upper and the lower half of the background's scores, which are often skewed.
    guess: the subjects as the folder alone suggests, which the examples can overrule only slowly.
    prior: the log-odds of a subject in the folder.
    """

    background: Normal
    calm: Normal
    subjects: Normal
    guess: Normal
    prior: float

    @classmethod
    def learn(
        cls, background: Normal, calm: Normal, examples: Floats, scenes: Ints, folder: Floats
    ) -> "Scale":
        """From the scores of the subjects' examples, with their scenes, and of a sample of the folder.

        People label the glaring subjects first. At least half of all subjects score below the middle
        outlier, so no more examples count from above it than there are below it.
        """
        spreads = (np.concatenate([examples, folder]) - background.mean) / background.spread
        outliers = spreads[spreads > _OUTLYING]
        lowest, middle = np.quantile(outliers, [0.25, 0.5]) if len(outliers) else (0, np.inf)
        is_faint = spreads[: len(examples)] <= middle
        # If the outliers begin right where the background ends, more subjects are hidden within it.
        # A gap says less once there are examples, as the likeness lifts the subjects that resemble them.
        gap = max(lowest - _USUAL_OUTLIER, 0)
        distance = _FAINT + (gap if len(examples) else min(2 * gap, gap + _USUAL_OUTLIER - _FAINT))
        faint_scenes = len(np.unique(scenes[is_faint]))
        distance += _SPREADS_PER_SCENE * faint_scenes
        width = np.average([_WIDER, 1], weights=[1, faint_scenes])
        subjects = guess = Normal(
            background.mean + distance * background.spread, width * background.spread, background.scenes
        )
        if len(fair := np.argsort(examples)[: 2 * is_faint.sum()]) >= LEAST_EXAMPLES:
            subjects = _steadied(Normal.of_half(examples[fair], scenes[fair], upper=False), background)
        return cls(background, calm, subjects, guess, _prior(_log_odds(folder, background, subjects)))

    @classmethod
    def unpacked(cls, numbers: Floats) -> "Scale":
        return cls._make([*map(Normal._make, numbers[:-1].reshape(-1, 3).tolist()), float(numbers[-1])])

    def probability(self, scores: Array) -> Array:
        """The probability of a subject. Real scores have long tails, so the extremes are flattened."""
        log_odds = _log_odds(scores, self.background, self.subjects) + self.prior
        return cautious_logistic(log_odds, _STRAIGHT_LOG_ODDS)

    def risk(self, scores: Array) -> Array:
        """The share of subjects that would be missed if every image up to each score were passed.

        A subject's picture has a background too, and it scores low only if both do. Without that, the wide
        curve of a few subjects would reach below all the background, and nothing would pass.
        """
        xp, is_calm = namespace(scores), scores < self.background.mean
        quieter = xp.where(is_calm, self.calm.below(scores), self.background.below(scores))
        risk = _CAUTION * quieter * xp.maximum(self.subjects.below(scores), self.guess.below(scores))
        # Where the sides are far apart, nothing is gained by passing what no background resembles.
        return xp.where(quieter > _ALL_BACKGROUND, 1.0, xp.clip(risk, None, 1.0))


def _signals(peaks: Array, likeness: Array, events: Array) -> Array:
    """(images, 3). A still subject is in every frame of its event, so those frames pool their signals."""
    xp = namespace(peaks)
    signals = xp.concat([xp.log(peaks + _NOISE), likeness[:, None]], axis=1)
    is_still = xp.isnan(peaks[:, _MOTION]) & ~xp.isnan(peaks[:, _DISTANCE])
    shared = pooled(_zero_for_nan(signals), events, as_float32(is_still))
    return xp.where(is_still[:, None] & ~xp.isnan(signals), shared, signals)


def _zero_for_nan(values: Array) -> Array:
    return namespace(values).where(namespace(values).isnan(values), 0.0, values)


def _student_below(t: Array, freedom: float) -> Array:
    """The distribution function of Student's t. ONNX has none, so it is interpolated in a table."""
    xp = namespace(t)
    table, place = xp.asarray(_student_table(freedom)), (t / (1 + xp.abs(t)) + 1) * (_TABLE_STEPS / 2)
    row = xp.clip(xp.floor(place), 0.0, _TABLE_STEPS - 1.0)
    lower, upper = (gather(table, xp.astype(row, xp.int64) + step) for step in (0, 1))
    return lower + (place - row) * (upper - lower)


@cache
def _student_table(freedom: float) -> Floats:
    """Its rows are evenly spaced in t / (1 + |t|), which runs from −1 to 1."""
    # Importing scipy would slow the opening of every session.
    from scipy.special import stdtr

    squeezed = np.linspace(-1, 1, _TABLE_STEPS + 1)[1:-1]
    return np.hstack([0, stdtr(freedom, squeezed / (1 - np.abs(squeezed))), 1]).astype(np.float32)


def _bounded(rows: Mask) -> Mask:
    return rows & (rows.cumsum() <= _MOST_EXAMPLES)


def _fit_likeness(directions: Floats, sides: list[Mask], scenes: Ints) -> tuple[Floats, Floats]:
    """The head, and each row's likeness. Both are NaN while a side has too few examples."""
    inputs = np.column_stack([directions, np.full(len(directions), _INTERCEPT_INPUT, np.float32)])
    taught = np.flatnonzero(sides[0] | sides[1])
    if min(side.sum() for side in sides) < LEAST_EXAMPLES:
        return np.full(inputs.shape[1], np.nan), np.full(len(inputs), np.nan)
    ridge = Ridge(inputs[taught], np.column_stack(sides)[taught])
    head = ridge.heads @ [-1, 1]
    likeness = inputs @ head
    groups = np.unique(scenes, return_inverse=True)[1]
    for side in sides:
        if not np.ptp(groups[side]):
            groups[side] = -1 - np.arange(side.sum())
    likeness[taught] = ridge.without(np.arange(len(taught)), groups[taught]) @ [-1, 1]
    return head, likeness


def _fit_scale(signal: int, signals: Floats, sides: list[Mask], folder: Mask, scenes: Ints) -> Floats:
    """The row of `BlankFilter.scales` for the images whose first signal this is."""
    has, first = np.isfinite(signals[:, signal]), np.isfinite(signals).argmax(axis=1) == signal
    background, subjects = (side & has for side in sides)
    enough = [side.sum() >= LEAST_EXAMPLES for side in (background, subjects)]
    if not (enough[0] or (signal == _MOTION and has.any())):
        return np.full(_SCALE_NUMBERS, np.nan)
    weights = np.eye(3)[signal]
    # Crops that another signal found are no guide to how well the likeness works for these.
    if all(enough) and first[background | subjects].mean() > 0.5:
        for used in {signal, _LIKENESS}:
            weights[used] = _weight(
                signals[background, used], signals[subjects, used], _PRIOR_SEPARATION[used]
            )
        if signal != _LIKENESS:
            peak, likeness = signals[has][:, [signal, _LIKENESS]].std(axis=0) + _LEAST_SPREAD
            weights[_LIKENESS] = min(weights[_LIKENESS], _MOST_LIKENESS * weights[signal] * peak / likeness)
    scores = np.nan_to_num(signals) @ weights
    upper = lower = _STILL
    if enough[0]:
        upper, lower = (
            Normal.of_half(scores[background], scenes[background], side, _LEAST_SPREAD * weights[signal])
            for side in (True, False)
        )
    scale = Scale.learn(upper, lower, scores[subjects], scenes[subjects], scores[folder & has & first])
    return np.append(weights, np.hstack(scale))


def _weight(background: Floats, subjects: Floats, prior: float) -> float:
    """A signal counts as far as it separates the examples."""
    deviations = np.concatenate([background - background.mean(), subjects - subjects.mean()])
    spread = max(deviations.std(), _LEAST_SPREAD)
    return float((max((subjects.mean() - background.mean()) / spread, 0) + prior) / spread)


def _steadied(subjects: Normal, background: Normal) -> Normal:
    """A few examples say little of a spread, so it is shrunk towards the background's."""
    scenes = subjects.scenes + _PRIOR_SCENES
    squares = subjects.scenes * subjects.spread**2 + _PRIOR_SCENES * (_WIDER * background.spread) ** 2
    return Normal(subjects.mean, np.sqrt(squares / scenes), min(scenes, _MOST_SCENES))


def _log_odds(scores: Array, background: Normal, subjects: Normal) -> Array:
    """The log-odds of a subject if both sides were as common. A shared spread keeps them rising."""
    variance = (background.spread**2 + subjects.spread**2) / 2
    slope = max(subjects.mean - background.mean, 0.1 * variance**0.5) / variance
    return slope * (scores - (background.mean + subjects.mean) / 2)


def _prior(log_odds: Floats) -> float:
    """The log-odds of a subject in a folder whose images have these log-odds (Saerens et al., 2002)."""
    prior = 0.0
    for _ in range(_PRIOR_ROUNDS):
        share = np.clip((logistic(log_odds + prior).sum() + 5) / (len(log_odds) + 10), _RAREST, 1 - _RAREST)
        prior = np.log(share / (1 - share))
    return float(prior)
