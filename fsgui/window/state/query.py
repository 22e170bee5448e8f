"""Which images the user asks to see, and in what order. Whole-array operations only."""

from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum

import numpy as np

from fsosr.arrays import Floats, Ints, Mask
from fsosr.results import Status
from fsosr.scenes.partitions import best_frames
from fsosr.session.snapshot import NO_CLASS, WAITING, Files, Snapshot
from fsosr.wording import spellings


class ViewName(StrEnum):
    TO_REVIEW = "To review"
    ALL = "All images"
    UNKNOWN = "Unknown"
    GROUPS = "New classes"
    SPOT_CHECK = "Spot check"
    DOUBTFUL = "Doubtful labels"
    DUPLICATES = "Duplicates"
    PROBLEMS = "Missing or unreadable"
    CLASS = "Class"
    CHOSEN = "Chosen images"

    def heading(self, files: Files, noun: str) -> str:
        if self is ViewName.ALL and files.is_object.any():
            return "All objects" if files.is_object.all() else "Images and objects"
        return f"All {noun}s" if self is ViewName.ALL else self


class Sort(StrEnum):
    USEFUL = "Most useful first"
    WORST = "Worst first"
    CLASS = "By class"
    LEAST_SURE = "Least sure first"
    MOST_SURE = "Most sure first"
    UNKNOWN = "Most unknown first"
    ODDEST = "Oddest first"
    SIMILAR = "Most similar first"
    NAME = "By name"
    DATE = "By date taken"


DEFAULT_SORTS = {
    ViewName.UNKNOWN: Sort.UNKNOWN,
    ViewName.CLASS: Sort.MOST_SURE,
}
SELF_ORDERED = (ViewName.GROUPS, ViewName.SPOT_CHECK, ViewName.DOUBTFUL, ViewName.DUPLICATES, ViewName.CHOSEN)
"""Views whose images and order come from elsewhere."""
BEST_FITS = 200
"""How many images a search by phrase lists."""
STACKED_AT_FIRST = (ViewName.TO_REVIEW, ViewName.UNKNOWN)
"""Views that show an event as one tile until the user says otherwise."""


@dataclass(frozen=True)
class Query:
    view: ViewName = ViewName.TO_REVIEW
    sort: Sort = Sort.USEFUL
    class_id: int | None = None
    status: Status | None = None
    folder: int | None = None
    station: str | None = None
    camera: str | None = None
    days: tuple[date, date] | None = None
    """The first and the last."""
    text: str = ""
    similar_to: int | None = None


def evenly(items: Ints, count: int) -> Ints:
    """At most `count` of them, at equal steps from the first to the last."""
    return items[np.linspace(0, len(items) - 1, min(len(items), count)).round().astype(int)]


def in_view(view: ViewName, snapshot: Snapshot, class_id: int | None = None) -> Mask:
    match view:
        case ViewName.TO_REVIEW:
            is_open = snapshot.has(Status.SUGGESTED, Status.UNKNOWN) | (snapshot.status == WAITING)
            return is_open | snapshot.reopened
        case ViewName.UNKNOWN:
            return snapshot.has(Status.UNKNOWN)
        case ViewName.PROBLEMS:
            return snapshot.has(Status.UNREADABLE) | snapshot.missing
        case ViewName.CLASS:
            return snapshot.label == class_id
    return np.ones(len(snapshot.ids), bool)


def shows_nearest(snapshot: Snapshot) -> Mask:
    """The amber rows that name a class. “Near empty” would misdescribe an animal that has no class yet."""
    has_class = (snapshot.best != NO_CLASS) & (snapshot.best != snapshot.background)
    return (snapshot.has(Status.UNKNOWN) & has_class) | snapshot.reopened


def _in_runs(rows: Ints, snapshot: Snapshot) -> Ints:
    """With the rows of each nearest class together, so that a run of tiles can be answered at once."""
    _, first, run = np.unique(snapshot.best[rows], return_index=True, return_inverse=True)
    return rows[np.argsort(first[run], kind="stable")]


