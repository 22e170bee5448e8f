"""What an import needs to know of the session."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from fsosr.labels import Answer, Fields, Rank


def box_suffix(box: Iterable[float]) -> str:
    """What follows its image's path and hash to name an object."""
    return " box " + " ".join(f"{edge:.4f}" for edge in box)


@dataclass(frozen=True)
class KnownImages:
    """The images that are on disk, as a list per field, which is quick to send to another process."""

    ids: list[int]
    root: list[str]
    relative: list[str]
    """Below `root`. Both have forward slashes."""
    size: list[int]
    digest: list[str]
    """The hash of the file's bytes. An object or an unreadable file has none."""
    picture_hash: list[str]
    """The hash of its picture, which copies share, as they share a label. An unreadable file has none."""
    rank: list[Rank | None]
    """Of the stored label, if there is one."""
    label: list[str]
    classes: list[str]
    fields: dict[int, Fields] = field(default_factory=dict)
    """By item id, for those that have any."""

    def answer(self, index: int) -> Answer | None:
        return (rank := self.rank[index]) and Answer(rank, self.label[index])

    def path(self, index: int) -> str:
        return f"{self.root[index].rstrip('/')}/{self.relative[index]}"
