"""The ranks of labels, and the rule that says which label may replace which.

1. A lower rank never replaces or hides a higher one.
2. A person's answer changes only by an action on that very item, or by an overwrite that the user asked for.
3. No label lies hidden under another.

`compare` holds the first two. `fsosr.session.editing` carries the rule out in a session.
"""

from collections.abc import Mapping
from enum import Enum, IntEnum, StrEnum, auto
from typing import NamedTuple


class Status(StrEnum):
    """Who labelled an image, or why it has no label."""

    CONFIRMED = "confirmed"
    """Labelled by the user. Nothing automatic changes it."""
    ACCEPTED = "accepted"
    """Taken unseen: in bulk, from its event or from another program. Exported, but never learnt from."""
    SUGGESTED = "suggested"
    """Labelled by the recogniser."""
    UNKNOWN = "unknown"
    """Fits no class, in the recogniser's view."""
    REJECTED = "rejected"
    """Fits no class, in the user's view."""
    UNREADABLE = "unreadable"


class Rank(IntEnum):
    """How far a label can be trusted. The first rank is the highest, and the only one that is learnt from."""

    ANSWERED = 1
    """Confirmed or rejected by a person who saw this very item."""
    ACCEPTED = 2
    """Taken unseen, or handed on from another frame of the event."""
    GUESSED = 3
    """Another program's guess."""
    SUGGESTED = 4
    """The recogniser's own verdict, which is never stored."""


class Answer(NamedTuple):
    """A label with its class's name. An empty name says that the item fits no class."""

    rank: Rank
    label: str

    @property
    def status(self) -> Status:
        return status_of(self.rank, bool(self.label))

    def __str__(self) -> str:
        return f"{self.status} as {self.label!r}" if self.label else self.status.value


def status_of(rank: Rank, has_class: bool) -> Status:
    """What the user is shown for a label that is stored."""
    if not has_class:
        return Status.REJECTED
    return Status.CONFIRMED if rank == Rank.ANSWERED else Status.ACCEPTED


class Outcome(Enum):
    """What becomes of a label that an item is offered, by an import or by its event."""

    TAKEN = auto()
    ALREADY_THERE = auto()
    OUTRANKED = auto()
    """The item has another label of a higher rank, which stays."""
    DISAGREES = auto()
    """Two people's answers differ. The present one stays unless the user asks for an overwrite."""


def compare(present: tuple[Rank, object] | None, offered: tuple[Rank, object]) -> Outcome:
    """Each is a rank and a class, which both give by name or both by id."""
    if present is None or offered[0] < present[0]:
        return Outcome.TAKEN
    if offered[1] == present[1]:
        return Outcome.ALREADY_THERE
    if offered[0] > present[0]:
        return Outcome.OUTRANKED
    return Outcome.DISAGREES if present[0] == Rank.ANSWERED else Outcome.TAKEN


FieldValue = str | int | float
Fields = Mapping[str, FieldValue]
"""What an item carries besides its label, such as a count or a note, by name."""