class QueryRunner:
    """Answers queries for one set of files. It caches the slow parts, which search and sort their names."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self._named = ("", np.ones(len(files.ids), bool))
        self._described = ("", files.ids[:0])
        self._name_ranks: Ints | None = None

    def matching(self, query: Query, snapshot: Snapshot) -> Mask:
        found = self._containing(query.text).copy()
        if query.text == self._described[0]:
            found[self._described[1]] = True
        mask = in_view(query.view, snapshot, query.class_id) & found
        if query.status is not None:
            mask &= snapshot.has(query.status)
        if query.folder is not None:
            mask &= self.files.folder == query.folder
        grouping = self.files.grouping
        if query.station is not None:
            is_there = [each.station == query.station for each in grouping.deployments]
            mask &= np.array([*is_there, False])[grouping.deployment]
        if query.camera is not None:
            mask &= np.array([name == query.camera for name in (*grouping.cameras, None)])[grouping.camera]
        if query.days:
            first, last = map(np.datetime64, query.days)
            mask &= (self.files.taken >= first) & (self.files.taken < last + 1)
        return mask

    def describe(self, query: Query, snapshot: Snapshot, fits: Floats) -> Ints:
        """Let the query's text also match the rows that it fits best. Returns all that match, best first."""
        allowed, named = (
            self.matching(replace(query, text=""), snapshot),
            self._containing(query.text),
        )
        rows = np.flatnonzero(allowed & ~named & ~np.isnan(fits))
        self._described = query.text, rows[np.argsort(-fits[rows], kind="stable")[:BEST_FITS]]
        return np.concatenate(
            [self.ordered(np.flatnonzero(allowed & named), Sort.NAME, snapshot), self._described[1]]
        )

    def stacked(self, rows: Mask, snapshot: Snapshot, preferred: Ints) -> Mask:
        """One of these rows for each event: a preferred one, or else the one that shows the most."""
        grouping, clarity = self.files.grouping, snapshot.clarity
        in_event = rows & (grouping.sizes > 1)
        clarity[preferred] = np.inf
        return (rows & ~in_event) | best_frames(grouping.event, clarity, in_event)

    def ordered(self, rows: Ints, sort: Sort, snapshot: Snapshot, similarity: Floats | None = None) -> Ints:
        """The rows in that order; those without a score or date come last."""
        sureness = np.where(snapshot.has(Status.CONFIRMED), 1, snapshot.confidence)
        key: Floats | Ints
        match sort:
            case Sort.USEFUL | Sort.LEAST_SURE:
                key = sureness
            case Sort.MOST_SURE:
                rows = rows[np.argsort(-(sureness + snapshot.has(Status.CONFIRMED))[rows], kind="stable")]
                return np.append(
                    rows[~snapshot.is_amber[rows]], _in_runs(rows[snapshot.is_amber[rows]], snapshot)
                )
            case Sort.CLASS:
                key = np.where(snapshot.label < 0, np.nan, 2.0 * snapshot.label - np.nan_to_num(sureness))
            case Sort.UNKNOWN:
                key = -snapshot.unknown
            case Sort.WORST:
                key = -snapshot.subject_score
            case Sort.ODDEST:
                key = -snapshot.oddness
            case Sort.SIMILAR if similarity is not None:
                key = -similarity
            case Sort.DATE:
                seconds = np.where(np.isnat(self.files.taken), np.nan, self.files.taken.astype(np.int64))
                key = seconds + 1 - 1 / (1 + self.files.grouping.place)
            case _:
                key = self._ranks_by_name()
        return rows[np.argsort(key[rows], kind="stable")]

    def _containing(self, text: str) -> Mask:
        if text != self._named[0]:
            names = self.files.relative
            found = (
                np.fromiter((each in name.casefold() for name in names), bool) for each in spellings(text)
            )
            self._named = text, np.logical_or.reduce(list(found))
        return self._named[1]

    def _ranks_by_name(self) -> Ints:
        if self._name_ranks is None:
            names = self.files.relative
            self._name_ranks = np.empty(len(names), np.int64)
            self._name_ranks[sorted(range(len(names)), key=names.__getitem__)] = np.arange(len(names))
        return self._name_ranks
