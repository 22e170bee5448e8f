"""A session's state as plain values, cheap to send to another process."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsosr.arrays import Floats, Ints, Mask
from fsosr.images.region import Region
from fsosr.labels import Fields, Rank, Status
from fsosr.retraining.decision import Advice
from fsosr.review.oddness import oddness
from fsosr.scenes.grouping import Grouping

STATUSES = tuple(Status)
CODE = {status: code for code, status in enumerate(STATUSES)}
"""How `Snapshot.status` stores each status."""
WAITING = len(STATUSES)
"""The status code of an unlabelled image whose features have yet to be made again."""
UNDECIDED = -1
"""The status code of an item that the user has said nothing about. No snapshot has it."""
NO_CLASS = -1
LOOKS = "auto", "whole", "close"
DEFAULT_MISSED_SHARE = 0.05
WEAK_BELOW = 0.5
"""A suggestion with a lower confidence is more likely wrong than right."""


class ClassInfo(NamedTuple):
    id: int
    name: str
    colour: str
    description: str = ""


class FolderInfo(NamedTuple):
    """A folder that images are relative to. `scanned` is false for one that only examples came from."""

    id: int
    path: Path
    scanned: bool
    unfinished: bool
    region: Region | None


class LookState(NamedTuple):
    """choice: one of LOOKS, as the user set it. close: whether the suggestions rest on crops.

    reason: a sentence that says which look was chosen and why. waiting: how many images have yet to get it.
    coming: whole images answer only until the close look is done and has been learnt from.
    """

    choice: str
    close: bool
    reason: str
    waiting: int
    coming: bool


class PassLine(NamedTuple):
    """A place for the line between the background class and the rest, with what it would cost.

    subject_score: the highest that passes. passed: how many unlabelled images do.
    flagged: the share of the background that does not pass.
    missed: the share of the subjects that pass, or None while too few are known to tell.
    """

    subject_score: float
    passed: int
    flagged: float
    missed: float | None


class SecondState(NamedTuple):
    """chosen: whether the session has the second network; None if the user has never said.

    waiting: how many images it has yet to read. of_use: the method that answers can join its features.
    """

    chosen: bool | None
    waiting: int
    of_use: bool


class FindingState(NamedTuple):
    """is_on: the session proposes boxes. least_score: the detector's score from which on it does.

    waiting: how many images have yet to be searched with the latest detector.
    next_image: the id of the whole image that is most useful to finish next, if any has been searched.
    """

    is_on: bool
    least_score: float
    waiting: int
    next_image: int | None


@dataclass(frozen=True)
class Files:
    """What changes only with scans, events and stations. Row for row with the snapshots of its revision.

    The text columns are lists of str. `digest` is the key of the thumbnail; `taken` is NaT if not known.
    """

    files_revision: int
    ids: Ints
    folder: Ints
    relative: list[str]
    digest: list[str]
    note: list[str]
    taken: NDArray[np.datetime64]
    is_clip: Mask
    size: Ints
    width: Ints
    height: Ints
    grouping: Grouping
    image: Ints
    """The id of each object's whole image, which seldom has a row too; for any other item, its own id."""
    box: Floats
    """(items, 4): each object's box as fractions of the upright image; NaN for a whole image."""

    @cached_property
    def is_object(self) -> Mask:
        return np.not_equal(self.image, self.ids)


