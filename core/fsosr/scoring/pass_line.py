"""What it costs to draw the line between the background and the subjects at each score.

Scores are in standard deviations of the background's own. Each cost is a table with a row for each of
`SCORES`, so that a graph can look it up.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from fsosr.array_api import Array, as_float32, gather, namespace, softmax
from fsosr.arrays import Floats, Ints, Mask, cautious_logistic

_FIRST, _LAST, _ROWS = -3.0, 5.0, 400
SCORES = np.sinh(np.linspace(_FIRST, _LAST, _ROWS))
"""They lie closest where most of the background does."""
NOTHING_PASSES = np.tile([np.nan, 1, 0], (_ROWS, 1))
"""The table of a filter that cannot tell the probability of a subject, and so takes no risk."""

_USUAL_SLOPE, _SLOPE_DOUBT = 2, 0.5
"""The prior of the slope is log-normal. A slope is about how many deviations lie between the two sides."""
_SLOPE_STEPS = np.linspace(-2.5, 2.5, 9)
_MIDPOINTS = 48
_OUTLYING = 3
_STRAIGHT_LOG_ODDS = 2
"""Real scores have longer tails than a logistic curve, so log-odds beyond this are flattened."""


class Sample(NamedTuple):
    """The rows that a filter learns from. Those of neither side are unlabelled.

    is_chosen: the image was labelled in review, where its score may have been the reason to look at it.
    stands_for: how many of the session's images each row stands for.
    twins: pairs of rows that seem to show the same part, though nothing says that they are one scene.
    """

    is_background: Mask
    is_subject: Mask
    is_chosen: Mask
    scenes: Ints
    stands_for: Floats
    twins: Collection[tuple[int, int]] = ()

    def shares(self, rows: Mask) -> Floats:
        """A weight for each of these rows, such that every scene counts once."""
        _, scene, sizes = np.unique(self.scenes[rows], return_inverse=True, return_counts=True)
        return 1 / sizes[scene]

    def count(self, rows: Mask) -> int:
        return len(np.unique(self.scenes[rows]))


def look_up(table: Floats, scores: Array) -> Array:
    """(scores, columns), interpolated between the rows of a table that has one for each of `SCORES`."""
    xp = namespace(scores)
    place = xp.clip((xp.asinh(scores) - _FIRST) * ((_ROWS - 1) / (_LAST - _FIRST)), 0.0, _ROWS - 1.001)
    values, row = xp.asarray(as_float32(table)), xp.floor(place)
    lower, upper = (gather(values, xp.astype(row, xp.int64) + step) for step in (0, 1))
    return lower + (place - row)[:, None] * (upper - lower)


def false_alarms(scores: Floats, sample: Sample) -> Floats:
    """The share of the background that scores higher, which is a conformal p-value.

    A new background image is as likely to fall into any gap between the n examples, so k in n + 1 score
    above the k-th highest. That holds only for examples that were not chosen by their scores.
    """
    rows = sample.is_background & ~sample.is_chosen
    order = np.argsort(-scores[rows])
    shares = sample.shares(rows)[order]
    ranks = shares.cumsum() + (1 - shares) / 2
    return np.interp(-SCORES, -scores[rows][order], ranks / (shares.sum() + 1), left=0, right=1)


def subjects_and_misses(scores: Floats, sample: Sample) -> tuple[Floats, Floats]:
    """The probability of a subject, and the share of all subjects that score no higher.

    The probability is a logistic curve of the score. Weighing all the images by a curve gives the scores
    of the subjects, and weighing them by its complement gives those of the background. An example is a
    random draw from its side. An answer in review tells only what lies at its own score, so confirming the
    glaring subjects first does not hide the faint ones. Both results are means over the curve's posterior.
    """
    row = np.searchsorted((SCORES[1:] + SCORES[:-1]) / 2, scores)
    images = np.bincount(row, sample.stands_for, _ROWS) / sample.stands_for.sum()
    # No background resembles an image above this, so the curve cannot turn much higher.
    outlying = max(scores[sample.is_background].max(), _OUTLYING)
    midpoints = np.sinh(np.linspace(np.arcsinh(scores.min()), np.arcsinh(2 * outlying), _MIDPOINTS))
    slopes = _USUAL_SLOPE * np.exp(_SLOPE_DOUBT * _SLOPE_STEPS)
    curves = cautious_logistic(slopes[:, None, None] * (SCORES - midpoints[:, None]), _STRAIGHT_LOG_ODDS)
    curves = curves.clip(1e-9, 1 - 1e-9)
    prevalence = curves @ images
    # Before any label, every prevalence is as likely as any other.
    posterior = np.log(np.abs(np.gradient(prevalence, axis=1)) + 1e-12) - _SLOPE_STEPS[:, None] ** 2 / 2
    for rows, at_score, overall in (
        (sample.is_subject, curves, prevalence),
        (sample.is_background, 1 - curves, 1 - prevalence),
    ):
        shares = sample.shares(rows)
        posterior += np.log(at_score) @ np.bincount(row[rows], shares, _ROWS)
        posterior -= np.log(overall) * shares[~sample.is_chosen[rows]].sum()
    weights, curves = softmax(posterior.ravel()), curves.reshape(-1, _ROWS)
    subject, missed = weights @ curves, np.cumsum((weights / prevalence.ravel()) @ curves * images)
    # Nothing is gained by passing an image that is probably a subject, or that no background resembles.
    is_out = (subject > 0.5) | (outlying < SCORES)
    return subject, np.where(is_out, 1, np.maximum(missed, 1e-9))
