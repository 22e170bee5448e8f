"""Which images a session knows, and where they are."""

import gc
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection
from xxhash import xxh3_64_intdigest

from fsosr.arrays import Ints, Mask, grown
from fsosr.errors import UserError
from fsosr.features.cache import feature_key
from fsosr.images.region import Region
from fsosr.session.snapshot import FolderInfo
from fsosr.session.storage import tables
from fsosr.session.storage.database import Database, all_rows, put_rows

PathName = str | os.PathLike[str]


class Image(NamedTuple):
    """A picture at a place. An unreadable file has a `note` and no `digest`."""

    id: int
    folder: int
    relative: str
    size: int
    mtime_ns: int
    digest: str
    picture: str
    width: int
    height: int
    taken: datetime | None
    note: str
    missing: bool


_COLUMNS = np.dtype([("stamp", np.uint64), ("folder", np.int32), ("missing", bool)])


class Catalogue:
    """The image and folder tables, mirrored in memory.

    Rows are never removed, because the undo history may refer to them. So an id is also an index, here and
    in every per-image array. A session that is open for reading only keeps its changes in memory.
    """

    def __init__(self, database: Database, connection: Connection) -> None:
        self._database = database
        self.folders = [
            FolderInfo(id_, Path(path), scanned, unfinished, region and Region(*region))
            for id_, path, scanned, unfinished, region in all_rows(connection, tables.folders)
        ]
        with without_collecting():
            self.images = list(map(Image._make, all_rows(connection, tables.images)))
        for rows in (self.folders, self.images):
            if rows and (rows[0].id, rows[-1].id) != (0, len(rows) - 1):
                raise UserError(f"{database.path.name} is damaged (rows are lost); restore it from a copy.")
        self._prefixes = [prefix(folder.path) for folder in self.folders]
        self._columns = np.empty(0, _COLUMNS)
        self.revision = 0
        self._index(self.images)

    def __len__(self) -> int:
        return len(self.images)

    @property
    def stamps(self) -> Ints:
        """Each image's `stamp`: equal for copies, and 0 for an unreadable file."""
        return self._columns["stamp"][: len(self)]

    @property
    def folder_ids(self) -> Ints:
        return self._columns["folder"][: len(self)]

    @property
    def missing(self) -> Mask:
        return self._columns["missing"][: len(self)]

    def place(self, image: Image) -> str:
        """The image's absolute path with forward slashes: much cheaper than a `Path`, for bulk work."""
        return self._prefixes[image.folder] + image.relative

    @cached_property
    def at(self) -> dict[str, int]:
        """The id of the image that is at each place."""
        return {self.place(image): image.id for image in self.images if not image.missing}

    def region(self, image: Image) -> Region | None:
        return self.folders[image.folder].region

    def key(self, image: Image) -> str:
        return feature_key(image.digest, self.region(image))

    def keys(self, ids: Ints) -> list[str]:
        return [self.key(self.images[id_]) for id_ in ids.tolist()]

    def paths(self, ids: Iterable[int]) -> list[Path]:
        return [Path(self.place(self.images[id_])) for id_ in ids]

    def below(self, folder: Path) -> list[Image]:
        """The images that are in that folder, at any depth."""
        start = prefix(folder)
        return [self.images[id_] for place, id_ in self.at.items() if place.startswith(start)]

    def locate(self, path: PathName) -> str:
        """The place of a path as the user gave it, which may be relative or lead through a link."""
        given = Path(os.path.abspath(path))  # noqa: PTH100 - resolve() would also follow a link in the folder
        return (
            given.as_posix()
            if given.as_posix() in self.at
            else (given.parent.resolve() / given.name).as_posix()
        )

    def resolve(self, folder: PathName) -> Path:
        """A folder's absolute path, spelt as the session knows it: macOS takes `photos` for `Photos`."""
        path = Path(folder).resolve()
        for known in self.folders:
            with suppress(OSError):
                if str(known.path).casefold() == str(path).casefold() and known.path.samefile(path):
                    return known.path
        return path

    def folder_at(self, path: Path) -> FolderInfo:
        """The folder with that path, or a new one that is not saved yet."""
        known = (folder for folder in self.folders if folder.path == path)
        return next(known, FolderInfo(len(self.folders), path, False, False, None))

    def home(self, place: str) -> FolderInfo | None:
        """The deepest scanned folder around a place."""
        around = (each for each in self.folders if each.scanned and place.startswith(self._prefixes[each.id]))
        return max(around, key=lambda folder: len(self._prefixes[folder.id]), default=None)

    def put_folder(self, folder: FolderInfo) -> FolderInfo:
        old = self.folders[folder.id : folder.id + 1]
        if old != [folder]:
            if not self._database.read_only:
                with self._database.writing() as connection:
                    put_rows(connection, tables.folders, [folder._asdict() | {"path": str(folder.path)}])
            self.folders[folder.id : folder.id + 1] = [folder]
            self._prefixes[folder.id : folder.id + 1] = [prefix(folder.path)]
            redrawn = old and old[0].region != folder.region
            self._index([image for image in self.images if image.folder == folder.id] if redrawn else [])
        return folder

    def put_images(self, images: Sequence[Image]) -> None:
        """Save changed and new rows. New ones have the next free ids, in order."""
        images = [image for image in images if self.images[image.id : image.id + 1] != [image]]
        if not images:
            return
        if not self._database.read_only:
            with self._database.writing() as connection:
                put_rows(connection, tables.images, [image._asdict() for image in images])
        for image in images:
            if image.id < len(self) and not self.images[image.id].missing:
                del self.at[self.place(self.images[image.id])]
        self.at.update({self.place(image): image.id for image in images if not image.missing})
        for image in images:
            self.images[image.id : image.id + 1] = [image]
        self._index(images)

    def _index(self, images: Sequence[Image]) -> None:
        self._columns = grown(self._columns, len(self))
        rows = (
            (stamp(self.key(image)) if image.digest else 0, image.folder, image.missing) for image in images
        )
        self._columns[[image.id for image in images]] = np.fromiter(rows, _COLUMNS, len(images))
        self.revision += 1


@contextmanager
def without_collecting() -> Iterator[None]:
    """For making an object for each image. The collector would walk them again and again as they pile up."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def prefix(folder: Path) -> str:
    """What the place of everything in the folder starts with."""
    return folder.as_posix().rstrip("/") + "/"


def stamp(key: str) -> int:
    """A feature key as a number, so that numpy can compare, sort and sample images by content."""
    return xxh3_64_intdigest(key.encode())
