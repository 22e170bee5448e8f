"""What the close look compares each item with, and so when it has to look at one again."""

from functools import cached_property

import numpy as np
from xxhash import xxh3_64_intdigest

from fsosr.arrays import Ints, Mask
from fsosr.images.region import WHOLE, Region
from fsosr.session.storage.contents import Contents
from fsosr.subjects.finder import Finder
from fsosr.subjects.frames import Frame
from fsosr.subjects.looking import LookRequest

_NEIGHBOURS = 6
_VERSION = 1
"""Raised whenever the same inputs would give another sighting."""


class SessionFrames:
    """A session's items as `Frame`s, at one moment. An object has no neighbours, and is none."""

    def __init__(self, contents: Contents) -> None:
        self._catalogue, grouping = contents.catalogue, contents.grouping
        self.ids, self._event = self._catalogue.content_ids.copy(), grouping.event
        is_image = ~self._catalogue.has_box
        members = np.flatnonzero(is_image & (grouping.original == np.arange(len(self.ids))))
        self._members = members[np.lexsort((grouping.place[members], self._event[members]))]
        self._member_events, self._grouping = self._event[self._members], grouping
        count = self._event.max(initial=0) + 1
        self.sizes: Ints = np.bincount(self._member_events, minlength=count)[self._event] * is_image
        """How many frames each item's event has."""
        sums = np.zeros(count, np.uint64)
        np.add.at(sums, self._member_events, self.ids[self._members])
        self.event_ids: Ints = sums[self._event]
        """Stands for the contents of each item's event."""

    def of(self, items: Ints, with_neighbours: bool, owners: Ints) -> list[Frame]:
        """`owners` are the content ids of the pictures in the bank."""
        catalogue, owning = self._catalogue, np.flatnonzero(np.isin(self.ids, owners))
        return [
            Frame(
                int(self.ids[item]),
                path,
                catalogue.file_of(item).digest,
                catalogue.region(item) or WHOLE,
                self._neighbours(item) if with_neighbours and self.sizes[item] > 1 else (),
                tuple(self.ids[owning[self._event[owning] == self._event[item]]].tolist()),
            )
            for item, path in zip(items.tolist(), catalogue.paths(items), strict=True)
        ]

    def _neighbours(self, item: int) -> tuple[str, ...]:
        start, place = np.searchsorted(self._member_events, self._event[item]), self._grouping.place
        others = self._members[start : start + self.sizes[item]]
        others = others[others != self._grouping.original[item]]
        nearest = others[np.argsort(np.abs(place[others] - place[item]), kind="stable")[:_NEIGHBOURS]]
        return tuple(self._catalogue.file_of(other).digest for other in nearest.tolist())


class LookPlan:
    """How a finder is to look at each item. `drawn` has the user's boxes by content id."""

    def __init__(self, frames: SessionFrames, finder: Finder, drawn: dict[int, Region]) -> None:
        self.frames, self.finder, self.drawn = frames, finder, drawn

    @cached_property
    def by_distance(self) -> Mask:
        """Motion alone will do for most frames of a burst, and spares the slow half of the look.

        Two frames cannot tell which of them holds the subject. The examples get both clues, so that a
        single frame, which has no motion, can be weighed against them.
        """
        frames, finder = self.frames, self.finder
        examples = np.concatenate([finder.background_examples, finder.subject_examples])
        return (frames.sizes < 3) | np.isin(frames.ids, examples) | (not finder.moves)

    @cached_property
    def inputs(self) -> Ints:
        """For each item, a number that is never 0 and stands for all that its sighting depends on."""
        frames, bank = self.frames, self.finder.bank
        assert bank is not None
        bank_id = np.uint64(xxh3_64_intdigest(bank.centre.tobytes() + bank.owners.tobytes()))
        inputs = frames.event_ids * ((frames.sizes > 1) & self.finder.moves) + bank_id * self.by_distance
        for item in np.flatnonzero(np.isin(frames.ids, np.array(list(self.drawn), np.uint64))):
            inputs[item] ^= np.uint64(xxh3_64_intdigest(repr(self.drawn[int(frames.ids[item])]).encode()))
        return (inputs + np.uint64(2 * _VERSION)) | np.uint64(1)

    def questions(self, items: Ints) -> list[LookRequest]:
        assert self.finder.bank is not None
        frames = self.frames.of(items, self.finder.moves, self.finder.bank.owners)
        return [
            LookRequest(frame, by_distance, self.drawn.get(frame.id))
            for frame, by_distance in zip(frames, self.by_distance[items].tolist(), strict=True)
        ]
