"""What a session stores about an item: its label and, if it is a box, what kind of box."""

from enum import StrEnum
from typing import NamedTuple

from fsosr.labels import Rank
from fsosr.results import Origin


class Label(NamedTuple):
    """Without a class id it says that the item fits no class."""

    rank: Rank
    class_id: int | None = None
    vouched: bool | None = None
    """The user has said that it is right, so it is not doubted."""
    source: str | None = None
    """The name of the table or session that it came from, or None for the user's own."""
    next_class: int | None = None
    """A rejection says nothing of the classes from this id on, because they were added after it."""

    @property
    def claim(self) -> tuple[Rank, int | None]:
        """The rank and the class, which are all that `fsosr.labels.compare` looks at."""
        return self.rank, self.class_id


class Role(StrEnum):
    """What a box is to its picture."""

    OBJECT = "object"
    MAIN = "main"
    """An object that took over its picture's label, and so speaks for the picture."""
    SUBJECT = "subject"
    """The picture's only box, which says where to look. The picture stays the item that is labelled."""
    REMOVED = "removed"
    """It is remembered so that no import brings it back."""


class Box(NamedTuple):
    origin: Origin
    role: Role = Role.OBJECT
    score: float | None = None
    """The confidence of the detector that found it."""
    imported_as: str | None = None
    """The label that a box file last gave it. The same label from a file is not taken a second time."""

    @property
    def is_object(self) -> bool:
        return self.role in (Role.OBJECT, Role.MAIN)
