"""A session's job, and the background class that follows from it."""

from typing import TYPE_CHECKING, NamedTuple

from fsosr.jobs import AUTO, IMAGES, JOBS, JobKind, JobState
from fsosr.session.snapshot import NO_CLASS

if TYPE_CHECKING:
    from fsosr.session.storage.decisions import Decisions


class SavedGuess(NamedTuple):
    """A guess at the job, as the session file keeps it.

    grounds: a fingerprint of what it was made from. pictures: how many there were then.
    stays: the user has given enough answers, so new pictures no longer change it.
    """

    job: str
    reason: str
    grounds: str
    pictures: int
    stays: bool


def saved_guess(decisions: "Decisions") -> SavedGuess | None:
    saved = decisions.setting("guessed_job")
    return SavedGuess(**saved) if saved else None


def save_guess(decisions: "Decisions", guess: SavedGuess) -> None:
    if guess != saved_guess(decisions):
        decisions.remember("guessed_job", guess._asdict())


def job_of(decisions: "Decisions") -> JobKind:
    """The job that the user said, or else the one that was guessed."""
    guess = saved_guess(decisions)
    return JOBS[decisions.setting("job", guess.job if guess else IMAGES.name)]


def job_state(decisions: "Decisions") -> JobState:
    name, choice, guess = job_of(decisions).name, decisions.setting("job", AUTO), saved_guess(decisions)
    if choice != AUTO:
        return JobState(name, choice, f"The job is “{name}”, as you chose.")
    if guess is None:
        return JobState(name, choice, "The job will be guessed from the pictures, once there are some.")
    return JobState(name, choice, f"The job seems to be “{name}”, because {guess.reason}.")


def background_of(decisions: "Decisions", job: JobKind) -> int | None:
    """The id of the background class: the one that the user chose, or else the first that the job names."""
    chosen, classes = decisions.setting("background"), decisions.classes
    if chosen == NO_CLASS or chosen in classes:
        return None if chosen == NO_CLASS else int(chosen)
    return next((id_ for id_, info in classes.items() if info.name.casefold() in job.background_names), None)


def would_be_background(decisions: "Decisions", job: JobKind, name: str) -> bool:
    """Whether the class of this name is the background class, or would be once it was added."""
    if (background := background_of(decisions, job)) is not None:
        return decisions.classes[background].name.casefold() == name.casefold()
    return decisions.setting("background") != NO_CLASS and name.casefold() in job.background_names
