"""Which row of the catalogue a file that was just read belongs to, so that a label follows its picture."""

import os
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, count, islice, takewhile
from pathlib import Path

import numpy as np

from fsosr.features.reading import Reading
from fsosr.images.find import size_and_mtime
from fsosr.session.snapshot import FolderInfo
from fsosr.session.storage.catalogue import Catalogue
from fsosr.session.storage.places import prefix
from fsosr.session.storage.tables import File

_MOST_COPIES = 200
"""How many copies of one picture are compared by path; a stuck camera writes thousands."""


def has_changed(file: File, place: str) -> bool:
    """Whether the file at the place is gone, or is no longer the one that the row describes."""
    return size_and_mtime(place) != (file.size, file.mtime_ns)


def has_vanished(reading: Reading) -> bool:
    """Whether a file was deleted between being listed and being read. A broken link is still there."""
    return bool(reading.error) and not os.path.lexists(reading.path)


class FileMatcher:
    """Matches files by place first, then by content among the missing rows and other `candidates`."""

    def __init__(self, catalogue: Catalogue, candidates: Iterable[File]) -> None:
        self._catalogue = catalogue
        self._by_content: dict[str, dict[int, None]] = defaultdict(dict)
        self._by_name: dict[str, list[int]] = defaultdict(list)
        missing = catalogue.files_of(np.flatnonzero(catalogue.missing))
        for file in chain(candidates, missing):
            if file.digest:
                self._by_content[file.digest][file.id] = self._by_content[file.picture_hash][file.id] = None
            self._by_name[file.relative].append(file.id)

    def expects(self, relative: str) -> bool:
        """Whether a candidate had that path. Read such files first, or a copy could take their label."""
        return relative in self._by_name

    def rows(self, readings: Iterable[Reading], folder: FolderInfo) -> list[File]:
        """The rows to save for a batch of files. `folder` takes those that no scanned folder holds."""
        catalogue = self._catalogue
        rows: dict[int, File] = {}
        new_ids = count(len(catalogue.files))
        for reading in readings:
            place = reading.path.as_posix()
            home = catalogue.home(place) or folder
            relative = place.removeprefix(prefix(home.path))
            owner = catalogue.files[catalogue.at[place]] if place in catalogue.at else None
            if owner and (owner.id in rows or not _shows(reading, owner)):
                rows.setdefault(owner.id, owner._replace(missing=True))
                owner = None
            if has_vanished(reading):
                if owner:
                    rows[owner.id] = owner._replace(missing=True)
                continue
            owner = owner or self.former_row(reading, relative)
            id_ = owner.id if owner else next(new_ids)
            if owner:
                self.claim(owner)
            rows[id_] = described(id_, home, relative, reading)
        return list(rows.values())

    def former_row(self, reading: Reading, relative: str) -> File | None:
        """A row that has the same picture but has lost its file. Of several, the most similar path wins."""
        catalogue = self._catalogue
        hashes = reading.digest, reading.shown_hash, reading.pixel_hash
        same = [self._by_content.get(content, {}) for content in hashes]
        namesakes = [id_ for id_ in self._by_name.get(relative, []) if any(id_ in ids for ids in same)]
        for ids in (namesakes, *same):
            files = (catalogue.files[id_] for id_ in islice(ids, _MOST_COPIES))
            lost = [file for file in files if file.missing or has_changed(file, catalogue.place(file))]
            if len(lost) == 1:
                return lost[0]
            if lost:
                return max(lost, key=lambda file: _shared_tail(catalogue.place(file), reading.path))
        return None

    def claim(self, file: File) -> None:
        """Stop offering a row, now that its file is found."""
        for content in (file.digest, file.picture_hash):
            self._by_content.get(content, {}).pop(file.id, None)


def described(id_: int, folder: FolderInfo, relative: str, reading: Reading) -> File:
    return File(id_, folder.id, relative, *reading[1:], False)


def as_read(file: File, path: Path, size: int, mtime_ns: int) -> Reading:
    """The reading of the file at `path`, made without opening it, as its bytes are the same as `file`'s."""
    return Reading._make((path, size, mtime_ns, *file[5:-1]))


def _shows(reading: Reading, file: File) -> bool:
    # A row from format 1 has no hash of what is shown, even if its file now has one.
    pictures = reading.pixel_hash, reading.shown_hash or reading.pixel_hash
    return reading.digest == file.digest or file.picture_hash in pictures


def _shared_tail(place: str, path: Path) -> int:
    pairs = zip(reversed(place.split("/")), reversed(path.parts), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
