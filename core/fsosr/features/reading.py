"""Reading image files into the cache: hash, decode, thumbnail and features, in one pass over each."""

from collections import defaultdict
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from fsosr.features.cache import Cache, LookUp, background_key, feature_key
from fsosr.features.extractor import Extractor
from fsosr.features.features import Features, Pixels
from fsosr.features.space import FeatureSpace
from fsosr.features.workers import in_order
from fsosr.images.boxes import cut_out, with_margin
from fsosr.images.capture import time_in_name
from fsosr.images.decode import Facts, UnreadableImage, open_source
from fsosr.images.find import size_and_mtime
from fsosr.images.identity import picture_key, split_key
from fsosr.images.ranges import Ranges
from fsosr.images.region import WHOLE, Region
from fsosr.images.thumbnail import THUMBNAIL_SIDE, make_thumbnail

_BATCH = 64
"""The most squares that wait to be embedded: one file can have thousands of objects."""


class FileParts(NamedTuple):
    """A file, and the parts of its picture to make features of. None stands for all of it.

    If they `are_objects`, each gets a thumbnail too, under its feature key.
    """

    path: Path
    regions: tuple[Region | None, ...] = (None,)
    are_objects: bool = False


class Extraction(NamedTuple):
    """A feature space to fill, and whether with patch maps too."""

    extractor: Extractor
    patches: bool = False


class Reading(NamedTuple):
    """What one file turned out to be.

    digest: a hash of its bytes. pixel_hash: one of its stored pixels, which outlasts edits to the metadata.
    shown_hash: one of what is shown, if that is not just those pixels.
    note: what is wrong with the file. If it is unreadable, its hashes are empty.
    """

    path: Path
    size: int
    mtime_ns: int
    digest: str = ""
    pixel_hash: str = ""
    width: int = 0
    height: int = 0
    taken: datetime | None = None
    device: str = ""
    sketch: bytes = b""
    shown_hash: str = ""
    note: str = ""
    orientation: int = 1
    seconds: float = 0
    depth: str = ""

    @property
    def error(self) -> str:
        """Why the file is unreadable, if it is."""
        return "" if self.digest else self.note


@dataclass
class _Harvest:
    """The readings of some files, and what the cache lacks of them. `features` are by space and key."""

    readings: list[Reading] = field(default_factory=list)
    facts: dict[str, Facts] = field(default_factory=dict)
    thumbnails: dict[str, bytes] = field(default_factory=dict)
    features: dict[FeatureSpace, dict[str, Features]] = field(default_factory=lambda: defaultdict(dict))

    def add(self, other: "_Harvest") -> None:
        self.readings += other.readings
        self.facts |= other.facts
        self.thumbnails |= other.thumbnails
        for space, features in other.features.items():
            self.features[space] |= features

    def embed(self, pixels: dict[Extraction, dict[str, Pixels]]) -> None:
        """Turn the waiting squares into features."""
        for (extractor, patches), squares in pixels.items():
            digests = [split_key(key)[0] for key in squares]
            features = extractor.embed(list(squares.values()), patches, digests)
            self.features[extractor.space] |= {
                key: features[row : row + 1] for row, key in enumerate(squares)
            }
        pixels.clear()


@dataclass(frozen=True)
class _ReadFiles:
    """The work on a run of files, the same on a thread and on a cluster. It leaves writing to its caller."""

    extractions: Sequence[Extraction]
    cache: Cache
    ranges: Mapping[str, Ranges]

    def __call__(self, files: Sequence[FileParts]) -> _Harvest:
        harvest = _Harvest()
        pixels: dict[Extraction, dict[str, Pixels]] = defaultdict(dict)
        with self.cache.looking_up() as look_up:
            for file in files:
                # Taken before the bytes, so that a file that changes meanwhile is read again next time.
                size, mtime_ns = size_and_mtime(file.path)
                try:
                    digest, facts = self._read(file, look_up, harvest, pixels)
                    facts = facts._replace(taken=facts.taken or time_in_name(file.path.name))
                    harvest.readings.append(Reading(file.path, size, mtime_ns, digest, *facts))
                except UnreadableImage as error:
                    harvest.readings.append(Reading(file.path, size, mtime_ns, note=error.cause))
        harvest.embed(pixels)
        return harvest

    def _read(
        self, file: FileParts, look_up: LookUp, harvest: _Harvest, pixels: dict[Extraction, dict[str, Pixels]]
    ) -> tuple[str, Facts]:
        with open_source(file.path) as source:
            digest, source.ranges = source.digest(), self.ranges.get(source.depth, ())
            name = picture_key(digest, source.ranges)
            lacking = [
                (each, region)
                for each in self.extractions
                for region in file.regions
                if not look_up.has_features(each.extractor.space, feature_key(name, region), each.patches)
            ]
            if not lacking and (facts := look_up.facts(name)):
                return digest, facts
            sides = (each.extractor.side_needed(region or WHOLE) for each, region in lacking)
            picture, facts = source.decode(max(sides, default=THUMBNAIL_SIDE))
            if background := source.background():
                harvest.thumbnails[background_key(digest)] = make_thumbnail(background)
        harvest.facts[name] = facts
        harvest.thumbnails[name] = make_thumbnail(picture)
        for each, region in lacking:
            key = feature_key(name, region)
            pixels[each][key] = each.extractor.pixels(picture, region or WHOLE)
            if region and file.are_objects and key not in harvest.thumbnails:
                harvest.thumbnails[key] = make_thumbnail(cut_out(picture, with_margin(region)))
            if len(pixels[each]) >= _BATCH:
                harvest.embed(pixels)
        return digest, facts


def read_images(
    files: Sequence[FileParts],
    extractions: Sequence[Extraction],
    cache: Cache,
    ranges: Mapping[str, Ranges] | None = None,
) -> Generator[list[Reading], None, None]:
    """The files' readings in order, in a batch every tenth of a second, which may be empty.

    A file is decoded once for all its parts and spaces, and not at all if the cache has them. A yielded
    file's features and thumbnail are in the cache. The work stays a short way ahead of the consumer, so not
    asking for the next batch pauses it. `ranges` are those that deep pictures share, by depth.
    """
    placement = extractions[0].extractor.placement
    with closing(in_order(_ReadFiles(extractions, cache, ranges or {}), files, placement)) as batches:
        for batch in batches:
            harvest = _Harvest()
            for part in batch:
                harvest.add(part)
            cache.add_pictures(harvest.facts, harvest.thumbnails)
            for space, features in harvest.features.items():
                cache.add_features(space, features)
            yield harvest.readings
