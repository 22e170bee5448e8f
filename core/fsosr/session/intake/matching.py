"""Which catalogue row a file that was just read belongs to, so that a label follows its picture."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, count, islice, takewhile
from pathlib import Path

import numpy as np

from fsosr.features.reading import Reading
from fsosr.images.find import file_stamp
from fsosr.session.snapshot import FolderInfo
from fsosr.session.storage.catalogue import Catalogue, Image, prefix

_MOST_COPIES = 200
"""How many copies of one picture are compared by path; a stuck camera writes thousands."""


def has_changed(image: Image, place: str) -> bool:
    """Whether the file at the place is gone, or is no longer the one that the row describes."""
    return file_stamp(place) != (image.size, image.mtime_ns)


class Matcher:
    """Matches files by place first, then by content among the missing rows and other `candidates`."""

    def __init__(self, catalogue: Catalogue, candidates: Iterable[Image]) -> None:
        self._catalogue = catalogue
        self._by_content: dict[str, dict[int, None]] = defaultdict(dict)
        self._by_name: dict[str, list[int]] = defaultdict(list)
        missing = (catalogue.images[id_] for id_ in np.flatnonzero(catalogue.missing).tolist())
        for image in chain(candidates, missing):
            if image.digest:
                self._by_content[image.digest][image.id] = self._by_content[image.picture][image.id] = None
            self._by_name[image.relative].append(image.id)

    def expects(self, relative: str) -> bool:
        """Whether a candidate had that path. Read such files first, or a copy could take their label."""
        return relative in self._by_name

    def rows(self, readings: Iterable[Reading], folder: FolderInfo) -> list[Image]:
        """The rows to save for a batch of files. `folder` takes those that no scanned folder holds."""
        catalogue = self._catalogue
        rows: dict[int, Image] = {}
        new_ids = count(len(catalogue))
        for reading in readings:
            place = reading.path.as_posix()
            home = catalogue.home(place) or folder
            relative = place.removeprefix(prefix(home.path))
            owner = catalogue.images[catalogue.at[place]] if place in catalogue.at else None
            if owner and (owner.id in rows or not _shows(reading, owner)):
                rows.setdefault(owner.id, owner._replace(missing=True))
                owner = None
            owner = owner or self.former_row(reading, relative)
            id_ = owner.id if owner else next(new_ids)
            if owner:
                self.claim(owner)
            rows[id_] = described(id_, home, relative, reading)
        return list(rows.values())

    def former_row(self, reading: Reading, relative: str) -> Image | None:
        """The row of the same picture whose own file is gone; of several, the one with the likest path."""
        catalogue = self._catalogue
        same = [self._by_content.get(content, {}) for content in (reading.digest, reading.picture)]
        namesakes = [id_ for id_ in self._by_name.get(relative, []) if any(id_ in ids for ids in same)]
        for ids in (namesakes, *same):
            images = (catalogue.images[id_] for id_ in islice(ids, _MOST_COPIES))
            lost = [image for image in images if image.missing or has_changed(image, catalogue.place(image))]
            if lost:
                return max(lost, key=lambda image: _shared_tail(catalogue.place(image), reading.path))
        return None

    def claim(self, image: Image) -> None:
        """Stop offering a row, now that its file is found."""
        for content in (image.digest, image.picture):
            self._by_content.get(content, {}).pop(image.id, None)


def described(id_: int, folder: FolderInfo, relative: str, reading: Reading) -> Image:
    _, size, mtime_ns, digest, picture, width, height, taken, error = reading
    return Image(
        id_, folder.id, relative, size, mtime_ns, digest, picture, width, height, taken, error, False
    )


def _shows(reading: Reading, image: Image) -> bool:
    return reading.digest == image.digest or reading.picture == image.picture


def _shared_tail(place: str, path: Path) -> int:
    pairs = zip(reversed(place.split("/")), reversed(path.parts), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
