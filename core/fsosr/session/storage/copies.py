"""The items that show the same picture, and so share a label."""

import numpy as np

from fsosr.arrays import Ints, Mask


class Copies:
    """`items` are those that have a copy, ascending, and `groups` numbers their pictures from 0."""

    def __init__(self, picture_ids: Ints) -> None:
        ordered = np.sort(picture_ids)
        repeated = np.unique(ordered[1:][(ordered[1:] == ordered[:-1]) & (ordered[1:] != 0)])
        self.items = np.flatnonzero(np.isin(picture_ids, repeated))
        self.groups = np.searchsorted(repeated, picture_ids[self.items])
        self._count = len(repeated)

    def any(self, marked: Mask) -> Mask:
        """For each of `items`, whether it or a copy is marked. `marked` has a row for each too."""
        return np.isin(self.groups, self.groups[marked])

    def agreed(self, values: Ints, among: Mask) -> Ints:
        """For each of `items`, the value that all its copies `among` these have; −1 if there is no such one.

        Both arguments have a row for each of `items`. The values are not negative.
        """
        low, high = np.full(self._count, np.iinfo(np.int64).max), np.full(self._count, -1)
        np.minimum.at(low, self.groups[among], values[among])
        np.maximum.at(high, self.groups[among], values[among])
        return np.where(low == high, high, -1)[self.groups]
