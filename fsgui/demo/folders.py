"""Where a sample lies, and how its files are named."""

from pathlib import Path
from typing import NamedTuple


class DemoFolders(NamedTuple):
    """`support` has one subfolder of examples per class. `images` also holds kinds that have no examples."""

    support: Path
    images: Path


def kind_of(path: Path) -> str:
    """What one of a sample's pictures was drawn as."""
    return path.stem.partition("-")[2]
