"""The items that a method is given to learn from."""

from typing import NamedTuple

import numpy as np
from xxhash import xxh3_128

from fsosr.arrays import Ints
from fsosr.methods.method import UNLABELLED

_MOST_LABELLED_WITH_PATCHES = 4000
_LEAST_PER_LABEL = 5


class TrainingSet(NamedTuple):
    """Items to learn from, with their labels and scenes, in an order that depends on their content alone."""

    ids: Ints
    content_ids: Ints
    labels: Ints
    scenes: Ints

    def fingerprint(self, *context: str) -> str:
        """A hash of the context, the items and their labels. It leaves out their scenes."""
        return xxh3_128(
            repr(context).encode() + self.content_ids.tobytes() + self.labels.tobytes()
        ).hexdigest()

    def for_patches(self) -> "TrainingSet":
        """Keep only the first items of each large class, as a patch map is 20 times the tokens' size."""
        given = np.unique(self.labels[self.labels != UNLABELLED])
        kept = self.labels == UNLABELLED
        for label in given:
            room = max(_MOST_LABELLED_WITH_PATCHES // len(given), _LEAST_PER_LABEL)
            kept[np.flatnonzero(self.labels == label)[:room]] = True
        return TrainingSet(*(field[kept] for field in self))
