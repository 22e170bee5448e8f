"""Keeps the listed images in step with the query, and still while scores change."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from fsgui.window.state import listing
from fsgui.window.state.listing import Listing
from fsgui.window.state.query import DEFAULT_SORTS, SELF_ORDERED, Finder, Query, Sort, ViewName
from fsgui.window.state.state import State
from fsgui.window.state.tasks import EngineTask
from fsosr.arrays import Ints
from fsosr.session.snapshot import Snapshot

USEFUL_COUNT = 200
SEARCHES = {
    ViewName.GROUPS: ("review.groups", "Grouping the unknowns"),
    ViewName.DOUBTFUL: ("review.doubtful", "Checking your labels"),
    ViewName.DUPLICATES: ("review.duplicates", "Looking for duplicates"),
    ViewName.SPOT_CHECK: ("spot_check.report", ""),
}


class Lister(QObject):
    """Only `show` and `refresh` reorder. A new snapshot appends scanned images and sets `stale`."""

    query_changed = Signal()
    reordered = Signal()
    updated = Signal()
    """The listing grew or shrank, or `stale` or `busy` changed."""

    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self.query = Query()
        self.listing = Listing()
        self.stale = False
        self.chosen = ("", self.listing.ids)
        self._state = state
        self._finder = Finder(state.files)
        self._listed_from = state.snapshot
        self._sorts = dict(DEFAULT_SORTS)
        self._useful = self.listing.ids
        self._asking: EngineTask | None = None
        state.changed.connect(self._follow)
        state.show_images.connect(self._show_chosen)

    @property
    def busy(self) -> bool:
        return self._asking is not None and self._asking.running

    def show(self, query: Query) -> None:
        self.query = query
        if query.sort is not Sort.SIMILAR:
            self._sorts[query.view] = query.sort
        self.query_changed.emit()
        # The engine may take a moment, during which the last query's images must not stay.
        if query.view in SELF_ORDERED:
            self._replace(Listing())
        elif query.sort is Sort.USEFUL:
            self._list_matches(self._useful)
        self.refresh()

    def go_to(self, view: ViewName, class_id: int | None = None) -> None:
        self.show(Query(view, self._sorts.get(view, Sort.NAME), class_id, folder=self.query.folder))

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

    def refresh(self, unless: Callable[[], bool] = bool) -> None:
        """List anew. An answer that comes once the user is at work again is only offered."""
        query, state, selected = self.query, self._state, self._state.selection.current

        def ask(name: str, *args: object, take: Callable[[Any], None], title: str = "") -> None:
            def answered(answer: Any) -> None:
                moved_on = state.selection.current not in (selected, None)
                if not (len(self.listing.ids) and (moved_on or unless())):
                    take(answer)

            self.stale = True
            self._asking = state.ask(name, *args, done=answered, title=title)
            self._asking.ended.connect(self.updated)

        if self._asking:
            self._asking.cancel()
        self._asking = None
        if query.view in SEARCHES:
            name, title = SEARCHES[query.view]
            ask(name, take=self._list_found, title=title)
        elif query.view is ViewName.CHOSEN:
            self._replace(Listing(self.chosen[1]))
        elif query.sort is Sort.USEFUL:
            ask("review.order", USEFUL_COUNT, take=self._list_useful)
        elif query.sort is Sort.SIMILAR and state.row(query.similar_to) is not None:
            ask("review.similarity", query.similar_to, take=self._list_matches)
        else:
            self._list_matches(None)
        self.updated.emit()

    def _list_useful(self, ids: Ints) -> None:
        self._useful = ids
        self._list_matches(ids)

    def _list_found(self, found: Any) -> None:
        match self.query.view:
            case ViewName.GROUPS:
                self._replace(listing.unknown_groups(found))
            case ViewName.DUPLICATES:
                self._replace(listing.duplicates(found))
            case ViewName.DOUBTFUL:
                self._replace(listing.doubtful(self._state, found))
            case ViewName.SPOT_CHECK:
                self._replace(Listing(np.asarray(found.pending if found else [], np.int64)))

    def _list_matches(self, ranking: Any) -> None:
        """`ranking` is the engine's answer for a sort that needs one: useful ids, or similarities."""
        state, sort = self._state, self.query.sort
        matching = self._finder.matching(self.query, state.snapshot)
        first = state.rows(ranking if sort is Sort.USEFUL else [])
        first = first[matching[first]]
        matching[first] = False
        aligned = sort is Sort.SIMILAR and ranking is not None and len(ranking) == len(matching)
        rest = self._finder.ordered(
            np.flatnonzero(matching), sort, state.snapshot, ranking if aligned else None
        )
        rows = np.concatenate([first, rest])
        self._replace(
            listing.by_class(state, rows) if sort is Sort.CLASS else Listing(state.snapshot.ids[rows])
        )

    def _replace(self, new: Listing) -> None:
        self.listing, self.stale, self._listed_from = new, False, self._state.snapshot
        self.reordered.emit()
        self.updated.emit()

    def _show_chosen(self, title: str, ids: Ints) -> None:
        self.chosen = title, np.asarray(ids, np.int64)
        self.go_to(ViewName.CHOSEN)

    def _follow(self) -> None:
        state, query = self._state, self.query
        if state.files is not self._finder.files:
            self._finder = Finder(state.files)
        before, self._listed_from = self._listed_from, state.snapshot
        if query.view is ViewName.CLASS and query.class_id not in state.classes:
            self.go_to(ViewName.TO_REVIEW)
            return
        # Vouching for a label, or undoing that, changes the doubts but no result.
        doubts_changed = query.view is ViewName.DOUBTFUL and before.revision != state.snapshot.revision
        unchanged = _same_results(before, state.snapshot) and not doubts_changed
        if unchanged or query.view in (ViewName.CHOSEN, ViewName.SPOT_CHECK):
            return
        self.stale = True
        if query.view not in SELF_ORDERED and not self.listing.sections:
            matching = state.snapshot.ids[self._finder.matching(query, state.snapshot)]
            arrived = matching[~np.isin(matching, before.ids) & ~np.isin(matching, self.listing.ids)]
            self.listing = Listing(np.concatenate([self.listing.ids, arrived]))
            if query.sort in (Sort.NAME, Sort.DATE):
                self.stale = not np.array_equal(np.sort(self.listing.ids), matching)
        self.updated.emit()


def _same_results(one: Snapshot, other: Snapshot) -> bool:
    """Whether a new snapshot changes nothing that is listed, as after an uneventful check of the files."""
    columns = "status", "label", "unknown"
    return (one.files_revision, one.classes) == (other.files_revision, other.classes) and all(
        np.array_equal(getattr(one, name), getattr(other, name), equal_nan=True) for name in columns
    )
