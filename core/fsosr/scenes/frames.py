"""What is known of each file's origin, as columns, so that a million files can be grouped at once."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from hashlib import shake_128
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from fsosr.images.sketch import SKETCH_BYTES, Sketches

NO_TIME = np.iinfo(np.int64).min
FRAME = np.dtype(
    [
        ("source", np.int32),
        ("device", np.int32),
        ("milliseconds", np.int64),
        ("length", np.int32),
        ("resets", np.int32),
        ("folder", np.uint32),
        ("series", np.uint32),
        ("counter", np.int64),
        ("picture", np.uint64),
        ("sketch", np.void, SKETCH_BYTES),
    ]
)
"""A clip's `length` is in milliseconds. `resets` is as `clocks.count_resets` gives it, and 0 until then.

`folder` stands for the file's own folder, `series` for its name without the last number, and `counter` is
that number.
"""
Frames = NDArray[np.void]

_EPOCH, _MILLISECOND = datetime(1970, 1, 1), timedelta(milliseconds=1)
_COUNTER = re.compile(r"(.*\D|)\d*?(\d{1,18})(\D*)", re.ASCII | re.DOTALL)
# A card holds DCIM/100MEDIA, and goes on in 101MEDIA when that is full. A second copy gets a number.
_CARD_FOLDERS = re.compile(
    r"(?:^|/)(?:DCIM(?:/[1-9]\d\d\w{5})?|[1-9]\d\d(?P<maker>[A-Z_][A-Z\d_]{4}))(?: \(?\d+\)?)?$"
)


class Root(NamedTuple):
    """A folder that the user gave. One that is not `scanned` holds examples, and is no camera's.

    `path` starts with the name of the outermost scanned folder around it, and is else just its own name.
    """

    path: str
    scanned: bool

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class FrameInfo(NamedTuple):
    """One file. `relative` is its path below the root with that number; copies share a `picture_hash`."""

    root: int
    relative: str
    picture_hash: str
    taken: datetime | None
    device: str
    sketch: bytes | None
    seconds: float = 0


FrameFields = tuple[int, str, str, datetime | None, str, bytes | None, float]
"""A `FrameInfo`, or its fields as a plain tuple, which is quicker to make."""


class FrameSource(NamedTuple):
    """A folder's frames from one device. `maker` tells a card's numbered folders from another card's."""

    root: int
    folder: str
    maker: str
    device: str


class FrameSources:
    """Numbers the sources and devices of the frames that pass through it."""

    def __init__(self) -> None:
        self._sources: dict[FrameSource, int] = {}
        self._devices: dict[str, int] = {}

    def listed(self) -> list[FrameSource]:
        """By number."""
        return list(self._sources)

    def columns(self, frames: Iterable[FrameFields]) -> Frames:
        """A column at a time, which is several times as fast as a row at a time."""
        rows = list(frames)
        columns = np.empty(len(rows), FRAME)
        if not rows:
            return columns
        roots, relatives, hashes, times, devices, sketches, seconds = zip(*rows, strict=True)
        folders, _, names = zip(*(relative.rpartition("/") for relative in relatives), strict=True)
        origins = list(zip(roots, folders, devices, strict=True))
        numbers = {origin: self._number(*origin) for origin in dict.fromkeys(origins)}
        columns["source"], columns["device"] = zip(*map(numbers.__getitem__, origins), strict=True)
        columns["milliseconds"] = [milliseconds_of(time) if time else NO_TIME for time in times]
        columns["length"], columns["resets"] = np.multiply(seconds, 1000), 0
        folder_ids = {origin: _hash(f"{origin[0]}/{origin[1]}") >> 32 for origin in numbers}
        columns["folder"] = list(map(folder_ids.__getitem__, origins))
        series, counters = zip(*map(_series_and_counter, names), strict=True)
        series_ids = {each: _hash(each) >> 32 for each in set(series)}
        columns["series"], columns["counter"] = list(map(series_ids.__getitem__, series)), counters
        columns["picture"] = np.fromiter(map(xxh3_64_intdigest, map(str.encode, hashes)), np.uint64)
        # Without a sketch, a frame gets one that resembles no other.
        filled = (
            sketch or shake_128(picture.encode()).digest(SKETCH_BYTES)
            for sketch, picture in zip(sketches, hashes, strict=True)
        )
        columns["sketch"] = np.frombuffer(b"".join(filled), FRAME["sketch"])
        return columns

    def _number(self, root: int, folder: str, device: str) -> tuple[int, int]:
        card = _CARD_FOLDERS.search(folder)
        source = FrameSource(root, without_card_folders(folder), (card and card["maker"]) or "", device)
        return (
            self._sources.setdefault(source, len(self._sources)),
            self._devices.setdefault(device, len(self._devices)),
        )


def without_card_folders(folder: str) -> str:
    return _CARD_FOLDERS.sub("", folder)


def milliseconds_of(time: datetime) -> int:
    return (time - _EPOCH) // _MILLISECOND


def as_times(milliseconds: NDArray[np.integer]) -> NDArray[np.datetime64]:
    """NO_TIME is NumPy's own NaT."""
    return milliseconds.astype(np.int64).view("datetime64[ms]")


def sketches_of(frames: Frames) -> Sketches:
    return np.ascontiguousarray(frames["sketch"]).view(np.uint8).reshape(-1, SKETCH_BYTES)


def _series_and_counter(name: str) -> tuple[str, int]:
    stem = name.rpartition(".")[0]
    parts = _COUNTER.fullmatch(stem)
    return (parts[1] + parts[3], int(parts[2])) if parts else (stem, 0)


def _hash(text: str) -> int:
    return xxh3_64_intdigest(text.encode(errors="surrogatepass"))
