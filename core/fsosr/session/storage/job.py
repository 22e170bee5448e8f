"""A session's job, and the background class that follows from it."""

from fsosr.jobs import JOBS, PARTS, JobKind
from fsosr.session.snapshot import NO_CLASS
from fsosr.session.storage.decisions import Decisions


def job_of(decisions: Decisions) -> JobKind:
    """The job that the user said, or else the one that was guessed."""
    return JOBS[decisions.setting("job") or decisions.setting("guessed_job", PARTS.name)]


def background_of(decisions: Decisions, job: JobKind) -> int | None:
    """The id of the background class: the one that the user chose, or else the first that the job names."""
    chosen, classes = decisions.setting("background"), decisions.classes
    if chosen == NO_CLASS or chosen in classes:
        return None if chosen == NO_CLASS else int(chosen)
    return next((id_ for id_, info in classes.items() if info.name.casefold() in job.background_names), None)


def would_be_background(decisions: Decisions, job: JobKind, name: str) -> bool:
    """Whether the class of this name is the background class, or would be once it was added."""
    if (background := background_of(decisions, job)) is not None:
        return decisions.classes[background].name.casefold() == name.casefold()
    return decisions.setting("background") != NO_CLASS and name.casefold() in job.background_names
