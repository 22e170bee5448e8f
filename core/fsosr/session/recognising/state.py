"""All that answers for a session at one moment, as one value that never changes."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple, TypeVar

import numpy as np

from fsosr.arrays import Floats, Ints, Mask, grown
from fsosr.detectors.subject import BackgroundModel
from fsosr.features.workers import core_count
from fsosr.images.region import Region
from fsosr.methods.linear import one_thread
from fsosr.methods.recogniser import Verdicts
from fsosr.scoring.events import Observations, in_whole_events
from fsosr.scoring.judge import Scores
from fsosr.scoring.scorer import RecordedMethod, Scorer
from fsosr.session.recognising.model import Model
from fsosr.session.snapshot import NO_CLASS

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
    background_model: what finds subjects. by_name: the recogniser's classes that had no example.
    """

    model: Model
    recogniser: Scorer | None = None
    region: Region | None = None
    taught_on: str = ""
    scenes: str = ""
    background_model: BackgroundModel | None = None
    by_name: tuple[int, ...] = ()

    def recorded(self) -> "Learnt":
        """A copy whose formulas are recorded as graphs, so that any later release can apply it."""
        assert self.recogniser is not None
        model, recogniser = self.model, self.recogniser.recorded(self.model.second is not None)
        if isinstance(recogniser.method, RecordedMethod):
            model = replace(model, weights={}, recorded=recogniser.method)
        return replace(self, model=model, recogniser=recogniser)


class Filtering(NamedTuple):
    """What the blank filter adds to each verdict, as in `Scores`. `named` is a class id."""

    named: Ints
    named_confidence: Floats
    subject: Floats
    missed: Floats
    false_alarms: Floats


Columns = TypeVar("Columns", Verdicts, Filtering)


def blank(kind: type[Columns], count: int) -> Columns:
    return kind(np.full(count, NO_CLASS), *np.full((len(kind._fields) - 1, count), np.nan))


def rows_of(columns: Columns, rows: Ints) -> Columns:
    return type(columns)(*(column[rows] for column in columns))  # type: ignore[arg-type]


def fill(columns: Columns, rows: Ints | Mask, values: Columns) -> None:
    for column, part in zip(columns, values, strict=True):
        column[rows] = part


@dataclass(frozen=True)
class RecogniserState:
    """Its arrays have a row per item, but may lack the newest items.

    content_ids: the content id that each item had when it was judged, or 0 if it has no verdict.
    stranded: the recogniser's classes whose examples have all lost their features, as on another computer.
    Learning afresh would drop those classes, so the recogniser stays as it is until they are back.
    revision: the session's revision when this state was begun.
    versions: the versions of the features that the vectors were made from. seen: what the close look saw.
    sizes: the objects' sizes, as `Scorer.score` takes them.
    closed_set: whether the probabilities take it for granted that every item is of some class.
    """

    mode: Mode
    learnt: Learnt
    verdicts: Verdicts = field(default_factory=lambda: blank(Verdicts, 0))
    filtering: Filtering = field(default_factory=lambda: blank(Filtering, 0))
    vectors: Floats = field(default_factory=lambda: np.empty((0, 0), np.float32))
    content_ids: Ints = field(default_factory=lambda: np.empty(0, np.uint64))
    stranded: tuple[int, ...] = ()
    revision: int = -1
    versions: Ints = field(default_factory=lambda: np.empty(0, np.uint64))
    seen: Observations = field(default_factory=lambda: Observations.none(0))
    sizes: Floats = field(default_factory=lambda: np.empty(0, np.float32))
    closed_set: bool = False

    @property
    def model(self) -> Model:
        return self.learnt.model

    @property
    def recogniser(self) -> Scorer | None:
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
        return rows_of(self.verdicts, items)

    def chances(self, items: Ints) -> Floats:
        """(items, classes), for items that it covers, if there is a recogniser."""
        rows = np.flatnonzero(np.isin(self.seen.events, self.seen.events[items]) & (self.content_ids != 0))
        return self._score(rows).probabilities[np.searchsorted(rows, items)]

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

    def judged(self, previous: "RecogniserState") -> "RecogniserState":
        """A copy with a verdict on each item that has a content id. Verdicts that still hold are reused."""
        fresh, recogniser = self.content_ids != 0, self.recogniser
        state = replace(self, verdicts=blank(Verdicts, len(fresh)), filtering=blank(Filtering, len(fresh)))
        if recogniser is None:
            state.verdicts.unknown[fresh] = 1.0
            return state
        is_same = previous.recogniser is recogniser and previous.closed_set == self.closed_set
        if is_same and not recogniser.pools_events:
            same = np.flatnonzero(previous.covers(self.content_ids))
            same = same[previous.versions[same] == self.versions[same]]
            fresh[same] = False
            fill(state.verdicts, same, previous.on(same))
            fill(state.filtering, same, rows_of(previous.filtering, same))
        state._judge(recogniser, np.flatnonzero(fresh))
        return state

    @one_thread
    def _judge(self, recogniser: Scorer, items: Ints) -> None:
        """Each core judges a block of items, because little of the work is in matrix products.

        A method that uses torch gets one thread here, as torch spreads its work over the cores by itself.
        """

        def judge_block(rows: Ints) -> None:
            probabilities, unknown, best, named, *filtering = self._score(rows)
            of_named = probabilities[np.arange(len(rows)), named]
            fill(self.filtering, rows, Filtering(recogniser.classes[named], of_named, *filtering))
            fill(self.verdicts, rows, Verdicts.of(recogniser.classes, probabilities, best, unknown))

        with ThreadPoolExecutor(1 if recogniser.method.fits_labels else core_count()) as pool:
            list(pool.map(judge_block, in_whole_events(items, self.seen.events, _BLOCK)))

    def _score(self, rows: Ints) -> Scores:
        assert self.recogniser is not None
        return self.recogniser.score(
            self.vectors[rows], self.seen.on(rows), self.sizes[rows], self.closed_set
        )
