"""Reading image files into the cache: hash, decode, thumbnail and features, in one pass over each."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from fsosr.features.cache import Cache, LookUp, feature_key
from fsosr.features.extractor import Extractor
from fsosr.features.features import Features
from fsosr.features.runtime import Pixels
from fsosr.features.workers import in_order
from fsosr.images.decode import Facts, UnreadableImage, open_source
from fsosr.images.find import file_stamp
from fsosr.images.region import WHOLE, Region
from fsosr.images.thumbnail import make_thumbnail


class Reading(NamedTuple):
    """What one file turned out to be.

    digest: a hash of its bytes. picture: a hash of its stored pixels, which outlasts edits to the metadata.
    error: why it is unreadable, in which case both hashes are empty.
    """

    path: Path
    size: int
    mtime_ns: int
    digest: str = ""
    picture: str = ""
    width: int = 0
    height: int = 0
    taken: datetime | None = None
    error: str = ""


@dataclass
class _Harvest:
    """The readings of some files, and what the cache lacks of them."""

    readings: list[Reading] = field(default_factory=list)
    facts: dict[str, Facts] = field(default_factory=dict)
    thumbnails: dict[str, bytes] = field(default_factory=dict)
    features: dict[str, Features] = field(default_factory=dict)

    def add(self, other: "_Harvest") -> None:
        self.readings += other.readings
        self.facts |= other.facts
        self.thumbnails |= other.thumbnails
        self.features |= other.features


@dataclass(frozen=True)
class _Reader:
    """The work on a run of files, the same on a thread and on a cluster. It leaves writing to its caller."""

    extractor: Extractor
    cache: Cache
    region: Region | None
    patches: bool

    def __call__(self, paths: Sequence[Path]) -> _Harvest:
        harvest = _Harvest()
        pixels: dict[str, Pixels] = {}
        with self.cache.looking_up(self.extractor.kind, self.patches) as look_up:
            for path in paths:
                # Taken before the bytes, so that a file that changes meanwhile is read again next time.
                size, mtime_ns = file_stamp(path)
                try:
                    digest, facts = self._read(path, look_up, harvest, pixels)
                    harvest.readings.append(Reading(path, size, mtime_ns, digest, **facts._asdict()))
                except UnreadableImage as error:
                    harvest.readings.append(Reading(path, size, mtime_ns, error=error.cause))
        if pixels:
            features = self.extractor.embed(list(pixels.values()), self.patches)
            harvest.features = {key: features[row : row + 1] for row, key in enumerate(pixels)}
        return harvest

    def _read(
        self, path: Path, look_up: LookUp, harvest: _Harvest, pixels: dict[str, Pixels]
    ) -> tuple[str, Facts]:
        region = self.region or WHOLE
        with open_source(path) as source:
            digest = source.digest()
            key = feature_key(digest, self.region)
            if facts := look_up(digest, key):
                return digest, facts
            picture, facts = source.decode(self.extractor.side_needed(region))
        harvest.facts[digest] = facts
        harvest.thumbnails[digest] = make_thumbnail(picture)
        pixels[key] = self.extractor.pixels(picture, region)
        return digest, facts


def read_images(
    paths: Sequence[Path],
    extractor: Extractor,
    cache: Cache,
    region: Region | None = None,
    patches: bool = False,
) -> Generator[list[Reading], None, None]:
    """The files' readings in order, in a batch every tenth of a second, which may be empty.

    A yielded image's features and thumbnail are in the cache. Content that the cache has is not decoded.
    The work stays a short way ahead of the consumer, so not asking for the next batch pauses it.
    """
    with closing(in_order(_Reader(extractor, cache, region, patches), paths, extractor.workers)) as batches:
        for batch in batches:
            harvest = _Harvest()
            for part in batch:
                harvest.add(part)
            cache.add_pictures(harvest.facts, harvest.thumbnails)
            cache.add_features(extractor.kind, harvest.features)
            yield harvest.readings