@dataclass(frozen=True)
class Snapshot:
    """One row per item, by ascending id. `label` and `best` are class ids or NO_CLASS; scores may be NaN."""

    revision: int
    files_revision: int
    """A fingerprint of the rows and their files. Unlike `revision`, it does not count up."""
    ids: Ints
    status: Ints
    rank: Ints
    """The `Rank` of each label."""
    label: Ints
    best: Ints
    confidence: Floats
    unknown: Floats
    missing: Mask
    subject_score: Floats
    """The chance that the image shows more than the background class; NaN without such a class."""
    motion: Floats
    """How strongly something moves in the image, within its event; NaN if that was not measured."""
    subject_box: Floats
    """(items, 4): left, top, right and bottom as fractions of the upright image; NaN for no subject.

    In the job `parts`, one that passes keeps the box of its most suspect place.
    """
    box_corrected: Mask
    reopened: Mask
    """The rows that were rejected before their best class was added, and that now seem to fit it."""
    finished: Mask
    """Whether all the objects of the row's image have boxes."""
    searched: Mask
    """Whether the row's image is not finished, and the detector has proposed all that it found there."""
    proposed: Mask
    """The boxes that the detector proposes, and that nobody has answered. A later search may replace them."""
    fields: Mapping[int, Fields]
    """By item id, for the items that have any."""
    source: Ints
    """Where each label came from, as an index into `source_names`. The user's own have the name ""."""
    source_names: tuple[str, ...]

    classes: tuple[ClassInfo, ...]
    folders: tuple[FolderInfo, ...]
    threshold: float
    automatic_threshold: float
    threshold_is_manual: bool
    method: str
    answering: str
    """The method behind these scores: the previous one until the chosen one is fitted."""
    backbone: str
    runtime: str
    gpu_trouble: str
    """Why the CPU works in place of the GPU, if it does."""
    frozen: bool
    retrained: bool
    behind: int
    """How many images `Upkeep.catch_up` has yet to check, read or look at closely."""
    undo: str
    redo: str
    """What undo and redo would do, in a few words, or ""."""
    job: str
    """The name of one of `JOBS`."""
    event_gap: float
    """The longest pause within an event, in seconds."""
    look: LookState
    background: int
    """The id of the background class, or NO_CLASS."""
    missed_share: float
    """The most of the images with a subject that may be labelled as background."""
    second: SecondState
    finding: FindingState
    by_name: tuple[int, ...]
    """The classes that the recogniser knows by their name alone."""
    people: tuple[int, ...] = ()
    """The classes that show people."""
    left_out: int = 0
    """How many files in the scanned folders the latest scans passed over, such as camera RAW."""
    stranded: tuple[int, ...] = ()
    """The classes whose examples are all missing and not cached. The recogniser learns nothing meanwhile."""
    tuning: str = ""
    """The name of the tuned backbone behind these scores, if there is one."""
    advice: Advice | None = None
    """Whether to tune the backbone now. None where retraining would not tune it."""
    outdated: bool = False
    """The suggestions have yet to follow the latest change."""
    flagged_share: float | None = None
    """The share of the background that does not pass, while that draws the line and not `missed_share`."""
    pass_line: str = ""
    """What the line between the background class and the rest promises, in a sentence or two."""
    closed_set: bool = False
    """The user has said that every class has examples, so no image is flagged."""
    seems_closed: bool = False
    """Images are flagged, but the latest answers to flagged ones all named classes that were known."""
    heat_maps: tuple[str, ...] = ()
    """The heat maps that the answering method offers of its own."""

    def has(self, *statuses: Status) -> Mask:
        """The rows with one of these statuses."""
        return np.logical_or.reduce([self.status == CODE[status] for status in statuses])

    @property
    def is_background(self) -> Mask:
        """The rows that are labelled as the background class, by anyone."""
        return np.equal(self.label, self.background) & (self.label != NO_CLASS)

    @cached_property
    def is_weak(self) -> Mask:
        """The suggestions that are only a guess. The pass line alone decides about the background."""
        return self.has(Status.SUGGESTED) & (self.confidence < WEAK_BELOW) & ~self.is_background

    @cached_property
    def is_amber(self) -> Mask:
        """The rows that wait for an answer, with no plain suggestion to agree to."""
        return self.has(Status.UNKNOWN) | self.reopened | self.is_weak

    @property
    def oddness(self) -> Floats:
        """How odd each row is within its class, from 0 to 1."""
        return oddness(self.label, self.best, self.confidence, self.unknown, self.has(Status.CONFIRMED))

    @property
    def presence(self) -> Floats:
        """Higher for the frames of an event that are likelier to show a subject; NaN if nothing tells."""
        return np.where(np.isnan(self.subject_score), self.motion, self.subject_score)

    @property
    def clarity(self) -> Floats:
        """How well each image shows its subject, by which one frame is chosen to stand for an event."""
        return np.nan_to_num(np.where(np.isnan(presence := self.presence), self.confidence, presence))

    @property
    def from_name(self) -> Mask:
        """The rows whose label is owed to the class's name alone."""
        return np.isin(self.label, self.by_name) & ~self.has(Status.CONFIRMED)

    @property
    def not_safely_background(self) -> Mask:
        """The rows that are unknown although they most likely show nothing."""
        is_likeliest = (self.best == self.background) & (self.best != NO_CLASS)
        return self.has(Status.UNKNOWN) & is_likeliest

    @property
    def may_show_people(self) -> Mask:
        is_open = self.rank != Rank.ANSWERED
        return np.isin(self.label, self.people) | (is_open & np.isin(self.best, self.people))

    def suggested_from(self, confidence: float) -> Mask:
        """The rows of the suggestions that have at least this confidence."""
        return self.has(Status.SUGGESTED) & (self.confidence >= confidence)
