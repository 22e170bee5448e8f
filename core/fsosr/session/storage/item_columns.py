"""What is known of each item, as arrays, so that a million items can be compared and sorted at once."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from fsosr.arrays import Ints, grown
from fsosr.features.cache import feature_key
from fsosr.images.ranges import Ranges
from fsosr.images.region import Region
from fsosr.scenes.frames import FRAME, Frames, FrameSources
from fsosr.session.storage.tables import File

_COLUMNS = np.dtype(
    [
        ("content", np.uint64),
        ("picture", np.uint64),
        ("folder", np.int32),
        ("image", np.int64),
        ("size", np.float32),
        ("missing", bool),
        ("sketched", bool),
    ]
)
_FRAME_FIELDS = attrgetter("folder", "relative", "picture_hash", "taken", "device", "sketch", "seconds")


class ObjectRow(NamedTuple):
    """An object's box in its file's stored pixels, and in the upright picture."""

    item: int
    image: int
    file: File
    stored: Region
    upright: Region


class ItemColumns:
    """Worked out from the catalogue's rows, and never saved. `Catalogue` says what each column means."""

    def __init__(self) -> None:
        self.sources = FrameSources()
        self._columns, self._frames, self._count = np.empty(0, _COLUMNS), np.empty(0, FRAME), 0

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name][: self._count]

    @property
    def frames(self) -> Frames:
        return self._frames[: self._count]

    def grow(self, count: int) -> None:
        self._count = count
        self._columns, self._frames = grown(self._columns, count), grown(self._frames, count)

    def put_images(
        self,
        items: Ints,
        files: Sequence[File],
        regions: Sequence[Region | None],
        ranges: Mapping[str, Ranges],
    ) -> None:
        """Fill in the rows of these whole images. `regions` has each folder's region, by folder id."""
        columns = self._columns
        frames = self._frames[items] = self.sources.columns(map(_FRAME_FIELDS, files))
        contents = np.fromiter(
            (
                content_id(feature_key(file.key(ranges), regions[file.folder])) if file.digest else 0
                for file in files
            ),
            np.uint64,
        )
        columns["content"][items], columns["picture"][items] = contents, frames["picture"] * (contents != 0)
        columns["folder"][items] = [file.folder for file in files]
        columns["image"][items] = items
        columns["size"][items] = np.nan
        columns["missing"][items] = [file.missing for file in files]
        columns["sketched"][items] = [file.sketch is not None or not file.digest for file in files]

    def put_objects(self, objects: Sequence[ObjectRow], ranges: Mapping[str, Ranges]) -> None:
        """Fill in the rows of these objects. Put their images first, as those rows are copied."""
        rows, images = [each.item for each in objects], [each.image for each in objects]
        self._columns[rows], self._frames[rows] = self._columns[images], self._frames[images]
        items, contents, pictures, areas = [], [], [], []
        for item, _, file, stored, box in objects:
            if file.digest:
                items.append(item)
                contents.append(content_id(feature_key(file.key(ranges), box)))
                pictures.append(content_id(feature_key(file.picture_hash, stored)))
                areas.append((box.right - box.left) * file.width * (box.bottom - box.top) * file.height)
        self._columns["content"][items] = np.array(contents, np.uint64)
        self._columns["picture"][items] = np.array(pictures, np.uint64)
        self._columns["size"][items] = np.log(areas) / 2


def content_id(key: str) -> int:
    """A feature key as a number, so that numpy can compare, sort and sample items by content."""
    return xxh3_64_intdigest(key.encode())
