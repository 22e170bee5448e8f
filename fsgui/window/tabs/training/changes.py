"""The images whose suggestion a retraining changed, each with its label before and after."""

from typing import NamedTuple

import numpy as np
from PySide6.QtWidgets import QWidget

from fsgui.window.state.query import evenly
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, button, column, label, row
from fsgui.window.widgets.theme import theme
from fsgui.window.widgets.tiles import Pictured, Tiles
from fsgui.window.wording import counted
from fsosr.arrays import Ints
from fsosr.results import Status
from fsosr.session.snapshot import Snapshot

_COLUMNS, _ROWS = 8, 3
_TITLE = "Changed by retraining"


class Changes(NamedTuple):
    """Image ids with their labels, which are class ids or NO_CLASS. The commonest change comes first."""

    ids: Ints
    before: Ints
    after: Ints


def changes_between(before: Snapshot, after: Snapshot) -> Changes:
    """Among the images whose label was the recogniser's in both."""
    ids, old_rows, new_rows = np.intersect1d(before.ids, after.ids, assume_unique=True, return_indices=True)
    old, new = before.label[old_rows], after.label[new_rows]
    was_open, is_open = (each.has(Status.SUGGESTED, Status.UNKNOWN) for each in (before, after))
    rows = np.flatnonzero(was_open[old_rows] & is_open[new_rows] & (old != new))
    pairs = np.column_stack([old[rows], new[rows]])
    _, kind, counts = np.unique(pairs, axis=0, return_inverse=True, return_counts=True)
    rows = rows[np.lexsort((kind, -counts[kind]))]
    return Changes(ids[rows], old[rows], new[rows])


class ChangesView(QWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._ids: Ints = np.empty(0, np.int64)
        self.title = label(role="section")
        self.review = button("Show in Review", self._show_in_review, look="quiet")
        self.tiles = Tiles(state, _COLUMNS, self._open)
        self.setLayout(column(row(self.title, STRETCH, self.review), self.tiles, spacing=4))

    def show_changes(self, changes: Changes) -> None:
        self._ids, count = changes.ids, len(changes.ids)
        shown = evenly(np.arange(count), _COLUMNS * _ROWS)
        sample = f"; {len(shown)} are shown" if len(shown) < count else ""
        self.title.setText(f"{counted(count, 'suggestion')} changed{sample}".upper())
        self.review.setVisible(count > 0)
        self.tiles.show_images([self._pictured(*each) for each in np.column_stack(changes)[shown].tolist()])

    def _pictured(self, image: int, before: int, after: int) -> Pictured:
        old, new = self._state.classes.get(before), self._state.classes.get(after)
        was, now = (info.name if info else "unknown" for info in (old, new))
        colour = new.colour if new else theme().colours.unknown
        return Pictured(image, now, colour, f"Was {was}, now {now}", former=was)

    def _existing(self) -> list[int]:
        return list(self._state.snapshot.ids[self._state.rows(self._ids)].tolist())

    def _open(self, image: int) -> None:
        self._state.open_image(_TITLE, self._existing(), image)

    def _show_in_review(self) -> None:
        self._state.show_images.emit(_TITLE, self._existing())
