"""All that answers for a session at one moment, as one value that never changes."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from fsosr.arrays import Floats, Ints, Mask, grown
from fsosr.detectors.subject import BackgroundModel
from fsosr.features.workers import core_count
from fsosr.images.region import Region
from fsosr.methods.linear import one_thread
from fsosr.methods.recogniser import Recogniser, Verdicts
from fsosr.session.recognising.model import Model
from fsosr.session.snapshot import NO_CLASS
from fsosr.subjects.background import Chances, Gate
from fsosr.subjects.judging import Observations, SubjectJudge
from fsosr.subjects.pooling import in_whole_events

_BLOCK = 2048


class Mode(Enum):
    LIVE = auto()
    """It learns from each new label and image."""
    FROZEN = auto()
    """The user has frozen it, which the session file records."""
    HELD = auto()
    """It is applied as it was saved, until the session is closed."""


@dataclass(frozen=True)
class Learnt:
    """A model and what it made of the labels: all that is needed to recognise an image anywhere.

    recogniser: None while there are no classes. region: the part of their images that the scanned folders
    shared. taught_on and scenes: fingerprints of the training set, and of its scenes and crops.
    gate: what tells subjects from the background class, if there is one. finder: what finds subjects.
    by_name: the recogniser's classes that had no example.
    """

    model: Model
    recogniser: Recogniser | None = None
    region: Region | None = None
    taught_on: str = ""
    scenes: str = ""
    gate: Gate | None = None
    finder: BackgroundModel | None = None
    by_name: tuple[int, ...] = ()

    @property
    def subject_judge(self) -> SubjectJudge | None:
        """None where the recogniser judges each image on its own, as it does in an ordinary folder."""
        if self.recogniser and (self.gate or self.model.space.of_crops):
            return SubjectJudge(self.recogniser, self.gate)
        return None


def no_verdicts(count: int) -> Verdicts:
    return Verdicts(np.full(count, NO_CLASS), *np.full((len(Verdicts._fields) - 1, count), np.nan))


@dataclass(frozen=True)
class RecogniserState:
    """`verdicts`, `vectors` and `content_ids` have a row per item, but may lack the newest items.

    content_ids: the content that each verdict is about, or 0 where there is none.
    stranded: the recogniser's classes whose examples have all lost their features, as on another computer.
    Learning afresh would drop those classes, so it stays as it is until they are back.
    revision: that of the session, as far as this state follows it.
    versions: of the features that the vectors were made from. seen: what the close look saw.
    background: each item's chance of a subject, and the risk of passing it as background.
    """

    mode: Mode
    learnt: Learnt
    verdicts: Verdicts = field(default_factory=lambda: no_verdicts(0))
    vectors: Floats = field(default_factory=lambda: np.empty((0, 0), np.float32))
    content_ids: Ints = field(default_factory=lambda: np.empty(0, np.uint64))
    stranded: tuple[int, ...] = ()
    revision: int = -1
    versions: Ints = field(default_factory=lambda: np.empty(0, np.uint64))
    seen: Observations = field(default_factory=lambda: Observations.none(0))
    background: Chances = field(default_factory=lambda: Chances.none(0))
    sizes: Floats = field(default_factory=lambda: np.empty(0, np.float32))
    """Of the objects, as `Recogniser.with_sizes` takes them."""

    @property
    def model(self) -> Model:
        return self.learnt.model

    @property
    def recogniser(self) -> Recogniser | None:
        return self.learnt.recogniser

    @property
    def learns(self) -> bool:
        return self.mode is Mode.LIVE and not self.stranded

    def covers(self, content_ids: Ints) -> Mask:
        """Which items, given the present contents of all, it has a verdict on."""
        return (grown(self.content_ids, len(content_ids))[: len(content_ids)] == content_ids) & (
            content_ids != 0
        )

    def on(self, items: Ints) -> Verdicts:
        """The verdicts on items that it covers."""
        return Verdicts._make(column[items] for column in self.verdicts)

    def chances(self, items: Ints) -> Floats:
        """(items, classes), for items that it covers, if there is a recogniser."""
        assert self.recogniser is not None
        own = self.recogniser.chances(self.vectors[items], self.sizes[items])[0]
        if (subjects := self.learnt.subject_judge) is None:
            return own
        rows = np.flatnonzero(np.isin(self.seen.events, self.seen.events[items]) & (self.content_ids != 0))
        pooled = subjects.judge(self.vectors[rows], self.seen.on(rows)).chances[np.searchsorted(rows, items)]
        return np.where(np.isnan(self.sizes[items, None]), pooled, own)

    def directions(self, items: Ints) -> Floats:
        """Unit vectors of items that it covers, whose cosines say how alike the items are."""
        if not len(items):
            return np.empty((0, 1), np.float32)
        method = self.model.method
        first = method.directions(self.vectors[items[:1]])
        directions = np.empty((len(items), first.shape[1]), first.dtype)
        for start in range(0, len(items), _BLOCK):
            block = slice(start, start + _BLOCK)
            directions[block] = method.directions(self.vectors[items[block]])
        return directions


def judge(
    recogniser: Recogniser | None,
    vectors: Floats,
    sizes: Floats,
    content_ids: Ints,
    versions: Ints,
    previous: RecogniserState,
) -> Verdicts:
    """Judge the items that have a content id, keeping the verdicts that the same recogniser gave before."""
    verdicts, fresh = no_verdicts(len(content_ids)), content_ids != 0
    if recogniser is None:
        verdicts.unknown[fresh] = 1.0
        return verdicts
    if previous.recogniser is recogniser:
        same = np.flatnonzero(previous.covers(content_ids))
        same = same[previous.versions[same] == versions[same]]
        fresh[same] = False
        fill(verdicts, same, previous.on(same))
    _judge_each(recogniser, vectors, sizes, np.flatnonzero(fresh), verdicts)
    return verdicts


@one_thread
def _judge_each(
    recogniser: Recogniser, vectors: Floats, sizes: Floats, items: Ints, verdicts: Verdicts
) -> None:
    """A block on each core, as most of the work is not in products of matrices. Torch spreads its own."""

    def judge_block(start: int) -> None:
        block = items[start : start + _BLOCK]
        fill(verdicts, block, recogniser.judge(vectors[block], sizes[block]))

    with ThreadPoolExecutor(1 if recogniser.method.fits_labels else core_count()) as pool:
        list(pool.map(judge_block, range(0, len(items), _BLOCK)))


def judge_subjects(
    subjects: SubjectJudge, vectors: Floats, sizes: Floats, judged: Mask, seen: Observations
) -> tuple[Verdicts, Chances]:
    """Judge all the items afresh, since a verdict depends on the other frames of its event.

    An object needs no finding, so the recogniser alone judges it.
    """
    verdicts, background = no_verdicts(len(judged)), Chances.none(len(judged))
    objects = np.flatnonzero(judged & np.isfinite(sizes))
    _judge_each(subjects.recogniser, vectors, sizes, objects, verdicts)
    for block in in_whole_events(np.flatnonzero(judged & np.isnan(sizes)), seen.events, _BLOCK):
        judgement = subjects.judge(vectors[block], seen.on(block))
        fill(verdicts, block, judgement.verdicts)
        fill(background, block, judgement.background)
    return verdicts, background


def fill(columns: Verdicts | Chances, rows: Ints | Mask, values: Verdicts | Chances) -> None:
    for column, part in zip(columns, values, strict=True):
        column[rows] = part
