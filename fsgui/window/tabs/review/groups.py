"""Naming groups one after another, with only what is in sight selected."""

import numpy as np

from fsgui.window.state.lister import Lister
from fsgui.window.state.listing import Section
from fsgui.window.state.query import ViewName
from fsgui.window.state.state import State
from fsgui.window.tabs.review.grid import Grid
from fsosr.arrays import Ints
from fsosr.results import Status


class GroupWalk:
    """It selects a group only when the user asks, and lets go of any image of it that leaves the page."""

    def __init__(self, state: State, lister: Lister, grid: Grid) -> None:
        self._state, self._lister, self._grid = state, lister, grid
        self._offered: Ints = np.empty(0, np.int64)
        self._next: Ints = self._offered
        """What follows the group that was named last."""
        bar = grid.verticalScrollBar()
        bar.valueChanged.connect(self._keep_to_the_page)
        bar.rangeChanged.connect(self._keep_to_the_page)
        lister.reordered.connect(self._forget)

    @property
    def active(self) -> bool:
        listed = self._lister.query.view is ViewName.GROUPS and bool(self._grid.listing.sections)
        return listed and self._grid.isVisible()

    def choose(self, section: Section) -> None:
        """Select what is left of a group, unless the user has selected a part of it."""
        selection = self._state.selection
        if not (len(selection) > 1 and np.isin(selection.ids, section.ids).all()):
            left = self._left(section)
            self._offer(left if len(left) else section.ids)

    def start(self) -> None:
        """With nothing selected, select the group whose turn it is, or else the first on the page."""
        if not self.active or len(self._state.selection) or not len(page := self._grid.page()):
            return
        is_due = np.isin(self._next, self._grid.listing.ids[page]).any()
        if len(ids := self._next if is_due else self._first_left(self._grid.places.section_of(int(page[0])))):
            self._offer(ids)

    def step(self, by: int) -> None:
        if self.active and self._grid.current is not None:
            sections, here = self._grid.listing.sections, self._grid.places.section_of(self._grid.current)
            self._state.selection.clear()
            self.choose(sections[min(max(here + by, 0), len(sections) - 1)])
        else:
            self.start()

    def advance(self) -> None:
        """Move on from the images that were just labelled, and never select more than one.

        If the group did not fit on the page, the rest of it is scrolled into sight. If the user selected only
        a part of it, the images that they left out are skipped, and the next group comes into sight.
        """
        just = self._state.selection.ids
        if len(just) == 1 and not self._is_offered():
            self._next = just[:0]
            self._grid.advance()
        elif len(positions := np.flatnonzero(self._grid.selected)):
            here = self._grid.places.section_of(int(positions[-1]))
            rest = self._left(self._grid.listing.sections[here])
            rest = rest[~np.isin(rest, just) & self._is_offered()]
            self._next = rest if len(rest) else self._first_left(here + 1)
            self._state.selection.clear()
            if len(self._next):
                self._grid.bring_into_sight(self._next)

    def _first_left(self, first: int) -> Ints:
        """The unanswered images of the first group that has any, searching from the index `first`."""
        remains = (self._left(section) for section in self._grid.listing.sections[first:])
        return next(filter(len, remains), self._offered[:0])

    def _offer(self, ids: Ints) -> None:
        self._offered = self._grid.bring_into_sight(ids)
        self._grid.select_run(self._offered)

    def _left(self, section: Section) -> Ints:
        """The images that the user has not answered. A name for the group must not replace an answer."""
        snapshot, rows = self._state.snapshot, self._state.rows(section.ids)
        return snapshot.ids[rows[~snapshot.has(Status.CONFIRMED, Status.REJECTED)[rows]]]

    def _is_offered(self) -> bool:
        return len(self._offered) > 0 and np.array_equal(self._offered, self._state.selection.ids)

    def _keep_to_the_page(self) -> None:
        if self.active and self._is_offered():
            self._offered = self._offered[np.isin(self._offered, self._grid.listing.ids[self._grid.page()])]
            self._grid.select_run(self._offered)

    def _forget(self) -> None:
        self._offered = self._next = self._offered[:0]
