"""Lists the images that match the query, and keeps them in place while their scores change."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QObject, Signal

from fsgui.window.state import listing
from fsgui.window.state.jobs import job_window, noun_for
from fsgui.window.state.link import EngineTask
from fsgui.window.state.listing import Listing
from fsgui.window.state.query import (
    DEFAULT_SORTS,
    SELF_ORDERED,
    STACKED_AT_FIRST,
    Query,
    QueryRunner,
    Sort,
    ViewName,
    in_view,
)
from fsgui.window.state.state import State
from fsgui.window.wording import counted
from fsosr.arrays import Floats, Ints, Mask
from fsosr.evaluation.quality.spot_check import SpotCheckReport
from fsosr.features.phrases import has_words
from fsosr.session.operations.operation import Call
from fsosr.session.operations.review import Review
from fsosr.session.operations.spot_check import SpotCheck
from fsosr.session.operations.words import Words
from fsosr.session.snapshot import NO_CLASS, Snapshot

USEFUL_COUNT = 200
T = TypeVar("T")


class Count(NamedTuple):
    number: int
    noun: str

    def __str__(self) -> str:
        return counted(*self)


class Lister(QObject):
    """Only `show`, `refresh` and `requeue` reorder. A snapshot appends scanned images and sets `stale`."""

    query_changed = Signal()
    reordered = Signal(bool)
    """With whether the user asked for the new order."""
    updated = Signal()
    """The listing grew or shrank, or `stale` or `busy` changed."""

    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self.query = Query()
        self.listing = Listing()
        self.stale = False
        self.chosen = ("", self.listing.ids)
        self._state = state
        self._kept_runner = QueryRunner(state.files)
        self._listed_from, self._listed_files = state.snapshot, state.files
        self._sorts = self._first_sorts()
        self._stacked_views = set(STACKED_AT_FIRST)
        self._useful = self.listing.ids
        self._asking: EngineTask | None = None
        self._is_asked_for = True
        state.changed.connect(self._follow)
        state.show_images.connect(self._show_chosen)

    @property
    def busy(self) -> bool:
        return self._asking is not None and self._asking.running

    @property
    def stacked(self) -> bool:
        """Whether one tile stands for each event, and a label given to it goes to the whole event."""
        return self._stacks(self.query.view)

    @property
    def by_phrase(self) -> bool:
        """Whether the query's text is also taken as a description, by which the images are then ordered."""
        return bool(self._state.snapshot.second.chosen) and has_words(self.query.text)

    @property
    def is_queue(self) -> bool:
        """Whether the listing is just the work that is left, in an order that can be made again at once."""
        is_plain = not (self.listing.sections or self.by_phrase or self.query.sort is Sort.SIMILAR)
        return self.query.view is ViewName.TO_REVIEW and is_plain

    def count(self, view: ViewName, rows: Mask | None = None) -> Count:
        """How many tiles a view has now, or would have for these rows. Every panel counts through here."""
        files, snapshot = self._state.files, self._state.snapshot
        rows = in_view(view, snapshot, self.query.class_id) if rows is None else rows
        if not self._stacks(view):
            return Count(int(rows.sum()), self._noun(rows))
        in_event = rows & (files.grouping.sizes > 1)
        events = np.count_nonzero(np.bincount(files.grouping.event[in_event]))
        return Count(int((rows & ~in_event).sum() + events), "event")

    def count_matches(self) -> Count:
        """How many tiles the current view has with its filters."""
        return self.count(self.query.view, self._runner.matching(self.query, self._state.snapshot))

    def stack(self, stacked: bool) -> None:
        if (view := self.query.view) not in SELF_ORDERED:
            # These views change together, so that their counts and the histogram's keep one unit.
            views = set(STACKED_AT_FIRST) if view in STACKED_AT_FIRST else {view}
            self._stacked_views = self._stacked_views | views if stacked else self._stacked_views - views
            self.show(self.query)

    def unstacked_ids(self) -> Ints:
        """The listed images, with the other frames that their tiles stand for."""
        snapshot = self._state.snapshot
        return snapshot.ids[self._runner.matching(self.query, snapshot)] if self.stacked else self.listing.ids

    def show(self, query: Query) -> None:
        self.query, self._is_asked_for = query, True
        if query.sort is not Sort.SIMILAR:
            self._sorts[query.view] = query.sort
        self.query_changed.emit()
        # The engine may take a moment, during which the last query's images must not stay.
        if query.view in SELF_ORDERED:
            self._replace(Listing())
        elif query.sort is Sort.USEFUL:
            self._list_matches(first=self._useful)
        self.refresh()

    def go_to(self, view: ViewName, class_id: int | None = None) -> None:
        query, sort = self.query, self._sorts.get(view, Sort.NAME)
        self.show(
            replace(query, view=view, sort=sort, class_id=class_id, status=None, text="", similar_to=None)
        )

    def change(self, **fields: Any) -> None:
        self.show(replace(self.query, **fields))

    def show_similar(self) -> None:
        if (image := self._state.selection.current) is not None:
            self.show(Query(ViewName.ALL, Sort.SIMILAR, similar_to=image))

    def drop_doubts(self, ids: Ints) -> None:
        """Take images off the list of doubtful labels, and keep the rest in their order."""
        if self.query.view is ViewName.DOUBTFUL:
            self.listing = self.listing.without(ids)
            if not len(self.listing.ids):
                self.refresh()
            self.updated.emit()

    def requeue(self, start: int, again: Ints) -> int:
        """Sort the queue afresh from the position `start` on, and return where the sorted part now begins.

        The earlier tiles stay, so that the user can look back. Those in `again` move into the sorted part.
        """
        state, ids = self._state, self.listing.ids
        kept = ids[:start][~np.isin(ids[:start], again)]
        rest = ids[start:] if self.query.sort is Sort.USEFUL else ()
        queue = state.snapshot.ids[self._ordered(np.append(again, rest), preferred=state.rows(ids))]
        self.listing = Listing(np.append(kept, queue[~np.isin(queue, kept)]))
        self.updated.emit()
        return len(kept)

    def refresh(self, unless: Callable[[], bool] | None = None) -> None:
        """List the images again. If the user is at work when the engine answers, the listing stays stale.

        Give `unless` when the user did not ask for the new order. It says whether they are at work.
        """
        self._is_asked_for = unless is None
        query, state, selected = self.query, self._state, self._state.selection.current

        def ask(call: Call[T], take: Callable[[T], None], title: str = "") -> None:
            def answered(answer: T) -> None:
                moved_on = state.selection.current not in (selected, None)
                if not (len(self.listing.ids) and (moved_on or (unless and unless()))):
                    take(answer)

            self.stale = True
            self._asking = state.send(call, answered, title)
            self._asking.ended.connect(self.updated)

        if self._asking:
            self._asking.cancel()
        self._asking = None
        match query:
            case Query(view=ViewName.GROUPS):
                ask(
                    Review.groups(),
                    lambda found: self._replace(listing.unknown_groups(found, self._suggested_class)),
                    "Grouping the unknowns",
                )
            case Query(view=ViewName.DOUBTFUL):
                ask(
                    Review.doubtful(),
                    lambda found: self._replace(listing.doubtful(state, found)),
                    "Checking your labels",
                )
            case Query(view=ViewName.DUPLICATES):
                ask(
                    Review.duplicates(),
                    lambda found: self._replace(listing.duplicates(found)),
                    "Looking for duplicates",
                )
            case Query(view=ViewName.SPOT_CHECK):
                ask(SpotCheck.report(), self._list_sample)
            case Query(view=ViewName.CHOSEN):
                self._replace(Listing(self.chosen[1]))
            case Query(text=text) if self.by_phrase:
                ask(Words.fits(text), self._list_described)
            case Query(sort=Sort.USEFUL):
                ask(Review.order(USEFUL_COUNT), self._list_useful)
            case Query(sort=Sort.SIMILAR, similar_to=int(image)) if state.row(image) is not None:
                ask(Review.similarity(image), self._list_similar)
            case _:
                self._list_matches()
        self.updated.emit()

    @property
    def _runner(self) -> QueryRunner:
        if self._kept_runner.files is not self._state.files:
            self._kept_runner = QueryRunner(self._state.files)
        return self._kept_runner

    def _noun(self, rows: Mask | Ints) -> str:
        return noun_for(self._state.snapshot, self._state.files.is_object[rows])

    def _first_sorts(self) -> dict[ViewName, Sort]:
        return DEFAULT_SORTS | {ViewName.TO_REVIEW: job_window(self._state.snapshot).sorts[0]}

    def _stacks(self, view: ViewName) -> bool:
        return view in self._stacked_views and self._state.files.grouping.has_events

    def _suggested_class(self, image: int) -> str:
        state, row = self._state, self._state.row(image)
        info = None if row is None else state.classes.get(int(state.snapshot.label[row]))
        return info.name if info else ""

    def _list_sample(self, report: SpotCheckReport | None) -> None:
        self._replace(Listing(np.asarray(report.pending if report else [], np.int64)))

    def _list_useful(self, ids: Ints) -> None:
        self._useful = ids
        self._list_matches(first=ids)

    def _list_similar(self, answer: tuple[Ints, Floats]) -> None:
        self._list_matches(similarity=self._by_row(answer))

    def _list_described(self, answer: tuple[Ints, Floats]) -> None:
        snapshot = self._state.snapshot
        self._list_matches(snapshot.ids[self._runner.describe(self.query, snapshot, self._by_row(answer))])

    def _by_row(self, answer: tuple[Ints, Floats]) -> Floats:
        """A scan may have changed the rows since the engine answered, so images are matched by id."""
        (ids, cosines), shown = answer, self._state.snapshot.ids
        similarity = np.full(len(shown), np.nan)
        similarity[self._state.rows(ids)] = cosines[np.isin(ids, shown)]
        return similarity

    def _list_matches(self, first: ArrayLike = (), similarity: Floats | None = None) -> None:
        """List what the query matches: any of the images `first`, then the rest in the query's order."""
        state, sort = self._state, self.query.sort
        rows = self._ordered(first, state.rows(first), similarity)
        if sort is Sort.CLASS and not self.by_phrase:
            self._replace(listing.by_class(state, rows, "event" if self.stacked else self._noun(rows)))
        elif sort is Sort.WORST and not self.by_phrase and state.snapshot.background != NO_CLASS:
            self._replace(listing.about_the_line(state, rows))
        else:
            self._replace(Listing(state.snapshot.ids[rows]))

    def _ordered(self, first: ArrayLike, preferred: Ints, similarity: Floats | None = None) -> Ints:
        """The matching rows. An event has one of the `preferred` rows as its tile, if it has any."""
        state = self._state
        leading, matching = state.rows(first), self._matching(preferred)
        leading = leading[matching[leading]]
        matching[leading] = False
        rest = self._runner.ordered(np.flatnonzero(matching), self.query.sort, state.snapshot, similarity)
        return np.concatenate([leading, rest])

    def _matching(self, preferred: Ints) -> Mask:
        snapshot = self._state.snapshot
        matching = self._runner.matching(self.query, snapshot)
        return self._runner.stacked(matching, snapshot, preferred) if self.stacked else matching

    def _replace(self, new: Listing) -> None:
        self.listing, self.stale, self._listed_from = new, False, self._state.snapshot
        self.reordered.emit(self._is_asked_for)
        self.updated.emit()

    def _show_chosen(self, title: str, ids: Ints) -> None:
        self.chosen = title, np.asarray(ids, np.int64)
        self.go_to(ViewName.CHOSEN)

    def _follow(self) -> None:
        state, query = self._state, self.query
        if state.files is not self._listed_files:
            self._drop_departed()
            self._listed_files = state.files
        before, self._listed_from = self._listed_from, state.snapshot
        if before.job != state.snapshot.job and (sorts := self._first_sorts()) != self._sorts:
            self._sorts = sorts
            self.change(sort=sorts.get(query.view, Sort.NAME))
            return
        if query.folder is not None and not any(
            each.id == query.folder and each.scanned for each in state.snapshot.folders
        ):
            self.change(folder=None)
            return
        grouping = state.files.grouping
        stations = [each.station for each in grouping.deployments if state.is_survey]
        if query.camera not in (None, *grouping.cameras) or query.station not in (None, *stations):
            self.change(station=None, camera=None)
            return
        if query.view is ViewName.CLASS and query.class_id not in state.classes:
            self.go_to(ViewName.TO_REVIEW)
            return
        is_rescored = before.look.close != state.snapshot.look.close
        is_rescored |= before.answering != state.snapshot.answering
        if is_rescored and query.sort is Sort.WORST:
            # Another look or method moves parts across the line. They must not stay under the wrong heading.
            self.refresh(unless=lambda: False)
            return
        # Vouching for a label, or undoing that, changes the doubts but no result.
        doubts_changed = query.view is ViewName.DOUBTFUL and before.revision != state.snapshot.revision
        unchanged = _same_results(before, state.snapshot) and not doubts_changed
        if unchanged or query.view in (ViewName.CHOSEN, ViewName.SPOT_CHECK):
            return
        self.stale = True
        if query.view not in SELF_ORDERED and not self.listing.sections:
            listed = state.rows(self.listing.ids if self.stacked else ())
            matching = state.snapshot.ids[self._matching(preferred=listed)]
            arrived = matching[~np.isin(matching, before.ids) & ~np.isin(matching, self.listing.ids)]
            self.listing = Listing(np.concatenate([self.listing.ids, arrived]))
            if query.sort in (Sort.NAME, Sort.DATE):
                self.stale = not np.array_equal(np.sort(self.listing.ids), matching)
        self.updated.emit()

    def _drop_departed(self) -> None:
        """Remove the tiles of items that are gone, such as a removed box or the images of a removed folder.

        If the selected item replaces one of them in the same picture, it takes that tile and stays in sight.
        """
        state, old, ids = self._state, self._listed_files, self.listing.ids.copy()
        if (gone := ~np.isin(ids, state.files.ids)).any():
            current = state.selection.current
            replaced = np.flatnonzero(gone & np.isin(ids, old.ids[old.image == state.whole_image(current)]))
            if len(replaced) and current is not None and current not in ids and not self.listing.sections:
                ids[replaced[0]], gone[replaced[0]] = current, False
            self.listing = replace(self.listing, ids=ids).without(ids[gone])
            self.updated.emit()


def _same_results(one: Snapshot, other: Snapshot) -> bool:
    """Whether a new snapshot changes nothing that is listed, as after an uneventful check of the files."""
    columns = "status", "label", "unknown", "subject_score", "reopened"
    return (one.files_revision, one.classes) == (other.files_revision, other.classes) and all(
        np.array_equal(getattr(one, name), getattr(other, name), equal_nan=True) for name in columns
    )
