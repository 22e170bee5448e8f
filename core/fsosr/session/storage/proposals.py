"""The boxes that the object detector proposes. They count as objects, but have no row until answered."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fsosr.arrays import Floats, Ints, Mask, grown
from fsosr.detectors.boxes import SAME_PLACE, overlaps
from fsosr.images.boxes import DEFAULT_LEAST_SCORE
from fsosr.jobs import OBJECTS
from fsosr.labels import Rank
from fsosr.scenes.partitions import members
from fsosr.session.storage.answers import Copies
from fsosr.session.storage.catalogue import Catalogue
from fsosr.session.storage.decisions import NO_ROW, ROLE_CODE, Decisions
from fsosr.session.storage.job import background_of, job_of
from fsosr.session.storage.rows import Role

_SAME_AS_REMOVED = 0.5
_LISTING = np.dtype([("content", np.uint64), ("version", np.uint64), ("down_to", float), ("doubt", float)])


class Lessons(NamedTuple):
    """What the detector learns from, as masks of items.

    complete: the whole images in which all objects have boxes. mistakes: the boxes that hold no object.
    """

    complete: Mask
    objects: Mask
    mistakes: Mask


class Proposals:
    """Holds the boxes that were found in each image, and works out which of them to propose.

    That follows from the user's decisions alone, so an answer or an undo shows at once, without the detector.
    """

    def __init__(self, catalogue: Catalogue, decisions: Decisions) -> None:
        self._catalogue, self._decisions = catalogue, decisions
        self._scores: Floats = np.zeros(0, np.float32)
        self._listings = np.zeros(0, _LISTING)
        self._is_held = False
        self.revision = 0

    @property
    def is_on(self) -> bool:
        """Unless the user has said otherwise, the first drawn box turns proposals on in the job `objects`."""
        decisions = self._decisions
        if (chosen := decisions.setting("find")) is not None:
            return bool(chosen)
        is_counting = decisions.setting("job") == OBJECTS.name
        return is_counting and bool(decisions.codes(len(self._catalogue)).is_drawn.any())

    @property
    def least_score(self) -> float:
        return float(self._decisions.setting("least_score", DEFAULT_LEAST_SCORE))

    @property
    def scores(self) -> Floats:
        """The detector's score for each box that it found, and 0 for every other item."""
        self._scores = grown(self._scores, len(self._catalogue))
        return self._scores[: len(self._catalogue)]

    @property
    def searched(self) -> Mask:
        """The whole images whose findings are listed here."""
        contents = self._catalogue.content_ids
        return np.equal(self._column("content"), contents) & (contents != 0)

    @property
    def doubts(self) -> Floats:
        """For each searched image, how unsure the detector was in it."""
        return self._column("doubt")

    def are_listed(self, versions: Ints) -> Mask:
        """The images whose listed findings have these versions, and go down to the least score."""
        is_enough = self._column("down_to") <= self.least_score
        return self.searched & (self._column("version") == versions) & is_enough

    def put(self, image: int, version: int, scores: Mapping[int, float], doubt: float) -> None:
        """Replace an image's findings with these boxes, which are all that reach the least score."""
        catalogue = self._catalogue
        self.scores[catalogue.items_of(catalogue.file_of(image).id)] = 0
        self.scores[list(scores)] = list(scores.values())
        self._listings = grown(self._listings, len(catalogue))
        self._listings[image] = catalogue.content_ids[image], version, self.least_score, doubt
        self.revision += 1

    def hold(self) -> None:
        """The detector learns no more until the session is closed."""
        self._is_held = True
        self.revision += 1

    def lessons(self, copies: Copies) -> Lessons:
        """Only what a person or a box file has said. A proposal that was accepted unseen teaches nothing."""
        catalogue, images = self._catalogue, self._catalogue.image_ids
        stored = self._decisions.codes(len(catalogue))
        boxes, labels = copies.holders(stored.role != NO_ROW), copies.holders(stored.rank != Rank.SUGGESTED)
        role, is_drawn = stored.role[boxes], stored.is_drawn[boxes]
        is_answered, class_id = stored.rank[labels] == Rank.ANSWERED, stored.class_id[labels]
        background = background_of(self._decisions, job_of(self._decisions))
        has_subject = (class_id >= 0) & (class_id != background)
        is_empty = is_answered & (class_id == background)

        is_box = (role == ROLE_CODE[Role.OBJECT]) | (role == ROLE_CODE[Role.MAIN])
        is_false = is_box & is_answered & ~has_subject
        is_object = is_box & ~is_false
        # A picture that has a class of its own shows something that has no box.
        complete = (self._finished(copies) & ~has_subject) | (is_empty & ~self._in_image(is_object))
        complete &= ~catalogue.has_box
        # Whole images teach far more than single confirmations, each of which would start the search anew.
        is_sure = is_drawn if (is_object & complete[images]).any() else is_drawn | is_answered
        objects = is_object & (complete[images] | is_sure)
        is_removed = (role == ROLE_CODE[Role.REMOVED]) & ~is_drawn
        return Lessons(complete, objects, is_false | is_removed)

    def to_search(self, copies: Copies) -> Mask:
        """The whole images that get proposals.

        Until an image is finished, the detector is rough and changes with every box. It then keeps to the
        images that have boxes, unless the user asked for all.
        """
        catalogue, decisions = self._catalogue, self._decisions
        if not self.is_on:
            return np.zeros(len(catalogue), bool)
        lessons = self.lessons(copies)
        wanted = catalogue.scanned & ~catalogue.has_box & ~lessons.complete & ~self._finished(copies)
        wanted &= catalogue.frames["length"] == 0
        if self._is_held or decisions.setting("frozen"):
            return wanted
        if decisions.setting("find") or (lessons.objects & lessons.complete[catalogue.image_ids]).any():
            return wanted & lessons.objects.any()
        return wanted & self._in_image(lessons.objects)

    def proposed(self, copies: Copies) -> Mask:
        """The found boxes that are strong enough, and that lie where the user has said nothing."""
        catalogue, images = self._catalogue, self._catalogue.image_ids
        proposed = self.scores >= self.least_score
        if not proposed.any():
            return proposed
        role = self._decisions.codes(len(catalogue)).role
        role = role[copies.holders(role != NO_ROW)]
        proposed &= (self.to_search(copies) & self.searched)[images] & (role == NO_ROW)
        said = (role != NO_ROW) & self._in_image(proposed)[images]
        items = np.flatnonzero(said | (proposed & self._in_image(said)[images]))
        for rows in filter(len, members(images[items])):
            boxes = np.array([catalogue.boxes[item] for item in items[rows].tolist()])
            own, is_said = items[rows], said[items[rows]]
            limits = np.where(role[own[is_said]] == ROLE_CODE[Role.REMOVED], _SAME_AS_REMOVED, SAME_PLACE)
            proposed[own[~is_said]] = (overlaps(boxes[~is_said], boxes[is_said]) < limits).all(axis=1)
        return proposed

    def _finished(self, copies: Copies) -> Mask:
        own = self._decisions.codes(len(self._catalogue)).is_finished
        return own[copies.holders(own)]

    def _in_image(self, items: Mask) -> Mask:
        """The whole images of these items."""
        return np.bincount(self._catalogue.image_ids[items], minlength=len(items)) > 0

    def _column(self, name: str) -> Floats:
        self._listings = grown(self._listings, len(self._catalogue))
        return self._listings[name][: len(self._catalogue)]
