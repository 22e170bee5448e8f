"""Which items count in a session, what labels they have, and what may be learnt from them."""

from pathlib import Path

import numpy as np

from fsosr.arrays import Ints, Mask
from fsosr.images.region import Region
from fsosr.jobs import OBJECTS, JobKind
from fsosr.labels import Fields, Rank
from fsosr.methods.method import REJECTED, UNLABELLED
from fsosr.results import Origin
from fsosr.scenes.events import DEFAULT_GAP
from fsosr.scenes.grouping import Grouping, group_frames
from fsosr.scenes.objects import with_objects
from fsosr.scenes.stations import Deployment
from fsosr.session.snapshot import NO_CLASS
from fsosr.session.storage.answers import Answers, Copies, derive_answers
from fsosr.session.storage.catalogue import Catalogue
from fsosr.session.storage.decisions import NO_ROW, ROLE_CODE, Codes, Decisions
from fsosr.session.storage.job import background_of, job_of, would_be_background
from fsosr.session.storage.memo import Memo
from fsosr.session.storage.proposals import Proposals
from fsosr.session.storage.rows import Box, Label, Role
from fsosr.session.storage.survey import people_of, stored_deployments
from fsosr.session.storage.training_set import TrainingSet
from fsosr.survey.effort import Effort, efforts_of


