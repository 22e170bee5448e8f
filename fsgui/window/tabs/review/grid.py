"""The grid's behaviour: selecting with mouse and keys, and dragging images out."""

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QPoint, QRect, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QDrag, QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QRubberBand

from fsgui.window.state.listing import Listing
from fsgui.window.state.state import State
from fsgui.window.tabs.review.canvas import GridCanvas
from fsgui.window.tabs.review.tiles import action_box
from fsgui.window.widgets.drops import selection_data
from fsosr.arrays import Ints

Key, Modifier = Qt.Key, Qt.KeyboardModifier
DRAGGED_SIDE = 64


class Grid(GridCanvas):
    enlarge_requested = Signal()
    section_chosen = Signal(object)
    zoomed = Signal(int)
    """By so many wheel notches."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._anchor: int | None = None
        self._pressed: QPoint | None = None
        self._pressed_selected = False
        self._kept = self.listing.ids
        self._band = QRubberBand(QRubberBand.Shape.Rectangle, self.viewport())

    def set_listing(self, listing: Listing) -> None:
        if self._anchor is not None and self._anchor >= len(listing.ids):
            self._anchor = None
        super().set_listing(listing)

    def highlighted(self) -> Ints:
        in_sight = self.selected[list(self.places.tiles_in(self.in_sight()))].any()
        return self.listing.ids[self.selected & in_sight & self.isVisible()]

    def reveal_selection(self) -> None:
        if self.selected.any():
            self.reveal(int(self.selected.argmax()) if self.current is None else self.current)

    def keep_to_tiles(self) -> None:
        """Let go of the selected images that have no tile, such as some that were selected on the map."""
        ids, selection = self.listing.ids, self.state.selection
        if not np.isin(selection.ids, ids).all():
            selection.set(ids[self.selected], None if self.current is None else int(ids[self.current]))

    def select_all(self) -> None:
        ids = self.listing.ids
        self.state.selection.set(ids, None if self.current is None else int(ids[self.current]))

    def go_to(self, position: int, extend: bool = False) -> None:
        """Select that tile. With `extend`, select the range from the tile last chosen without Shift."""
        ids = self.listing.ids
        if not len(ids):
            return
        position = min(max(position, 0), len(ids) - 1)
        if not extend or self._anchor is None or not self.selected[self._anchor]:
            self._anchor = self.current if extend and self.current is not None else position
        low, high = sorted((self._anchor, position))
        self.state.selection.set(ids[low : high + 1], int(ids[position]))
        self.reveal(position)

    def select_run(self, ids: Ints) -> None:
        """Select adjacent tiles as Shift+Right would, so that Shift+Left then deselects the last."""
        self._anchor = int(np.argmax(self.listing.ids == ids[0])) if len(ids) else None
        self.state.selection.set(ids, int(ids[-1]) if len(ids) else None)

    def step(self, by: int) -> None:
        self.go_to(0 if self.current is None else self.current + by)

    def advance(self) -> None:
        """Move on from the images that were just labelled."""
        if self.selected.any():
            self.go_to(int(np.flatnonzero(self.selected)[-1]) + 1)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        here = self.current if self.current is not None else next(self.places.tiles_in(self.in_sight()), 0)
        page = self.places.columns * max(1, self.viewport().height() // self.places.down)
        targets = {
            Key.Key_Left: here - 1,
            Key.Key_Right: here + 1,
            Key.Key_Up: self.places.above_or_below(here, -1),
            Key.Key_Down: self.places.above_or_below(here, 1),
            Key.Key_PageUp: here - page,
            Key.Key_PageDown: here + page,
            Key.Key_Home: 0,
            Key.Key_End: len(self.listing.ids),
        }
        key = Key(event.key())
        if key not in targets:
            event.ignore()
        elif self.current is None and key not in (Key.Key_Home, Key.Key_End):
            self.go_to(here)
        else:
            self.go_to(targets[key], bool(event.modifiers() & Modifier.ShiftModifier))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        point = self.unscrolled(event.position().toPoint())
        if self._press_header(point):
            return
        position, selection = self.places.tile_at(point), self.state.selection
        adding = bool(event.modifiers() & Modifier.ControlModifier)
        self._pressed, self._pressed_selected = point, False
        self._kept = selection.ids if adding else selection.ids[:0]
        if position is None:
            selection.set(self._kept)
        elif event.modifiers() & Modifier.ShiftModifier:
            self.go_to(position, extend=True)
        elif adding:
            image, self._anchor = int(self.listing.ids[position]), position
            selection.set(
                np.setxor1d(selection.ids, [image], True), None if self.selected[position] else image
            )
        elif self.selected[position]:
            self._pressed_selected = True
        else:
            self._anchor = position
            self._select([position])

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is None:
            return
        inside = event.position().toPoint()
        point = self.unscrolled(inside)
        if (
            not self._band.isVisible()
            and (point - self._pressed).manhattanLength() < QApplication.startDragDistance()
        ):
            return
        if self.places.tile_at(self._pressed) is not None and not event.modifiers():
            self._drag()
            return
        bar = self.verticalScrollBar()
        bar.setValue(bar.value() + min(inside.y(), 0) + max(inside.y() - self.viewport().height(), 0))
        area = QRect.span(self._pressed, point)
        self._band.setGeometry(area.translated(0, -bar.value()))
        self._band.show()
        self._select(list(self.places.tiles_in(area)))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None and self._pressed_selected:
            self._anchor = self.places.tile_at(self._pressed)
            self._select([] if self._anchor is None else [self._anchor])
        self._pressed = None
        self._band.hide()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.modifiers():
            self.mousePressEvent(event)
        elif self.places.tile_at(self.unscrolled(event.position().toPoint())) is not None:
            self.enlarge_requested.emit()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        position = self.places.tile_at(self.unscrolled(event.pos()))
        if (
            event.reason() == QContextMenuEvent.Reason.Mouse
            and position is not None
            and not self.selected[position]
        ):
            self.go_to(position)
        self.state.label_menu_requested.emit(event.globalPos())

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Modifier.ControlModifier:
            self.zoomed.emit(int(np.sign(event.angleDelta().y())))
        else:
            super().wheelEvent(event)

    def _select(self, positions: ArrayLike) -> None:
        ids = self.listing.ids[np.asarray(positions, np.int64)]
        self.state.selection.set(np.concatenate([ids, self._kept[~np.isin(self._kept, ids)]]))

    def _press_header(self, point: QPoint) -> bool:
        for index in self.places.sections_in(QRect(point, point)) if self.listing.sections else ():
            section = self.listing.sections[index]
            if action_box(self.places.header(index), section, self.fontMetrics()).contains(point):
                self.section_chosen.emit(section)
                return True
        return False

    def _drag(self) -> None:
        self._pressed = None
        drag = QDrag(self)
        drag.setMimeData(selection_data())
        current = self.state.selection.current
        if current is not None and (thumbnail := self.state.thumbnails.get(current)):
            drag.setPixmap(thumbnail.scaledToWidth(DRAGGED_SIDE, Qt.TransformationMode.SmoothTransformation))
        drag.exec(Qt.DropAction.CopyAction)
