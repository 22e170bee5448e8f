"""Confirming a page: what of it the user has seen, what is left of it, and which page comes next."""

import numpy as np

from fsgui.window.actions.labelling import LabelActions
from fsgui.window.state.lister import Lister
from fsgui.window.state.query import ViewName, in_view
from fsgui.window.state.state import State
from fsgui.window.tabs.review.grid import Grid
from fsgui.window.wording import counted
from fsosr.arrays import Ints
from fsosr.results import Status
from fsosr.session.snapshot import NO_CLASS


class Page:
    """Every answer teaches the recogniser, so correcting one tile can change another's suggestion.

    The user may have looked at that one already. So a page's suggestion is confirmed only if its tile has
    shown it ever since the user brought the tile into sight, and only once the tile has its picture.
    """

    def __init__(self, state: State, lister: Lister, grid: Grid, labelling: LabelActions) -> None:
        self._state, self._lister, self._grid, self._labelling = state, lister, grid, labelling
        self._seen: dict[int, int] = {}
        """By the id of each tile in sight, the class that it came with."""
        self.left: Ints = np.empty(0, np.int64)
        """The tiles that keep the page from turning."""
        self.is_last_done = False
        """Whether the last page has been confirmed, and nothing selected since."""
        grid.moved.connect(self._follow_sight)
        state.selection.changed.connect(self._follow_selection)

    def look_again(self) -> None:
        """Take the tiles as they are now, because the user has asked for them or been told to look."""
        self._seen, self.is_last_done = self._in_sight(), False

    def confirm(self) -> None:
        """Turn the page only if nothing on it is left for the user to answer."""
        page, labelling = self._ids(), self._labelling
        changed, blank = self._unseen(page)
        unseen = np.array(changed + blank, np.int64)
        sentence = labelling.confirm_as_shown(page[~np.isin(page, unseen)])
        waiting = labelling.undecided(page)
        ending = "you will be asked again." if self._lister.is_queue else "look again."
        if changed:
            sentence += f" {counted(len(changed), 'suggestion')} changed while in sight, so {ending}"
        if blank:
            sentence += f" {counted(len(blank), 'tile')} had no picture yet, so {ending}"
        if len(unseen) and not self._lister.is_queue:
            waiting = np.append(waiting, unseen)
            self.look_again()
        self._state.notice.emit(sentence)
        self.left = page[np.isin(page, waiting)]
        self._go_on()

    def advance(self) -> None:
        """Move on from the images that were just labelled. The last that the page waited for turns it."""
        if (answered := np.isin(self.left, self._state.selection.ids)).any():
            self.left = self.left[~answered]
            if self._lister.is_queue:
                # A tile that has gained a suggestion meanwhile comes up again, where it costs no key.
                self.left = self._labelling.undecided(self.left)
            self._go_on()
        else:
            self._grid.advance()

    def _go_on(self) -> None:
        if len(self.left):
            self._state.selection.set(self.left[:1])
        elif len(page := self._grid.page()):
            self._turn(int(page[-1]) + 1)

    def _turn(self, position: int) -> None:
        grid, lister = self._grid, self._lister
        if lister.is_queue:
            snapshot, rows = self._state.snapshot, self._state.rows(self._ids())
            is_open = in_view(ViewName.TO_REVIEW, snapshot)[rows]
            position = lister.requeue(position, self._labelling.unanswered(snapshot.ids[rows[is_open]]))
        if position < len(grid.listing.ids):
            grid.scroll_to_top(position)
            grid.go_to(position)
            self.look_again()
        else:
            self.is_last_done = lister.is_queue

    def _ids(self) -> Ints:
        return self._grid.listing.ids[self._grid.page()]

    def _unseen(self, ids: Ints) -> tuple[list[int], list[int]]:
        """The plain suggestions that are not as they came into sight, and those that lack their picture."""
        snapshot, rows = self._state.snapshot, self._state.rows(self._labelling.unanswered(ids))
        shown = self._suggestions(snapshot.ids[rows[snapshot.has(Status.SUGGESTED, Status.ACCEPTED)[rows]]])
        plain = [image for image, label in shown.items() if label != NO_CLASS]
        changed = [image for image in plain if shown[image] != self._seen.get(image)]
        return changed, [image for image in plain if image not in changed and not self._state.tile(image)[0]]

    def _in_sight(self) -> dict[int, int]:
        grid = self._grid
        return self._suggestions(grid.listing.ids[list(grid.places.tiles_in(grid.in_sight()))])

    def _suggestions(self, ids: Ints) -> dict[int, int]:
        """By id, the class that each tile plainly shows, or NO_CLASS."""
        snapshot, rows = self._state.snapshot, self._state.rows(ids)
        labels = np.where(snapshot.is_weak[rows], NO_CLASS, snapshot.label[rows])
        return dict(zip(snapshot.ids[rows].tolist(), labels.tolist(), strict=True))

    def _follow_sight(self) -> None:
        self._seen = {image: self._seen.get(image, label) for image, label in self._in_sight().items()}

    def _follow_selection(self) -> None:
        self.is_last_done = False
        if not np.isin(self.left, self._ids()).all():
            self.left = self.left[:0]
