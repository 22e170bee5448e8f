"""The vision-language model's features. They are of the part of each item that the methods see."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from fsosr.arrays import Ints, Mask, grown
from fsosr.features.cache import CachedFeatures, feature_key
from fsosr.features.reading import FileParts
from fsosr.features.second import SECOND
from fsosr.features.space import FeatureSpace
from fsosr.images.region import WHOLE, Region
from fsosr.session.storage.catalogue import Catalogue
from fsosr.session.storage.feature_store import FeatureRequest, FeatureStore
from fsosr.session.storage.item_columns import content_id
from fsosr.session.storage.memo import Memo
from fsosr.subjects.close_look import crop_of

_READ = np.uint64(0x9E3779B97F4A7C15)
"""This is mixed into an item's version, so that the version changes once the second network has read it."""


class SecondFeatures:
    """In every method, `first` is the backbone's feature space and `second` is the second network's."""

    def __init__(self, catalogue: Catalogue, features: FeatureStore) -> None:
        self._catalogue, self._features = catalogue, features
        self._crop_ids: Ints = np.empty(0, np.uint64)
        self._cropped: Ints = np.empty(0, np.uint64)
        self._read = Memo[Mask]()

    @property
    def space(self) -> FeatureSpace | None:
        """The second network's space on this computer, or None if its files are not there."""
        return self._features.space_of(SECOND)

    def here(self, second: FeatureSpace | None) -> FeatureSpace | None:
        """The same space at this computer's precision."""
        return self.space if self.is_at_hand(second) else second

    def is_at_hand(self, second: FeatureSpace | None) -> bool:
        """Whether this computer has the network that made the space, and so the words that go with it."""
        return second is not None and second.is_like(self.space)

    def content_ids(self, first: FeatureSpace) -> Ints:
        """For each item, a hash of the picture or crop that is to be read. It is 0 until there is a crop."""
        if not first.of_crops:
            return self._catalogue.content_ids
        versions, count = self._features.versions(first), len(self._catalogue)
        self._crop_ids, self._cropped = grown(self._crop_ids, count), grown(self._cropped, count)
        new = np.flatnonzero(self._cropped[:count] != versions)
        self._crop_ids[new], self._cropped[new] = list(map(content_id, self.keys(new, first))), versions[new]
        return self._crop_ids[:count] * (versions != self._catalogue.content_ids)

    def read(self, first: FeatureSpace, second: FeatureSpace | None) -> Mask:
        """The items whose features from the second network are in the cache."""
        if not second:
            return np.zeros(len(self._catalogue), bool)
        request = FeatureRequest(SECOND, second)
        if not first.of_crops:
            return self._features.cached(request)
        has, version = self._features.held(request).__contains__, (first, second, self._revision)
        return self._read.get(version, lambda: np.fromiter(map(has, self.content_ids(first).tolist()), bool))

    def versions(self, first: FeatureSpace, second: FeatureSpace | None) -> Ints:
        """A number for each item that changes when its features in either space do."""
        return self._features.versions(first) ^ (self.read(first, second) * _READ)

    def joined(self, features: CachedFeatures, items: Ints, second: FeatureSpace | None) -> CachedFeatures:
        """The items' `features`, joined by the second network's for the items that it has read."""
        if not second:
            return features
        read = self.read(features.space, second)[items].tolist()
        keys = [key * has for key, has in zip(self.keys(items, features.space), read, strict=True)]
        return replace(features, second_space=second, second_keys=keys)

    def keys(self, items: Ints, first: FeatureSpace) -> list[str]:
        parts = zip(items.tolist(), self._regions(items, first), strict=True)
        return [feature_key(self._catalogue.picture_key(item), region) for item, region in parts]

    def files(self, items: Ints, first: FeatureSpace) -> list[FileParts]:
        """What to read for the items, in their order, with each file once."""
        regions: dict[Path, list[Region | None]] = {}
        for path, region in zip(self._catalogue.paths(items), self._regions(items, first), strict=True):
            regions.setdefault(path, []).append(region)
        return [FileParts(path, tuple(parts)) for path, parts in regions.items()]

    @property
    def _revision(self) -> int:
        return self._features.revision + self._catalogue.revision

    def _regions(self, items: Ints, first: FeatureSpace) -> list[Region | None]:
        if not first.of_crops:
            return list(map(self._catalogue.region, items.tolist()))
        boxes = self._features.detections(first).best_boxes(items)
        return list(map(self._crop, items.tolist(), boxes.tolist()))

    def _crop(self, item: int, box: list[float]) -> Region:
        region, file = self._catalogue.region(item) or WHOLE, self._catalogue.file_of(item)
        return region if np.isnan(box[0]) else crop_of(Region(*box), region, file.width, file.height)
