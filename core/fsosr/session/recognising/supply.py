"""The features of a session's images: which backbone makes them, and which are in the cache."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fsosr.arrays import Ints, Mask
from fsosr.errors import UserError
from fsosr.features import Features
from fsosr.features.backbones import DEFAULT_BACKBONE
from fsosr.features.cache import Cache, feature_key
from fsosr.features.extractor import Extractor
from fsosr.features.reading import Reading, read_images
from fsosr.images.region import Region
from fsosr.session.storage.catalogue import Catalogue, stamp
from fsosr.session.storage.ledger import Ledger

_BLOCK = 2048
_BLOCK_WITH_PATCHES = 512


class CacheLost(UserError):
    """Features that the cache had are gone. `Checks.catch_up` makes them again."""


@dataclass(frozen=True)
class Stored:
    """Where some images' features are. Small enough to send to the process that will load them."""

    cache: Path
    kind: str
    keys: list[str]
    patches: bool

    def load(self) -> Features:
        with self._open() as cache:
            return cache.features(self.kind, self.keys, self.patches)

    def blocks(self) -> Iterator[tuple[slice, Features]]:
        """The features a block of rows at a time, since all of them may not fit in memory."""
        size = _BLOCK_WITH_PATCHES if self.patches else _BLOCK
        with self._open() as cache:
            for start in range(0, len(self.keys), size):
                rows = slice(start, start + size)
                yield rows, cache.features(self.kind, self.keys[rows], self.patches)

    @contextmanager
    def _open(self) -> Iterator[Cache]:
        try:
            yield Cache(self.cache)
        except KeyError:
            raise CacheLost(
                "The cache lost some features, which will be made again; try once more."
            ) from None


class Supply:
    """Reads images with the session's backbone, and keeps track of those that need no reading."""

    def __init__(
        self, cache: Cache, catalogue: Catalogue, ledger: Ledger, device: str, cluster: str | None
    ) -> None:
        self.cache, self._catalogue, self._ledger = cache, catalogue, ledger
        self._device, self._cluster = device, cluster
        self._extractors: dict[str, Extractor] = {}
        self._stamps: dict[tuple[str, bool], set[int]] = {}
        self._cached: tuple[object, Mask] = None, np.empty(0, bool)
        self._files = set(cache.folder.glob("*.sqlite"))
        self.revision = 0

    @property
    def backbone(self) -> str:
        name: str = self._ledger.setting("backbone", DEFAULT_BACKBONE)
        return name

    @property
    def extractor(self) -> Extractor:
        return self.extractor_for(self.backbone)

    @property
    def kind(self) -> str:
        """Names all that shapes the features. A session whose weights are gone must still open, so: ""."""
        try:
            return self.extractor.kind
        except UserError:
            return ""

    @property
    def runtime(self) -> str:
        return self.extractor.description if self.kind else "backbone not found"

    def is_like(self, kind: str) -> bool:
        """Whether a kind differs from ours in its precision at most, as it does between devices."""
        return kind.partition("-")[2] == self.kind.partition("-")[2]

    def extractor_for(self, backbone: str) -> Extractor:
        if backbone not in self._extractors:
            self._extractors[backbone] = Extractor(backbone, self._device, self._cluster)
        return self._extractors[backbone]

    def cached(self, patches: bool) -> Mask:
        """Whether the cache has each image's features."""
        self._notice_loss()
        shelf = self.kind, patches
        if shelf not in self._stamps:
            self._stamps[shelf] = set(map(stamp, self.cache.keys(*shelf)))
        state = shelf, self.revision, self._catalogue.revision
        if self._cached[0] != state:
            has = self._stamps[shelf].__contains__
            self._cached = state, np.fromiter(map(has, self._catalogue.stamps.tolist()), bool)
        return self._cached[1]

    def stored(self, ids: Ints, patches: bool = False) -> Stored:
        return Stored(self.cache.folder, self.kind, self._catalogue.keys(ids), patches)

    def read(
        self, paths: Sequence[Path], region: Region | None, patches: bool
    ) -> Generator[list[Reading], None, None]:
        """Read files into the cache, a batch at a time."""
        kind = self.extractor.kind
        for batch in read_images(paths, self.extractor, self.cache, region, patches):
            made = {stamp(feature_key(reading.digest, region)) for reading in batch if reading.digest}
            for shelf in {(kind, False), (kind, patches)} & self._stamps.keys():
                self._stamps[shelf] |= made
            self.revision += bool(made)
            yield batch

    def recheck(self) -> bool:
        """Ask the cache again what it has, since the user may delete it; say whether that has changed."""
        before = self.revision
        for shelf, stamps in self._stamps.items():
            self._stamps[shelf] = set(map(stamp, self.cache.keys(*shelf)))
            self.revision += self._stamps[shelf] != stamps
        return self.revision != before

    def _notice_loss(self) -> None:
        """Recheck if a file of the cache has gone since the last call, which is cheap to see."""
        files = set(self.cache.folder.glob("*.sqlite"))
        if self._files - files:
            self.recheck()
        self._files = files
