"""The second network's features of all items, held small enough in memory to be searched at once."""

import numpy as np

from fsosr.arrays import Floats, Ints, grown, unit
from fsosr.features.cache import Cache
from fsosr.features.space import FeatureSpace
from fsosr.progress import Progress, Steps
from fsosr.session.storage.second_features import SecondFeatures

_LOADED_AT_ONCE = 2048
_SCORED_AT_ONCE = 256
"""So few that they stay in the core's cache as floats."""


class SearchIndex:
    """A byte for each number, and a scale for each item. Nothing is loaded until the first search."""

    def __init__(self, second: SecondFeatures, cache: Cache) -> None:
        self._second, self._cache = second, cache
        self._codes = np.empty((0, 0), np.int8)
        self._scales: Floats = np.empty(0, np.float32)
        self._content_ids: Ints = np.empty(0, np.uint64)

    def load(self, items: Ints, first: FeatureSpace) -> Steps[None]:
        """Take in these items, which the second network has read."""
        contents, space = self._second.content_ids(first).copy(), self._second.space
        assert space is not None
        self._content_ids = grown(self._content_ids, len(contents))
        self._scales = grown(self._scales, len(contents))
        new = items[self._content_ids[items] != contents[items]]
        for start in range(0, len(new), _LOADED_AT_ONCE):
            block = new[start : start + _LOADED_AT_ONCE]
            features = self._cache.features(space, self._second.keys(block, first))
            vectors = unit(features.class_token)
            scales = np.abs(vectors).max(axis=1) / 127
            codes = (vectors / scales[:, None]).round().astype(np.int8)
            self._codes = grown(self._codes if len(self._codes) else codes[:0], len(contents))
            self._codes[block], self._scales[block], self._content_ids[block] = codes, scales, contents[block]
            yield Progress("Preparing the search", start, len(new))

    def cosines(self, items: Ints, meanings: Floats) -> Floats:
        """(items, meanings), for items that have been loaded."""
        cosines = np.empty((len(items), len(meanings)), np.float32)
        for start in range(0, len(items), _SCORED_AT_ONCE):
            block = slice(start, start + _SCORED_AT_ONCE)
            cosines[block] = self._codes[items[block]].astype(np.float32) @ meanings.T
        return cosines * self._scales[items, None]
