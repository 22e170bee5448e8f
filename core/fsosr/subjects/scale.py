"""Where the background and the subjects lie along one score, and so what it risks to pass an image."""

from typing import NamedTuple

import numpy as np

from fsosr.arrays import Floats, Ints, cautious_logistic, logistic

LEAST_EXAMPLES = 3
_FAINT, _OUTLYING, _USUAL_OUTLIER = 2.2, 3, 4
"""In spreads above the background's mean."""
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
_ROUNDS = 30
_RAREST = 0.1


class Normal(NamedTuple):
    """One side's scores. `scenes` is how many independent ones it rests on."""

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

    def below(self, scores: Floats) -> Floats:
        """The chance that a new score of this side is lower, allowing for how few were seen."""
        # Importing scipy would slow the opening of every session.
        from scipy.special import stdtr

        widened = self.spread * np.sqrt(1 + 1 / self.scenes)
        return stdtr(max(self.scenes - 1, 2), (scores - self.mean) / widened)


class Scale(NamedTuple):
    """background, calm: the upper and the lower half of the background's scores, which are often skewed.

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
        return cls._make([*map(Normal._make, numbers[:-1].reshape(-1, 3)), numbers[-1]])

    def packed(self) -> Floats:
        return np.hstack(self)

    def chance(self, scores: Floats) -> Floats:
        """Of a subject. Real scores have longer tails than normal curves, so the extremes are flattened."""
        log_odds = _log_odds(scores, self.background, self.subjects) + self.prior
        return cautious_logistic(log_odds, _STRAIGHT_LOG_ODDS)

    def risk(self, scores: Floats) -> Floats:
        """The share of subjects that would be missed if every image up to each score were passed.

        A subject's picture has a background too, and it scores low only if both do. Without that, the wide
        curve of a few subjects would reach below all the background, and nothing would pass.
        """
        is_calm = scores < self.background.mean
        quieter = np.where(is_calm, self.calm.below(scores), self.background.below(scores))
        risk = _CAUTION * quieter * np.maximum(self.subjects.below(scores), self.guess.below(scores))
        # Where the sides are far apart, nothing is gained by passing what no background resembles.
        return np.where(quieter > _ALL_BACKGROUND, 1, np.minimum(risk, 1))


def _steadied(subjects: Normal, background: Normal) -> Normal:
    """A few examples say little of a spread, so the background's has a say in it."""
    scenes = subjects.scenes + _PRIOR_SCENES
    squares = subjects.scenes * subjects.spread**2 + _PRIOR_SCENES * (_WIDER * background.spread) ** 2
    return Normal(subjects.mean, np.sqrt(squares / scenes), min(scenes, _MOST_SCENES))


def _log_odds(scores: Floats, background: Normal, subjects: Normal) -> Floats:
    """Of a subject, were both sides as common. A shared spread keeps it rising with the score."""
    variance = (background.spread**2 + subjects.spread**2) / 2
    slope = max(subjects.mean - background.mean, 0.1 * np.sqrt(variance)) / variance
    return slope * (scores - (background.mean + subjects.mean) / 2)


def _prior(log_odds: Floats) -> float:
    """The log-odds of a subject in a folder whose images have these (Saerens et al., 2002)."""
    prior = 0.0
    for _ in range(_ROUNDS):
        share = np.clip((logistic(log_odds + prior).sum() + 5) / (len(log_odds) + 10), _RAREST, 1 - _RAREST)
        prior = np.log(share / (1 - share))
    return float(prior)
