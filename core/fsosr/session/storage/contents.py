"""Which items count in a session, what labels they have, and what may be learnt from them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from fsosr.arrays import Ints, Mask
from fsosr.images.region import Region
from fsosr.jobs import JobKind
from fsosr.methods.method import REJECTED, UNLABELLED
from fsosr.results import Status
from fsosr.scenes.events import DEFAULT_GAP
from fsosr.scenes.grouping import Grouping, Root, group_frames
from fsosr.session.snapshot import CODE, NO_CLASS, STATUSES, UNDECIDED, Label, ObjectInfo
from fsosr.session.storage.catalogue import Catalogue
from fsosr.session.storage.copies import Copies
from fsosr.session.storage.decisions import Decisions
from fsosr.session.storage.job import background_of, job_of, would_be_background
from fsosr.session.storage.memo import Memo
from fsosr.session.storage.objects import with_objects
from fsosr.session.storage.training_set import TrainingSet


class Answers(NamedTuple):
    """What the user has said of each item or of a copy of it, and whether the item is shown."""

    status: Ints
    class_id: Ints
    shown: Mask


class Contents:
    """The catalogue and the decisions read together. Every array has a row per item."""

    def __init__(self, catalogue: Catalogue, decisions: Decisions) -> None:
        self.catalogue, self.decisions = catalogue, decisions
        self._order, self._copies, self._answers = Memo[Ints](), Memo[Copies](), Memo[Answers]()
        self._grouping = Memo[tuple[Grouping, Grouping]]()
        self.withheld, self._withholdings = np.empty(0, np.int64), 0
        self.focus: Path | None = None
        """If it is set, only the items of the scanned folders in and around this one need features."""

    @property
    def revision(self) -> int:
        return self.catalogue.revision + self.decisions.revision + self._withholdings

    @property
    def answers(self) -> Answers:
        return self._answers.get(self.revision, self._share_labels)

    @property
    def decided(self) -> Mask:
        """The items that are confirmed, accepted or rejected."""
        return np.not_equal(self.answers.status, UNDECIDED)

    @property
    def shown(self) -> Mask:
        """The session's items: all that are in a scanned folder, and all others that have a label.

        An example gives way to its copy in a scanned folder, and a missing file to any, so each counts once.
        An image that has objects gives way to those, all of them.
        """
        return self.answers.shown

    @property
    def images(self) -> Mask:
        """The whole images that are shown, or whose objects are."""
        images = np.zeros(len(self.catalogue), bool)
        images[self.catalogue.image_ids[self.shown]] = True
        return images

    @property
    def sources(self) -> Ints:
        """Where each item's label, or that of its copy, came from: an index into `Decisions.source_names`."""
        sources, copies = self.decisions.sources(len(self.catalogue)), self._copies_now()
        own = sources[copies.items]
        sources[copies.items] = np.where(own >= 0, own, copies.agreed(own, among=own >= 0))
        return np.maximum(sources, 0)

    @property
    def is_mostly_objects(self) -> bool:
        """Whether objects outnumber the whole images, less those accepted unseen, such as empty frames."""
        is_object = self.decisions.objects(len(self.catalogue))
        images = self.shown & ~is_object & (self.answers.status != CODE[Status.ACCEPTED])
        return bool(np.count_nonzero(self.shown & is_object) > np.count_nonzero(images))

    @property
    def lost(self) -> Mask:
        """The items that have a label, but no file."""
        return self.shown & self.catalogue.missing

    @property
    def scenes(self) -> Ints:
        """Equal for the items that are not independent, which no test may have on both sides."""
        return self._groupings()[0].scene[self.catalogue.image_ids]

    @property
    def look(self) -> str:
        """As the user set it: auto, whole or close."""
        return str(self.decisions.setting("look", "auto"))

    @property
    def job(self) -> JobKind:
        return job_of(self.decisions)

    @property
    def background(self) -> int | None:
        """The id of the background class."""
        return background_of(self.decisions, self.job)

    def is_background(self, name: str) -> bool:
        return would_be_background(self.decisions, self.job, name)

    @property
    def subject_boxes(self) -> dict[int, Region]:
        """Where the user has said that each picture's subject is, by the picture's id."""
        return self.decisions.subject_boxes

    @property
    def is_withholding(self) -> bool:
        return self._withholdings > 0

    @property
    def event_gap(self) -> float:
        return float(self.decisions.setting("event_gap", DEFAULT_GAP))

    @property
    def grouping(self) -> Grouping:
        """The cameras and events of the items that are shown. It is a new value only if they may differ."""
        return self._groupings()[1]

    def objects_in(self, image: int) -> dict[int, ObjectInfo]:
        items = self.catalogue.items_of(self.catalogue.file_of(image).id)[1:]
        return {item: info for item in items if (info := self.decisions.object(item)) and not info.removed}

    def label(self, item: int) -> Label | None:
        """Its own, or else that of its copies."""
        status, class_id = int(self.answers.status[item]), int(self.answers.class_id[item])
        shared = Label(STATUSES[status], None if class_id == NO_CLASS else class_id)
        return self.decisions.label(item) or (None if status == UNDECIDED else shared)

    def withhold(self, items: Mask) -> None:
        """For a test: act as if just these items had no label, without recording that."""
        self.withheld = np.flatnonzero(items)
        self._withholdings += 1

    def shown_and(self, negatives: list[int]) -> Mask:
        """The items that need features: a model's negatives may lie outside the scanned folders."""
        wanted = self.shown.copy()
        wanted[negatives] |= ~self._set_aside()[negatives]
        if self.focus:
            wanted &= ~np.isin(self.catalogue.folder_ids, list(self.folders_out_of_focus))
        return wanted

    @property
    def folders_out_of_focus(self) -> set[int]:
        focus = self.focus
        return {
            folder.id
            for folder in self.catalogue.folders
            if focus and not (folder.path.is_relative_to(focus) or focus.is_relative_to(folder.path))
        }

    def copies_of(self, items: Ints) -> Ints:
        """The items that show the same pictures as these, as far as they are shown or have a label."""
        pictures, candidates = self.catalogue.picture_ids, self._copies_now().items
        own_status = self.decisions.labels(len(self.catalogue))[0][candidates]
        candidates = candidates[(self.shown | self.images)[candidates] | (own_status != UNDECIDED)]
        return candidates[np.isin(pictures[candidates], pictures[items])]

    def labels(self, negatives: list[int] | None = None) -> Ints:
        """The labels that a method may learn from: not the accepted ones, which are its own."""
        status, class_id, shown = self.answers
        labels = np.full(len(status), UNLABELLED)
        if negatives:
            labels[negatives] = np.where(status[negatives] == UNDECIDED, REJECTED, UNLABELLED)
        labels[shown & (status == CODE[Status.REJECTED])] = REJECTED
        return np.where(shown & (status == CODE[Status.CONFIRMED]), class_id, labels)

    def training_set(self, usable: Mask, labels: Ints, unlabelled: int) -> TrainingSet:
        """All the usable labelled items, and a fair sample of that many others, without exact copies.

        The sample is the items with the lowest content hashes, so that it is the same however the files
        are named and however their scan was split.
        """
        contents = self.catalogue.content_ids
        order = self._order.get(self.catalogue.revision, contents.argsort)
        taught = np.flatnonzero(usable & (labels != UNLABELLED))
        taught = taught[np.lexsort((labels[taught], contents[taught]))]
        taught = taught[_starts(contents[taught]) | _starts(labels[taught])]
        rest = order[(usable & self.shown & (labels == UNLABELLED) & ~self._without_detections())[order]]
        rest = rest[_starts(contents[rest])][: unlabelled + len(taught)]
        ids = np.concatenate([taught, rest[~np.isin(contents[rest], contents[taught])][:unlabelled]])
        return TrainingSet(ids, contents[ids], labels[ids], self.scenes[ids])

    def _groupings(self) -> tuple[Grouping, Grouping]:
        """Of the whole images, and of the items that are shown."""
        version = self.catalogue.revision, self.event_gap, self.shown.tobytes()
        return self._grouping.get(version, self._group)

    def _group(self) -> tuple[Grouping, Grouping]:
        catalogue = self.catalogue
        roots = [Root(folder.path.name, folder.scanned) for folder in catalogue.folders]
        usable = self.images & (catalogue.content_ids != 0)
        images = group_frames(catalogue.frames, usable, catalogue.sources.listed(), roots, self.event_gap)
        if not catalogue.boxes:
            return images, images
        return images, with_objects(images, catalogue.image_ids, self.shown, catalogue.picture_ids)

    def _set_aside(self) -> Mask:
        """The images that have objects, and the boxes that are objects no longer."""
        image_ids, is_object = self.catalogue.image_ids, self.decisions.objects(len(self.catalogue))
        aside = self.catalogue.has_box & ~is_object
        aside[image_ids[is_object]] = True
        return aside

    def _without_detections(self) -> Mask:
        """Among objects, the whole images that were accepted. They would look like a crowd of strangers."""
        is_object = self.decisions.objects(len(self.catalogue))
        return (self.answers.status == CODE[Status.ACCEPTED]) & ~is_object & self.is_mostly_objects

    def _copies_now(self) -> Copies:
        return self._copies.get(self.catalogue.revision, lambda: Copies(self.catalogue.picture_ids))

    def _objects_of_examples(self, has_label: Mask, in_scan: Mask) -> Mask:
        """All the boxes in an image that has any label, unless a scanned copy stands in for it.

        Were only the labelled ones kept, a detection set would get the image without the others.
        """
        images, copies = self.catalogue.image_ids, self._copies_now()
        is_example = np.zeros(len(images), bool)
        is_example[images[has_label & ~self.catalogue.missing]] = True
        is_example[copies.items[copies.any(in_scan[copies.items])]] = False
        return is_example[images] & self.catalogue.has_box

    def _share_labels(self) -> Answers:
        catalogue, copies = self.catalogue, self._copies_now()
        status, class_id = (column.copy() for column in self.decisions.labels(len(catalogue)))
        scanned = np.array([folder.scanned for folder in catalogue.folders], bool)
        in_scan = scanned[catalogue.folder_ids] & ~catalogue.missing
        aside = self._set_aside()
        in_scan &= ~aside | ~catalogue.has_box
        has_label = status != UNDECIDED
        shown = (in_scan | has_label | self._objects_of_examples(has_label, in_scan)) & ~aside

        items = copies.items
        has_own = status[items] != UNDECIDED
        label = (class_id[items].astype(np.int64) + 1) * len(STATUSES) + status[items]
        shared = copies.agreed(label, among=has_own)
        inherits = ~has_own & (shared >= 0)
        label[inherits] = shared[inherits]
        class_id[items[inherits]] = label[inherits] // len(STATUSES) - 1
        status[items[inherits]] = label[inherits] % len(STATUSES)
        for preferred in (in_scan[items], has_own & ~catalogue.missing[items]):
            stands_in = copies.agreed(label, among=preferred & (has_own | inherits)) == label
            shown[items[has_own & stands_in & ~preferred & ~in_scan[items]]] = False
        status[self.withheld] = UNDECIDED
        return Answers(status, class_id, shown)


def _starts(values: Ints) -> Mask:
    """Where each run of equal values begins."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts
