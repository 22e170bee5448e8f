"""What a session says about one image, or one object in an image."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import TypeGuard

from fsosr.labels import Answer, Fields, Rank
from fsosr.labels import Status as Status

Edges = tuple[float, float, float, float]
"""A box's left, top, right and bottom."""

FROM_NAME = "from the name alone"
"""The note on a label whose class has no example."""

FITS_A_NEWER_CLASS = "rejected before its best class was added"
NO_OBJECTS_FOUND = "no objects were found"


class Origin(StrEnum):
    """Where a box came from."""

    FOUND = "found"
    IMPORTED = "imported"
    DRAWN = "drawn"


ANSWERS = Status.CONFIRMED, Status.REJECTED
"""What the user said of an image on seeing it, which nothing automatic replaces."""


_USUAL_RANKS = {
    Status.CONFIRMED: Rank.ANSWERED,
    Status.REJECTED: Rank.ANSWERED,
    Status.ACCEPTED: Rank.ACCEPTED,
}


class ObjectPath(type(Path())):  # type: ignore[misc]
    """The path of an object's image. Given back to the session, it stands for that object alone."""

    object_id: int | None = None

    def __eq__(self, other: object) -> bool:
        """It equals its image's plain path, but not the path of another object in that image."""
        is_another = is_object(self) and is_object(other) and self.object_id != other.object_id
        return not is_another and super().__eq__(other)

    def __hash__(self) -> int:
        return super().__hash__()

    def __reduce__(self) -> tuple[object, ...]:
        """So that a copy stands for the same object."""
        return item_path, (Path(self), self.object_id)

    def resolve(self, strict: bool = False) -> Path:
        return item_path(Path(self).resolve(strict), self.object_id)


def is_object(path: object) -> TypeGuard[ObjectPath]:
    return isinstance(path, ObjectPath) and path.object_id is not None


def item_path(path: Path, object_id: int | None) -> Path:
    """An image's own path, or the one that stands for an object in it."""
    if object_id is None:
        return path
    marked = ObjectPath(path)
    marked.object_id = object_id
    return marked


# Not frozen, because that makes building a million of them three times as slow.
@dataclass(slots=True, unsafe_hash=True)
class Result:
    """One row of the CSV. Text that the CSV leaves empty is "" here, and a number or date is None."""

    root: Path
    relative: str
    """The path below `root`, with forward slashes."""
    status: Status
    label: str = ""
    best_class: str = ""
    confidence: float | None = None
    unknown_score: float | None = None
    note: str = ""
    taken: datetime | None = None
    """On the camera's clock, corrected by its station's clock offset."""
    missing: bool = False
    """The image has a label, but its file is gone or now holds another picture."""
    digest: str = ""
    """A hash of the file's bytes when the session read them."""
    subject_score: float | None = None
    """The chance that the image shows more than the background class; for an object, its detector's."""
    box: Edges | None = None
    """The subject's or the object's left, top, right and bottom, as fractions of the upright image."""
    camera: str = ""
    event: str = ""
    is_background: bool = False
    """The label is the background class."""
    scanned: bool = True
    """False for an example that lies outside every scanned folder."""
    object_id: int | None = None
    """The id by which an object is labelled; None for a whole image."""
    image_size: tuple[int, int] = (0, 0)
    """The width and height of the upright image."""
    rank: Rank = Rank.SUGGESTED
    """How far the label can be trusted: an `accepted` one may be a guess, and a `rejected` one unseen."""
    origin: Origin | None = None
    """Where the box came from."""
    is_main: bool = False
    """The object took over its image's label, and so speaks for the image."""
    finished: bool = False
    """A person or a box file has said that all of the image's objects have boxes."""
    fields: Fields = field(default_factory=dict, hash=False)
    """What the item carries besides its label, such as a count or a note."""
    station: str = ""
    deployment: int = -1
    """Its place among the session's deployments; -1 outside the scanned folders."""
    has_doubtful_time: bool = False
    """`taken` is implausible, or outside the deployment."""
    seconds: float = 0
    """How long a clip lasts; 0 for a still."""
    searched: bool = False
    """The image is not finished, and the detector has proposed the objects that it found there."""
    ranges: tuple[tuple[float, float], ...] = ()
    """The values that are black and white in an image above eight bits, or in each of its channels."""

    def __post_init__(self) -> None:
        if self.rank is Rank.SUGGESTED and self.status in _USUAL_RANKS:
            self.rank = _USUAL_RANKS[self.status]

    @property
    def answer(self) -> Answer | None:
        """The stored label, or None if there is only the recogniser's verdict."""
        return None if self.rank is Rank.SUGGESTED else Answer(self.rank, self.label)

    @property
    def is_object(self) -> bool:
        return self.object_id is not None

    @property
    def event_key(self) -> object:
        """Equal for the frames of one event. A picture that is in none is an event of its own."""
        return self.event or (self.root, self.relative)

    @property
    def path(self) -> Path:
        return item_path(self.root / self.relative, self.object_id)
