"""The folder beside a session that holds features and thumbnails. Deleting it costs only time."""

import json
import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_hexdigest

from fsosr.arrays import Floats
from fsosr.features.features import Features
from fsosr.features.store import Store
from fsosr.images.decode import Facts
from fsosr.images.region import Region

_SHAPE = struct.Struct("<3H")
_VALUES = np.dtype("<f2")

LookUp = Callable[[str, str], Facts | None]
"""From a file's digest and feature key to its facts, if the cache has all that decoding it would give."""


def feature_key(digest: str, region: Region | None) -> str:
    """What names the features of this part of this file, within one kind."""
    return digest if region is None else f"{digest}-{xxh3_64_hexdigest(struct.pack('<4f', *region))}"


class Cache:
    """Any threads and processes may use it at once. What is lost or damaged is reported as absent."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._thumbnails = Store(folder / "thumbnails.sqlite")
        self._facts = Store(folder / "facts.sqlite")

    def keys(self, kind: str, patches: bool = False) -> set[str]:
        """The keys for which `features` has an answer and there is a thumbnail."""
        keys = set.intersection(*(store.keys() for store in self._stores(kind, patches)))
        digests = self._thumbnails.keys()
        return {key for key in keys if key.partition("-")[0] in digests}

    def features(self, kind: str, keys: Sequence[str], patches: bool = False) -> Features:
        """A row for each key. Raises `KeyError` if one is absent."""
        return Features(*(_read_arrays(store, keys) for store in self._stores(kind, patches)))

    def thumbnail(self, digest: str) -> bytes | None:
        """A JPEG of the whole upright picture."""
        return dict(self._thumbnails.get([digest])).get(digest)

    @contextmanager
    def looking_up(self, kind: str, patches: bool) -> Iterator[LookUp]:
        """For one thread, and a short run of files."""
        with ExitStack() as stack:
            stores = self._facts, self._thumbnails, *self._stores(kind, patches)
            facts, thumbnails, *features = (stack.enter_context(store.held_open()) for store in stores)

            def look_up(digest: str, key: str) -> Facts | None:
                if not all(dict(store.get([key])) for store in features):
                    return None
                text = dict(facts.get([digest])).get(digest)
                if text is None or not dict(thumbnails.get([digest])):
                    return None
                picture, width, height, taken = json.loads(text)
                return Facts(picture, width, height, taken and datetime.fromisoformat(taken))

            yield look_up

    def add_pictures(self, facts: Mapping[str, Facts], thumbnails: Mapping[str, bytes]) -> None:
        """Both by digest."""
        self._thumbnails.put(thumbnails)
        self._facts.put({digest: json.dumps(fact, default=str).encode() for digest, fact in facts.items()})

    def add_features(self, kind: str, features: Mapping[str, Features]) -> None:
        """One image's features for each key."""
        token_store, patch_store = self._stores(kind, patches=True)
        token_store.put({key: _pack(row.tokens) for key, row in features.items()})
        patch_store.put({key: _pack(row.patches) for key, row in features.items() if row.patches is not None})

    def _stores(self, kind: str, patches: bool) -> list[Store]:
        parts = ["tokens", "patches"] if patches else ["tokens"]
        return [Store(self.folder / f"{part}-{kind}.sqlite") for part in parts]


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
        raise KeyError(next(iter(rows_of)))
    return array
