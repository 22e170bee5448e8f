"""The places that the line between the background class and the rest can take, as the window words them."""

import numpy as np

from fsosr.jobs import JOBS
from fsosr.results import Status
from fsosr.session.snapshot import PassLine, Snapshot


def present_line(lines: list[PassLine], snapshot: Snapshot) -> int:
    """Which of these lines is in use."""
    if snapshot.flagged_share is not None:
        return int(np.argmin([abs(line.flagged - snapshot.flagged_share) for line in lines]))
    return int(np.argmin([abs((line.missed or 0) - snapshot.missed_share) for line in lines]))


def unlabelled(snapshot: Snapshot) -> int:
    return int(snapshot.has(Status.SUGGESTED, Status.UNKNOWN).sum())


def costs(line: PassLine, snapshot: Snapshot) -> tuple[str, str]:
    """What lies on each side of a line: first what passes, then what is flagged."""
    job, flagged = JOBS[snapshot.job], unlabelled(snapshot) - line.passed
    missed = "an unknown share" if line.missed is None else f"about {100 * line.missed:g}%"
    return (
        f"{line.passed:,} pass, with {missed} of the {job.subject_word}s",
        f"{flagged:,} to check; flags about {line.flagged:.0%} of {job.background_word}s",
    )
