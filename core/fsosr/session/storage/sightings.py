"""What the close look found in each item, as the cache keeps it beside the features of the crops."""

import io
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fsosr.arrays import Floats, Ints, grown
from fsosr.features.cache import Cache
from fsosr.features.space import FeatureSpace
from fsosr.images.region import WHOLE, Region
from fsosr.session.storage.catalogue import Catalogue
from fsosr.session.storage.item_columns import content_id
from fsosr.subjects.looking import Sighting, crop_of

RECORD = np.dtype([("inputs", "<u8"), ("box", "<f4", 4), ("peaks", "<f4", 2)])
"""`inputs` stands for all that the look depended on besides the item's own content, and is 0 for no look."""
Records = NDArray[np.void]


@dataclass(frozen=True)
class HeatMapStore:
    """Reads heat maps, from 0 to 1, by feature key. Small enough to send to another process."""

    cache: Cache
    space: FeatureSpace

    def get(self, key: str) -> Floats | None:
        data = dict(self.cache.store(f"heat-{self.space.key}").get([key])).get(key)
        return None if data is None else np.asarray(Image.open(io.BytesIO(data)), np.float32) / 255

    def put(self, maps: Mapping[str, Floats]) -> None:
        self.cache.store(f"heat-{self.space.key}").put({key: _png(heat) for key, heat in maps.items()})


class Sightings:
    """Those of one feature space. A new look at an item replaces the old one, which serves until then."""

    def __init__(self, cache: Cache, catalogue: Catalogue, space: FeatureSpace) -> None:
        self._store, self._catalogue = cache.store(f"sightings-{space.key}"), catalogue
        self.heat_maps = HeatMapStore(cache, space)
        self._records: Records = np.zeros(0, RECORD)
        self._loaded_for: Ints = np.zeros(0, np.uint64)

    @property
    def records(self) -> Records:
        """A row for each item."""
        contents = self._catalogue.content_ids
        self._records = grown(self._records, len(contents))
        self._loaded_for = grown(self._loaded_for, len(contents))
        if len(new := np.flatnonzero(self._loaded_for[: len(contents)] != contents)):
            keys = self._catalogue.keys(new)
            found, nothing = dict(self._store.get(keys)), bytes(RECORD.itemsize)
            self._records[new] = np.frombuffer(b"".join(found.get(key, nothing) for key in keys), RECORD)
            self._loaded_for[new] = contents[new]
        return self._records[: len(contents)]

    def boxes(self, items: Ints) -> Floats:
        """(items, 4): where their subjects were found, or NaN for those not looked at."""
        records = self.records[items]
        return np.where(records["inputs"][:, None] != 0, records["box"], np.float32(np.nan))

    def add(self, sightings: Mapping[str, tuple[int, Sighting]]) -> None:
        """By feature key, each with its `inputs`."""
        made = np.array([(inputs, s.box, (s.motion, s.distance)) for inputs, s in sightings.values()], RECORD)
        self.heat_maps.put({key: sighting.heat for key, (_, sighting) in sightings.items()})
        self._store.put({key: record.tobytes() for key, record in zip(sightings, made, strict=True)})
        contents, ids = self._catalogue.content_ids, np.fromiter(map(content_id, sightings), np.uint64)
        items, order = np.flatnonzero(np.isin(contents, ids)), np.argsort(ids)
        self.records[items] = made[order[np.searchsorted(ids[order], contents[items])]]

    def recheck(self) -> bool:
        """Forget those that the cache has lost, and say whether there were any."""
        kept = np.fromiter(map(content_id, self._store.keys()), np.uint64)
        lost = (self.records["inputs"] != 0) & ~np.isin(self._catalogue.content_ids, kept)
        self.records["inputs"][lost] = 0
        return bool(lost.any())


def crops_around(catalogue: Catalogue, items: Ints, boxes: Floats) -> list[Region]:
    """What a backbone is shown of the items, given their subjects' boxes; all of one whose box is NaN."""
    crops = []
    for item, box in zip(items.tolist(), boxes.tolist(), strict=True):
        region, file = catalogue.region(item) or WHOLE, catalogue.file_of(item)
        crops.append(region if np.isnan(box[0]) else crop_of(Region(*box), region, file.width, file.height))
    return crops


def _png(heat: Floats) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray((255 * heat.clip(0, 1)).round().astype(np.uint8)).save(buffer, "PNG")
    return buffer.getvalue()
