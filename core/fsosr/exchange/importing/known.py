"""What an import needs to know of the session."""

from collections.abc import Iterable
from dataclasses import dataclass

from fsosr.results import Status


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
    status: list[Status | None]
    """Confirmed, accepted, rejected, or None."""
    label: list[str]
    classes: list[str]

    def path(self, index: int) -> str:
        return f"{self.root[index].rstrip('/')}/{self.relative[index]}"
