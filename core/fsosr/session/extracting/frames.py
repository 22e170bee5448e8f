"""What the detector compares each item with, and so when it has to search one again."""

from functools import cache

import numpy as np
from xxhash import xxh3_64_intdigest

from fsosr.arrays import Ints
from fsosr.detectors.detector import Frame
from fsosr.detectors.subject import BackgroundModel
from fsosr.features.cache import background_key
from fsosr.images.region import WHOLE, Region
from fsosr.scenes.grouping import NO_CAMERA, Grouping
from fsosr.session.storage.catalogue import Catalogue

_NEIGHBOURS = 6
_OF_CAMERA = 7
_VERSION = 2
"""Raised whenever the same inputs would give another detection."""


class SessionFrames:
    """A session's items as `Frame`s, at one moment.

    A still's neighbours are the other stills of its burst, and a clip's only one is its own background.
    An object neither has neighbours nor is one.
    """

    def __init__(self, catalogue: Catalogue, grouping: Grouping) -> None:
        self._catalogue, self._grouping = catalogue, grouping
        self.ids, self._event, burst = catalogue.content_ids.copy(), grouping.event, grouping.burst
        self._is_clip = ~catalogue.has_box & (catalogue.frames["length"] > 0)
        is_still = ~catalogue.has_box & ~self._is_clip
        members = np.flatnonzero(is_still & (grouping.original == np.arange(len(self.ids))))
        self._members = members[np.lexsort((grouping.place[members], burst[members]))]
        self._member_bursts, count = burst[self._members], burst.max(initial=0) + 1
        self.sizes: Ints = np.bincount(self._member_bursts, minlength=count)[burst] * is_still
        """How many frames each item and its neighbours are."""
        self.sizes[self._is_clip] = 2
        # The sum of its frames' ids stands for the contents of a burst.
        sums = np.zeros(count, np.uint64)
        np.add.at(sums, self._member_bursts, self.ids[self._members])
        self._event_ids: Ints = np.where(self._is_clip, self.ids, sums[burst])

    def of(self, items: Ints, with_neighbours: bool, owners: Ints) -> list[Frame]:
        """`owners` are the content ids of the pictures in the bank."""
        catalogue, owning = self._catalogue, np.flatnonzero(np.isin(self.ids, owners))
        of_camera = cache(self._stills_of)
        return [
            Frame(
                int(self.ids[item]),
                path,
                catalogue.picture_key(item),
                catalogue.region(item) or WHOLE,
                self._neighbours(item) if with_neighbours and self.sizes[item] > 1 else (),
                tuple(self.ids[owning[self._event[owning] == self._event[item]]].tolist()),
                int(self.sizes[item]),
                of_camera=() if self._is_clip[item] else of_camera(self._grouping.camera[item]),
            )
            for item, path in zip(items.tolist(), catalogue.paths(items), strict=True)
        ]

    def versions(self, background: BackgroundModel, drawn: dict[int, Region]) -> Ints:
        """For each item, a number that is never 0 and stands for all that its detection depends on.

        `drawn` has the user's boxes by content id.
        """
        bank = background.bank
        assert bank is not None
        made_of = bank.centre.tobytes() + bank.owners.tobytes() + bank.twins.tobytes()
        bank_id = np.uint64(xxh3_64_intdigest(made_of, background.skips_bars + 2 * background.is_steady))
        versions = self._event_ids * ((self.sizes > 1) & background.moves)
        versions += bank_id * background.needs_patches(self.ids, self.sizes)
        for item in np.flatnonzero(np.isin(self.ids, np.array(list(drawn), np.uint64))):
            versions[item] ^= np.uint64(xxh3_64_intdigest(repr(drawn[int(self.ids[item])]).encode()))
        return (versions + np.uint64(2 * _VERSION)) | np.uint64(1)

    def _stills_of(self, camera: int) -> tuple[Frame, ...]:
        """A few of them, chosen by content."""
        catalogue = self._catalogue
        items = self._members[(self._grouping.camera[self._members] == camera) & (camera != NO_CAMERA)]
        items = items[np.argsort(self.ids[items])[:_OF_CAMERA]]
        return tuple(
            Frame(int(self.ids[item]), path, catalogue.file_of(item).digest, WHOLE)
            for item, path in zip(items.tolist(), catalogue.paths(items), strict=True)
        )

    def _neighbours(self, item: int) -> tuple[str, ...]:
        if self._is_clip[item]:
            return (background_key(self._catalogue.file_of(item).digest),)
        start, place = np.searchsorted(self._member_bursts, self._grouping.burst[item]), self._grouping.place
        others = self._members[start : start + self.sizes[item]]
        others = others[others != self._grouping.original[item]]
        nearest = others[np.argsort(np.abs(place[others] - place[item]), kind="stable")[:_NEIGHBOURS]]
        return tuple(map(self._catalogue.picture_key, nearest.tolist()))
