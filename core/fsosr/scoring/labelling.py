"""The last step of scoring: which class an image is suggested as, or that it is flagged as unknown."""

from typing import NamedTuple

from fsosr.array_api import Array, namespace


class Rule(NamedTuple):
    """The user's settings, which apply to a frozen recogniser too.

    threshold: an image with a higher unknown score is flagged.
    missed_share: the most that may pass as the background class, as a share of the images with a subject.
    closed_set: every class has examples, so nothing is flagged.
    flagged_share: if it is given, the line is drawn so that this share of the background does not pass,
    and `missed_share` plays no part.
    """

    threshold: float
    missed_share: float
    closed_set: bool = False
    flagged_share: float | None = None

    def passes(self, missed: Array, false_alarms: Array) -> Array:
        """Which images are safely the background. The arrays are as in `Scores`."""
        if self.flagged_share is None:
            return missed <= self.missed_share
        return false_alarms > self.flagged_share


def decide(
    rule: Rule,
    background: int | None,
    best: Array,
    named: Array,
    unknown: Array,
    missed: Array,
    false_alarms: Array,
) -> tuple[Array, Array]:
    """Each image's class, and whether it is flagged. The arrays are as in `Scores`.

    The background class goes to the images that are safely that, and to no others. One that looks like the
    background but does not pass is flagged, or in a closed set gets its likeliest other class.
    """
    xp, is_flagged = namespace(best), unknown > rule.threshold
    if background is not None:
        is_passed = rule.passes(missed, false_alarms)
        is_doubted = ~is_passed & ~xp.isnan(missed) & (best == background)
        best = xp.where(is_passed, background, xp.where(is_doubted & rule.closed_set, named, best))
        is_flagged = (is_flagged | is_doubted) & ~is_passed
    return best, is_flagged & (not rule.closed_set)
