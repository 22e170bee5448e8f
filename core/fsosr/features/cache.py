"""The folder beside a session that holds features and thumbnails. Deleting it costs only time."""

import json
import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_hexdigest

from fsosr.arrays import Floats
from fsosr.errors import UserError
from fsosr.features.features import Features
from fsosr.features.space import FeatureSpace
from fsosr.features.store import Store
from fsosr.images.decode import Facts
from fsosr.images.region import Region

_SHAPE = struct.Struct("<3H")
_VALUES = np.dtype("<f2")
_FACTS = "metadata"
_BLOCK = 2048
_BLOCK_WITH_PATCHES = 512


class CacheLost(UserError):
    """Features that the cache had are gone. Catching up makes them again."""


class LookUp(NamedTuple):
    """What the cache has: a file's facts by its digest, and features by their space, key and `patches`."""

    facts: Callable[[str], Facts | None]
    has_features: Callable[[FeatureSpace, str, bool], bool]


def feature_key(digest: str, region: Region | None) -> str:
    """What names the features of this part of this file, within one feature space.

    Throughout the cache, a deep picture has its `picture_key` in place of its digest.
    """
    return digest if region is None else f"{digest}-{xxh3_64_hexdigest(struct.pack('<4f', *region))}"


def background_key(digest: str) -> str:
    """What names the thumbnail of a clip's view without what moves through it."""
    return f"{digest}-background"


@dataclass(frozen=True)
class Cache:
    """Any threads and processes may use it at once. What is lost or damaged is reported as absent.

    `read_only` is a second cache folder, such as one on a locked drive, that it also looks in.
    """

    folder: Path
    read_only: Path | None = None

    def keys(self, space: FeatureSpace, patches: bool = False) -> set[str]:
        """The keys for which `features` has an answer and there is a thumbnail."""
        keys = set.intersection(*(self.store(name).keys() for name in _store_names(space, patches)))
        digests = self.store("thumbnails").keys()
        return {key for key in keys if key.partition("-")[0] in digests}

    def features(self, space: FeatureSpace, keys: Sequence[str], patches: bool = False) -> Features:
        """A row for each key. Raises `CacheLost` if one is absent."""
        return Features(*(_read_arrays(self.store(name), keys) for name in _store_names(space, patches)))

    def thumbnail(self, digest: str) -> bytes | None:
        """A JPEG of the whole upright picture."""
        return dict(self.store("thumbnails").get([digest])).get(digest)

    @contextmanager
    def looking_up(self) -> Iterator[LookUp]:
        """For one thread, and a short run of files."""
        with ExitStack() as stack:

            @cache
            def held_open(name: str) -> Store:
                return stack.enter_context(self.store(name).held_open())

            def get(name: str, key: str) -> bytes | None:
                return dict(held_open(name).get([key])).get(key)

            def facts(digest: str) -> Facts | None:
                text = get(_FACTS, digest)
                return _parse_facts(text) if text and get("thumbnails", digest) else None

            def has_features(space: FeatureSpace, key: str, patches: bool) -> bool:
                return all(get(name, key) for name in _store_names(space, patches))

            yield LookUp(facts, has_features)

    def add_pictures(self, facts: Mapping[str, Facts], thumbnails: Mapping[str, bytes]) -> None:
        """Both by digest."""
        self.store("thumbnails").put(thumbnails)
        self.store(_FACTS).put({digest: _pack_facts(each) for digest, each in facts.items()})

    def add_features(self, space: FeatureSpace, features: Mapping[str, Features]) -> None:
        """One image's features for each key."""
        token_store, patch_store = map(self.store, _store_names(space, patches=True))
        token_store.put({key: _pack(row.tokens) for key, row in features.items()})
        patch_store.put({key: _pack(row.patches) for key, row in features.items() if row.patches is not None})

    def store(self, name: str) -> Store:
        behind = Store(self.read_only / f"{name}.sqlite") if self.read_only else None
        return Store(self.folder / f"{name}.sqlite", behind)


@dataclass(frozen=True)
class CachedFeatures:
    """Where some items' features are. Small enough to send to the process that will load them.

    second_keys: the items' keys in `second_space`, if they are to be joined; "" where there is none yet.
    """

    cache: Cache
    space: FeatureSpace
    keys: list[str]
    patches: bool
    second_space: FeatureSpace | None = None
    second_keys: Sequence[str] = ()

    def load(self, rows: slice = slice(None)) -> Features:
        features = self.cache.features(self.space, self.keys[rows], self.patches)
        if self.second_space is None or not any(keys := self.second_keys[rows]):
            return features
        read = self.cache.features(self.second_space, list(filter(None, keys))).class_token
        second = np.zeros((len(keys), read.shape[1]), read.dtype)
        second[list(map(bool, keys))] = read
        return replace(features, second=second)

    def blocks(self) -> Iterator[tuple[slice, Features]]:
        """The features a block of rows at a time, since all of them may not fit in memory."""
        size = _BLOCK_WITH_PATCHES if self.patches else _BLOCK
        for start in range(0, len(self.keys), size):
            rows = slice(start, start + size)
            yield rows, self.load(rows)


def _store_names(space: FeatureSpace, patches: bool) -> list[str]:
    return [f"tokens-{space.key}", f"patches-{space.key}"] if patches else [f"tokens-{space.key}"]


def _pack_facts(facts: Facts) -> bytes:
    return json.dumps(facts._asdict() | {"sketch": facts.sketch.hex()}, default=str).encode()


def _parse_facts(text: bytes) -> Facts | None:
    """None if they are not the facts that this version needs, so that the file is decoded again."""
    fields = json.loads(text)
    if fields.keys() != set(Facts._fields):
        return None
    taken = fields["taken"] and datetime.fromisoformat(fields["taken"])
    return Facts(**fields | {"taken": taken, "sketch": bytes.fromhex(fields["sketch"])})


def _pack(row: Floats) -> bytes:
    return _SHAPE.pack(*row.shape[1:]) + row.astype(_VALUES).tobytes()


def _read_arrays(store: Store, keys: Sequence[str]) -> Floats:
    rows_of: dict[str, list[int]] = {}
    for row, key in enumerate(keys):
        rows_of.setdefault(key, []).append(row)
    array = np.empty((0, 1, 2, 0), _VALUES)
    for key, value in store.get(list(rows_of)):
        if not len(array):
            array = np.empty((len(keys), *_SHAPE.unpack_from(value)), _VALUES)
        for row in rows_of.pop(key):
            array[row] = np.ndarray(array.shape[1:], _VALUES, value, _SHAPE.size)
    if rows_of:
        if not store.keys().isdisjoint(rows_of):
            store.check()
        raise CacheLost("The cache lost some features, which will be made again; try once more.")
    return array
