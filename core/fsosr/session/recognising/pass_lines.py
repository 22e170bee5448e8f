"""The line between the background class and the rest, as the user reads it and moves it."""

import numpy as np

from fsosr.arrays import Mask
from fsosr.jobs import JobKind
from fsosr.scoring.blank_filter import Support
from fsosr.scoring.labelling import Rule
from fsosr.scoring.scorer import Scorer
from fsosr.session.recognising.state import Filtering
from fsosr.session.snapshot import PassLine
from fsosr.wording import counted

_LEAST_BATCH = 20
_SHARES = [share / 1000 for share in (0, 2, 5, *range(10, 160, 10), 175, 200, 225, *range(250, 501, 50))]


def describe_line(rule: Rule, recogniser: Scorer | None, job: JobKind, is_flagged: Mask) -> str:
    """`is_flagged` has a row for each image without a label."""
    if recogniser is None or not (recogniser.support.background_scenes or recogniser.support.tells_missed):
        return ""
    support, subjects = recogniser.support, f"{job.subject_word}s"
    if rule.flagged_share is None:
        aim = f"About {100 * rule.missed_share:g}% of the {subjects} are expected to pass."
        return aim if support.tells_missed else f"{aim} That is a guess, as too few of them are confirmed."
    flagged = f"About 1 {job.background_word} in {1 / _really_flagged(rule.flagged_share, support):.0f}"
    promise = f"{flagged} is flagged."
    # The promise holds only if the batch's background is like the examples.
    if len(is_flagged) >= _LEAST_BATCH and is_flagged.mean() > max(0.5, 2 * rule.flagged_share):
        promise = (
            f"{flagged} should be flagged, but most of this batch is. Unless it is mostly {subjects}, "
            f"the examples vary too little; add half as many again from the flagged {job.background_word}s."
        )
    if support.tells_missed:
        return promise
    if not support.subject_scenes:
        return f"{promise} Without confirmed {subjects}, nobody can tell how many of them pass."
    known = counted(support.subject_scenes, f"confirmed {job.subject_word}")
    return f"{promise} With {known}, there are too few to tell how many of them pass."


def possible_lines(rule: Rule, support: Support, filtering: Filtering, is_open: Mask) -> list[PassLine]:
    """From the strictest on, with the present one. `is_open` marks the rows that have no label."""
    if support.tells_missed:
        rules = [Rule(0, share) for share in sorted({*_SHARES, rule.missed_share})]
    else:
        shares = {_really_flagged(share, support) for share in (*_SHARES, rule.flagged_share or 0)}
        rules = [Rule(0, 0, flagged_share=share) for share in sorted(shares, reverse=True)]
    lines = []
    for each in rules:
        passes = each.passes(filtering.missed, filtering.false_alarms)
        highest, count = float(filtering.subject[passes].max(initial=0)), int((passes & is_open).sum())
        flagged = each.flagged_share or float(np.nan_to_num(filtering.false_alarms[passes]).min(initial=1))
        missed = each.missed_share if support.tells_missed else None
        lines.append(PassLine(highest, count, _really_flagged(flagged, support), missed))
    return lines


def _really_flagged(share: float, support: Support) -> float:
    """One background image in n + 1 scores above all of n examples, and is always flagged."""
    return max(share, 1 / (support.background_scenes + 1))
