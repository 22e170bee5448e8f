"""The last step of scoring: which class an image is suggested as, or that it is flagged as unknown."""

from typing import NamedTuple

from fsosr.array_api import Array, namespace


class Rule(NamedTuple):
    """The user's settings, which apply to a frozen recogniser too.

    threshold: an image with a higher unknown score is flagged.
    missed_share: the most that may pass as the background class, as a share of the images with a subject.
    closed_set: every class has examples, so nothing is flagged.
    """

    threshold: float
    missed_share: float
    closed_set: bool = False


def decide(
    rule: Rule, background: int | None, best: Array, named: Array, unknown: Array, risk: Array
) -> tuple[Array, Array]:
    """Each image's class, and whether it is flagged. The arrays are as in `Scores`.

    The background class goes to the images that are safely that, and to no others. One that looks like the
    background but is too risky to pass is flagged, or in a closed set gets its likeliest other class.
    """
    xp, is_flagged = namespace(best), unknown > rule.threshold
    if background is not None:
        is_passed, is_doubted = risk <= rule.missed_share, (risk > rule.missed_share) & (best == background)
        best = xp.where(is_passed, background, xp.where(is_doubted & rule.closed_set, named, best))
        is_flagged = (is_flagged | is_doubted) & ~is_passed
    return best, is_flagged & (not rule.closed_set)
