"""What a detector found in each item. It stays in the cache; only a person's answer goes in the session."""

import io
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fsosr.arrays import Floats, Ints, grown
from fsosr.detectors.anomaly_maps import resized
from fsosr.detectors.detector import Detection, Findings
from fsosr.features.cache import Cache
from fsosr.images.region import Region
from fsosr.session.storage.catalogue import Catalogue
from fsosr.session.storage.item_columns import content_id

# An entry in the cache is a version, and then the box and the two scores of each detection.
_VERSION, _DETECTION = np.dtype("<u8"), np.dtype(("<f4", 6))
_RECORD = np.dtype([("version", _VERSION), ("box", "<f4", 4), ("scores", "<f4", 2)])
_NO_DETECTION = np.full(6, np.nan, "<f4").tobytes()
_MAP_SIDE = 32


@dataclass(frozen=True)
class AnomalyMapStore:
    """Anomaly maps, from 0 to 1, by feature key. Small enough to send to another process."""

    cache: Cache
    name: str

    def get(self, key: str) -> Floats | None:
        data = dict(self.cache.store(f"heat-{self.name}").get([key])).get(key)
        return None if data is None else np.asarray(Image.open(io.BytesIO(data)), np.float32) / 255

    def put(self, maps: Mapping[str, Floats]) -> None:
        self.cache.store(f"heat-{self.name}").put({key: _png(values) for key, values in maps.items()})


class DetectionStore:
    """The findings of the detector that `name` stands for: any number of detections for each item.

    An item's findings have a version: a hash of everything that they depend on, apart from the item's own
    content. It is 0 for an item that has not been searched. Outdated findings are used until replaced.
    """

    def __init__(self, cache: Cache, catalogue: Catalogue, name: str) -> None:
        self._store, self._catalogue = cache.store(f"sightings-{name}"), catalogue
        self.anomaly_maps = AnomalyMapStore(cache, name)
        self._records: NDArray[np.void] = np.zeros(0, _RECORD)
        self._loaded_for: Ints = np.zeros(0, np.uint64)

    @property
    def versions(self) -> Ints:
        return self._best["version"]

    @property
    def best_scores(self) -> Floats:
        """(items, 2): the motion and appearance of each item's best detection, or NaN."""
        return self._best["scores"]

    def best_boxes(self, items: Ints) -> Floats:
        """(items, 4): the box of each one's best detection, or NaN."""
        return self._best["box"][items]

    def of(self, items: Ints) -> list[list[Detection]]:
        """All the detections in each of the items, best first."""
        keys = self._catalogue.keys(items)
        found = dict(self._store.get(keys))
        rows = (np.frombuffer(found.get(key, b"")[_VERSION.itemsize :], _DETECTION).tolist() for key in keys)
        return [[Detection(Region(*row[:4]), *row[4:]) for row in each] for each in rows]

    def add(self, found: Mapping[str, tuple[int, Findings]]) -> None:
        """Save findings, which are given by feature key, each with its version."""
        entries = {key: _entry(version, findings) for key, (version, findings) in found.items()}
        self.anomaly_maps.put(
            {key: each.anomaly_map for key, (_, each) in found.items() if each.anomaly_map is not None}
        )
        self._store.put(entries)
        contents, ids = self._catalogue.content_ids, np.fromiter(map(content_id, found), np.uint64)
        items, order = np.flatnonzero(np.isin(contents, ids)), np.argsort(ids)
        made = _records(list(entries.values()))
        self._best[items] = made[order[np.searchsorted(ids[order], contents[items])]]

    def recheck(self) -> bool:
        """Forget the findings that the cache has lost, and say whether there were any."""
        kept = np.fromiter(map(content_id, self._store.keys()), np.uint64)
        lost = (self.versions != 0) & ~np.isin(self._catalogue.content_ids, kept)
        self._best[lost] = _records([_entry(0, Findings())])
        return bool(lost.any())

    @property
    def _best(self) -> NDArray[np.void]:
        """A record for each item, with its version and its best detection. They are held in memory."""
        contents = self._catalogue.content_ids
        self._records = grown(self._records, len(contents))
        self._loaded_for = grown(self._loaded_for, len(contents))
        # Adding 1 tells a row that was never loaded from one whose content id is 0.
        wanted = contents + np.uint64(1)
        if len(new := np.flatnonzero(self._loaded_for[: len(contents)] != wanted)):
            keys = self._catalogue.keys(new)
            found, nothing = dict(self._store.get(keys)), _entry(0, Findings())
            self._records[new] = _records([found.get(key, nothing) for key in keys])
            self._loaded_for[new] = wanted[new]
        return self._records[: len(contents)]


def _entry(version: int, findings: Findings) -> bytes:
    rows = [(*each.box, each.motion, each.appearance) for each in findings.detections]
    return np.array(version, _VERSION).tobytes() + np.array(rows, "<f4").tobytes()


def _records(entries: list[bytes]) -> NDArray[np.void]:
    return np.frombuffer(b"".join((each + _NO_DETECTION)[: _RECORD.itemsize] for each in entries), _RECORD)


def _png(values: Floats) -> bytes:
    small = resized(values, tuple(np.minimum(values.shape, _MAP_SIDE)))
    buffer = io.BytesIO()
    Image.fromarray((255 * small.clip(0, 1)).round().astype(np.uint8)).save(buffer, "PNG")
    return buffer.getvalue()
