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
    """It selects a group for the user, and lets go of any image of it that leaves the page."""

    def __init__(self, state: State, lister: Lister, grid: Grid) -> None:
        self._state, self._lister, self._grid = state, lister, grid
        self._offered: Ints = np.empty(0, np.int64)
        self._answered: Ints = self._offered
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
        """With nothing selected, a key is meant for the first group on the page."""
        if self.active and not len(self._state.selection) and len(page := self._grid.page()):
            self._offer_from(self._grid.places.section_of(int(page[0])))

    def step(self, by: int) -> None:
        if self.active and self._grid.current is not None:
            sections, here = self._grid.listing.sections, self._grid.places.section_of(self._grid.current)
            self._state.selection.clear()
            self.choose(sections[min(max(here + by, 0), len(sections) - 1)])
        else:
            self.start()

    def advance(self) -> None:
        """Move on from the images that were just labelled.

        The rest of their group comes next if they were one outlier, or a page of a tall group. But what the
        user left out of a selection is passed over.
        """
        if not len(positions := np.flatnonzero(self._grid.selected)):
            return
        here, just = self._grid.places.section_of(int(positions[-1])), self._state.selection.ids
        goes_on = len(just) == 1 or self._is_offered()
        self._answered = np.union1d(self._answered, just)
        rest = self._left(self._grid.listing.sections[here])
        if goes_on and len(rest := rest[~np.isin(rest, just)]):
            self._offer(rest)
        else:
            self._offer_from(here + 1)

    def _offer_from(self, first: int) -> None:
        remains = (self._left(section) for section in self._grid.listing.sections[first:])
        if (ids := next(filter(len, remains), None)) is None:
            self._state.selection.clear()
        else:
            self._offer(ids)

    def _offer(self, ids: Ints) -> None:
        self._offered = self._grid.bring_into_sight(ids)
        self._grid.select_run(self._offered)

    def _left(self, section: Section) -> Ints:
        """A rejected image can be in a group, but not if it was rejected out of this one."""
        snapshot, rows = self._state.snapshot, self._state.rows(section.ids)
        done = snapshot.has(Status.CONFIRMED)[rows]
        done |= snapshot.has(Status.REJECTED)[rows] & np.isin(snapshot.ids[rows], self._answered)
        return snapshot.ids[rows[~done]]

    def _is_offered(self) -> bool:
        return len(self._offered) > 0 and np.array_equal(self._offered, self._state.selection.ids)

    def _keep_to_the_page(self) -> None:
        if self.active and self._is_offered():
            self._offered = self._offered[np.isin(self._offered, self._grid.listing.ids[self._grid.page()])]
            self._grid.select_run(self._offered)

    def _forget(self) -> None:
        self._offered, self._answered = self._offered[:0], self._answered[:0]