class Contents:
    """The catalogue and the decisions read together. Every array has a row per item."""

    def __init__(self, catalogue: Catalogue, decisions: Decisions) -> None:
        self.catalogue, self.decisions = catalogue, decisions
        self._order, self._copies, self._answers = Memo[Ints](), Memo[Copies](), Memo[Answers]()
        self._holders = {name: Memo[Ints]() for name in ("boxes", "fields")}
        self._grouping = Memo[tuple[Grouping, Grouping]]()
        self.proposals = Proposals(catalogue, decisions)
        self.withheld, self._withholdings = np.empty(0, np.int64), 0
        self._focus: Path | None = None
        self._focus_changes = 0

    @property
    def revision(self) -> int:
        parts = self.catalogue, self.decisions, self.proposals
        return sum(part.revision for part in parts) + self._withholdings + self._focus_changes

    @property
    def answers(self) -> Answers:
        def derive() -> Answers:
            proposed = self.proposals.proposed(self.copies)
            return derive_answers(self.catalogue, self.decisions, self.copies, self.withheld, proposed)

        return self._answers.get(self.revision, derive)

    @property
    def copies(self) -> Copies:
        return self._copies.get(self.catalogue.revision, lambda: Copies(self.catalogue.picture_ids))

    @property
    def stored(self) -> Codes:
        """The items' own rows, before anything is derived from them."""
        return self.decisions.codes(len(self.catalogue))

    @property
    def decided(self) -> Mask:
        """The items that are confirmed, accepted or rejected."""
        return np.not_equal(self.answers.rank, Rank.SUGGESTED)

    @property
    def shown(self) -> Mask:
        """The session's items: all that are in a scanned folder, and all others that have a label.

        Each picture counts once, so an example is hidden if it has a scanned copy, and a missing file if it
        has any copy. An image is replaced by its objects, unless it has a label that none of them could take.
        """
        return self.answers.shown

    @property
    def images(self) -> Mask:
        """The whole images that are shown, or whose objects are."""
        images = np.zeros(len(self.catalogue), bool)
        images[self.catalogue.image_ids[self.shown]] = True
        return images

    @property
    def is_mostly_objects(self) -> bool:
        """Whether objects outnumber whole images. Images labelled unseen, like empty frames, do not count."""
        shown, is_object = self.shown, self.answers.is_object
        return bool(
            np.count_nonzero(shown & is_object) > np.count_nonzero(shown & ~is_object & ~self._unseen)
        )

    @property
    def finished(self) -> Mask:
        """The items in the pictures whose objects all have boxes."""
        own = self.stored.is_finished
        return own[self.copies.holders(own)][self.catalogue.image_ids] if own.any() else own.copy()

    @property
    def searched(self) -> Mask:
        """The items in the unfinished pictures that the detector has searched."""
        if not self.proposals.is_on:
            return np.zeros(len(self.catalogue), bool)
        searched = self.proposals.searched & self.proposals.to_search(self.copies)
        return searched[self.catalogue.image_ids]

    @property
    def unboxed(self) -> Mask:
        """The unlabelled whole images in a session whose classes describe objects. They get no suggestion."""
        is_of_objects = self.proposals.is_on
        if self.job is OBJECTS and not is_of_objects:
            answers = self.answers
            has_class = answers.shown & (answers.class_id != NO_CLASS) & (answers.class_id != self.background)
            is_of_objects = bool(has_class.any()) and bool(self.catalogue.has_box[has_class].all())
        if not is_of_objects:
            return np.zeros(len(self.catalogue), bool)
        return ~self.catalogue.has_box & ~self.decided

    @property
    def lost(self) -> Mask:
        """The items that have a label, but no file."""
        return self.shown & self.catalogue.missing

    @property
    def scenes(self) -> Ints:
        """Each item's scene. Items of one scene are not independent, so a test keeps them on one side."""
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

    @property
    def people(self) -> tuple[int, ...]:
        """The ids of the classes that show people."""
        return people_of(self.decisions, self.job)

    @property
    def people_names(self) -> list[str]:
        return [self.decisions.class_names[id_] for id_ in self.people]

    def is_background(self, name: str) -> bool:
        return would_be_background(self.decisions, self.job, name)

    @property
    def subject_boxes(self) -> dict[int, Region]:
        """Where the user has said that each picture's subject is, by the picture's id."""
        catalogue, role = self.catalogue, self.stored.role
        if not catalogue.boxes:
            return {}
        items = np.flatnonzero(role[self._box_holders] == ROLE_CODE[Role.SUBJECT]).tolist()
        return {int(catalogue.image_ids[item]): catalogue.boxes[item] for item in items}

    @property
    def next_classes(self) -> Ints:
        """For each rejected item, the lowest id that a class added after the rejection can have."""
        return self.stored.next_class[self.answers.holder]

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

    @property
    def efforts(self) -> list[Effort]:
        """The deployments, in the order of `Grouping.deployment`."""
        return efforts_of(self._groupings()[0], self.images)

    def label(self, item: int) -> Label | None:
        """The label that an item shows: its own, a copy's, or that of the box that speaks for it."""
        return self.decisions.label(int(self.answers.holder[item]))

    def box(self, item: int) -> Box | None:
        """The box that is stored for an item or for a copy of it. A proposal has none."""
        return self.decisions.box(int(self._box_holders[item]))

    def proposal(self, item: int) -> Box | None:
        """The box that an item would be stored with, if the detector has found it and it has none."""
        score = float(self.proposals.scores[item])
        return Box(Origin.FOUND, score=round(score, 4)) if score and not self.box(item) else None

    def objects_in(self, image: int) -> list[int]:
        items = self.catalogue.items_of(self.catalogue.file_of(image).id)[1:]
        return [item for item in items if self.answers.is_object[item]]

    def fields(self, item: int) -> Fields:
        return self.decisions.fields(int(self._field_holders[item]))

    def all_fields(self) -> dict[int, Fields]:
        """The fields of all the items that have any, by item id."""
        if not (has_fields := self.stored.has_fields).any():
            return {}
        return {item: self.fields(item) for item in np.flatnonzero(has_fields[self._field_holders]).tolist()}

    def withhold(self, items: Mask) -> None:
        """For a test: act as if just these items had no label, without recording that."""
        self.withheld = np.flatnonzero(items)
        self._withholdings += 1

    def focus_on(self, folder: Path | None) -> None:
        """From now on, only the folders in and around this one need features. With None, all of them do."""
        self._focus = folder
        self._focus_changes += 1

    def shown_and(self, negatives: list[int]) -> Mask:
        """The items that need features: those that are shown, and a model's `negatives` from elsewhere."""
        wanted = self.shown.copy()
        wanted[negatives] |= ~self.catalogue.has_box[negatives] & ~self.images[negatives]
        if self._focus:
            wanted &= ~np.isin(self.catalogue.folder_ids, list(self.folders_out_of_focus))
        return wanted

    @property
    def folders_out_of_focus(self) -> set[int]:
        focus = self._focus
        return {
            folder.id
            for folder in self.catalogue.folders
            if focus and not (folder.path.is_relative_to(focus) or focus.is_relative_to(folder.path))
        }

    def labels(self, negatives: list[int] | None = None) -> Ints:
        """The labels that a method may learn from: only the answers of a person who saw the item."""
        answers = self.answers
        labels = np.full(len(answers.rank), UNLABELLED)
        if negatives:
            labels[negatives] = np.where(self.decided[negatives], UNLABELLED, REJECTED)
        answered = np.flatnonzero(answers.shown & (answers.rank == Rank.ANSWERED))
        labels[answered] = np.where(
            answers.class_id[answered] == NO_CLASS, REJECTED, answers.class_id[answered]
        )
        return labels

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
        """The grouping of the whole images, and the grouping of the items that are shown."""
        version = self.catalogue.revision, self.grouped_by, self.shown.tobytes()
        return self._grouping.get(version, self._group)

    @property
    def grouped_by(self) -> tuple[float, tuple[Deployment, ...], bool]:
        """The settings that the grouping depends on."""
        return self.event_gap, stored_deployments(self.decisions), self.job.has_stations

    def _group(self) -> tuple[Grouping, Grouping]:
        catalogue = self.catalogue
        usable = self.images & (catalogue.content_ids != 0)
        images = group_frames(
            catalogue.frames, usable, catalogue.sources.listed(), catalogue.roots, *self.grouped_by
        )
        if not self.answers.is_object.any():
            return images, images
        return images, with_objects(images, catalogue.image_ids, self.shown, catalogue.picture_ids)

    @property
    def _unseen(self) -> Mask:
        return self.decided & (self.answers.rank != Rank.ANSWERED)

    def _without_detections(self) -> Mask:
        """In a session of objects, the whole images that nobody has answered. They would all look novel."""
        return (self._unseen & ~self.answers.is_object & self.is_mostly_objects) | self.unboxed

    @property
    def _box_holders(self) -> Ints:
        return self._holders["boxes"].get(
            self.revision, lambda: self.copies.holders(self.stored.role != NO_ROW)
        )

    @property
    def _field_holders(self) -> Ints:
        return self._holders["fields"].get(self.revision, lambda: self.copies.holders(self.stored.has_fields))


def _starts(values: Ints) -> Mask:
    """Where each run of equal values begins."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts
