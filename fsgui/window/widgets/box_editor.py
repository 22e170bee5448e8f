"""Boxes over a picture, which the mouse can draw, move and resize."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QTransform
from PySide6.QtWidgets import QApplication, QVBoxLayout, QWidget

from fsgui.window.state.state import State
from fsgui.window.widgets.painting import (
    CENTRE,
    SMOOTH,
    draw_box,
    draw_text,
    fill_rounded,
    place_box,
    smaller,
)
from fsgui.window.widgets.theme import ink_on, theme
from fsosr.arrays import Floats
from fsosr.images.region import Region
from fsosr.results import ANSWERS, Status

Cursor = Qt.CursorShape
REACH = 7
"""How near to an edge, in pixels, the mouse takes hold of it."""
SMALLEST = 6
"""A box with a side of fewer pixels is a slip of the hand."""
_NAME_WIDTH = 120
_MOST_BOLD, _LEAST_BOLD_SIDE = 60, 20
"""With more boxes or smaller ones than this, the lines are thin, so that they do not hide the picture."""


class ShownBox(NamedTuple):
    region: Region
    colour: str
    dashed: bool = False
    name: str = ""


def object_boxes(state: State, picture: int | None, most_named: int) -> dict[int, ShownBox]:
    """A picture's objects by id, dashed until they are answered. They have names if they are few enough."""
    files, snapshot = state.files, state.snapshot
    rows = np.flatnonzero(files.is_object & (files.image == picture))
    is_settled, is_unknown = snapshot.has(*ANSWERS)[rows], snapshot.has(Status.UNKNOWN)[rows]
    columns = files.ids[rows], files.box[rows], snapshot.label[rows], is_settled, is_unknown
    colours, boxes = theme().colours, {}
    for item, box, label, settled, unknown in zip(*(column.tolist() for column in columns), strict=True):
        info = state.classes.get(label)
        colour = info.colour if info else colours.unknown if unknown else colours.muted
        name = info.name if info else "Unknown" if unknown else ""
        boxes[item] = ShownBox(Region(*box), colour, not settled, name * (len(rows) <= most_named))
    return boxes


class _Grip(NamedTuple):
    """Which box is held, or None for a new one, and which of its edges follow the mouse."""

    box: int | None
    left: bool = False
    top: bool = False
    right: bool = False
    bottom: bool = False

    @property
    def moves(self) -> bool:
        return self.left and self.right

    @property
    def cursor(self) -> Cursor:
        across, down = self.left or self.right, self.top or self.bottom
        if self.box is None or self.moves:
            return Cursor.SizeAllCursor if self.moves else Cursor.CrossCursor
        if across and down:
            return Cursor.SizeFDiagCursor if self.left == self.top else Cursor.SizeBDiagCursor
        return Cursor.SizeHorCursor if across else Cursor.SizeVerCursor


class BoxEditor(QWidget):
    """It lies over its parent, which gets the gestures that it ignores. `frame` says where the picture is.

    A drag beside the boxes draws a new one, as does any drag with Shift.
    """

    chosen = Signal(int)
    """The box at this index was pressed."""
    edited = Signal(int, object)
    """The box at this index was dragged to this Region."""
    drawn = Signal(object)
    """A new box was drawn, with this Region."""
    clicked = Signal(QPointF)
    """There was a click where a drag would have drawn a box. The point is in fractions of the picture."""
    released = Signal()

    def __init__(self, parent: QWidget, frame: Callable[[], QRectF]) -> None:
        super().__init__(accessibleName="Boxes", mouseTracking=True)
        self.boxes: list[ShownBox] = []
        self.current: int | None = None
        """The index of the box that has handles. An only box always has them."""
        self.left_to_parent = Qt.KeyboardModifier.NoModifier
        """The key with which a press goes to the parent."""
        self._editable = True
        self._edges: Floats = np.empty((0, 4))
        self._frame = frame
        self._grip: _Grip | None = None
        self._pressed = QPointF()
        self._dragged: Region | None = None
        cover = QVBoxLayout(parent)
        cover.setContentsMargins(0, 0, 0, 0)
        cover.addWidget(self)

    def show_boxes(self, boxes: Sequence[ShownBox]) -> None:
        if len(boxes) != len(self.boxes):
            self.let_go()
        self.boxes = list(boxes)
        self._edges = np.array([box.region for box in boxes], float).reshape(-1, 4)
        self.set_current(self.current)

    def set_current(self, index: int | None) -> None:
        self.current = index if index is not None and index < len(self.boxes) else None
        self.update()

    def set_editable(self, editable: bool) -> None:
        """While boxes cannot be edited, a press still chooses one, and a drag goes to the parent."""
        self._editable = editable
        self.unsetCursor()

    @property
    def is_held(self) -> bool:
        return self._grip is not None

    def let_go(self) -> None:
        """Give up the drag under way, as when another picture is shown."""
        self._grip = self._dragged = None

    def paintEvent(self, event: QPaintEvent) -> None:
        frame, held = self._frame(), self._grip.box if self._grip else None
        current = 0 if len(self.boxes) == 1 else self.current
        marked = [] if current is None else [self.boxes[current]]
        if self._grip and self._dragged:
            marked = [ShownBox(self._dragged, "white" if held is None else self.boxes[held].colour)]
        with QPainter(self) as painter:
            edges = self._in(frame)
            are_tiny = len(edges) > 1 and np.median(edges[:, 2:] - edges[:, :2]) < _LEAST_BOLD_SIDE
            if is_thin := len(edges) > _MOST_BOLD or are_tiny:
                self._draw_thinly(painter, frame)
            for index, box in enumerate(() if is_thin else self.boxes):
                if index != held or not self._dragged:
                    draw_box(painter, place_box(box.region, frame), box.colour, 2, box.dashed)
            painter.setRenderHints(SMOOTH)
            painter.setFont(smaller(self.font()))
            for box in self.boxes:
                if box.name:
                    _draw_name(painter, place_box(box.region, frame), box)
            for box in marked:
                area = place_box(box.region, frame)
                draw_box(painter, area, box.colour, 2, box.dashed)
                for corner in (area.topLeft(), area.topRight(), area.bottomLeft(), area.bottomRight()):
                    fill_rounded(painter, QRectF(corner.x() - 3, corner.y() - 3, 6, 6), QColor("white"), 1)

    def _draw_thinly(self, painter: QPainter, frame: QRectF) -> None:
        """With one call for each pen, so that thousands of boxes follow the mouse."""
        edges = self._in(frame)
        edges[:, 2:] -= edges[:, :2]
        styles: dict[tuple[str, bool], list[QRectF]] = {}
        for box, area in zip(self.boxes, edges.round().tolist(), strict=True):
            styles.setdefault((box.colour, box.dashed), []).append(QRectF(*area))
        for (colour, dashed), areas in styles.items():
            line = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
            for shift, pen in ((1, QPen(QColor(0, 0, 0, 140), 0)), (0, QPen(QColor(colour), 0, line))):
                painter.setTransform(QTransform.fromTranslate(shift, shift))
                painter.setPen(pen)
                painter.drawRects(areas)

    def _in(self, frame: QRectF) -> Floats:
        """(boxes, 4): their edges in the widget."""
        scale, start = [frame.width(), frame.height()] * 2, [frame.left(), frame.top()] * 2
        return self._edges * scale + start

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.let_go()
        is_own = event.button() == Qt.MouseButton.LeftButton and not event.modifiers() & self.left_to_parent
        grip = self._grip_at(event) if is_own else None
        self._grip, self._pressed = grip if self._editable else None, event.position()
        event.setAccepted(self._grip is not None)
        if grip and grip.box is not None:
            self.chosen.emit(grip.box)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grip:
            shift = event.position() - self._pressed
            if self._dragged or shift.manhattanLength() >= QApplication.startDragDistance() / 2:
                self._dragged = self._region(self._grip, shift) or self._dragged
                self.update()
        elif event.buttons():
            event.ignore()
        elif self._editable and (grip := self._grip_at(event)):
            self.setCursor(grip.cursor)
        else:
            self.unsetCursor()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        grip, region = self._grip, self._dragged
        self.let_go()
        if grip and region and grip.box is None:
            self.drawn.emit(region)
        elif grip and region and grip.box is not None:
            self.boxes[grip.box] = self.boxes[grip.box]._replace(region=region)
            self._edges[grip.box] = region
            self.edited.emit(grip.box, region)
        elif grip and grip.box is None and (event.position() - self._pressed).manhattanLength() < SMALLEST:
            point, frame = self._pressed - self._frame().topLeft(), self._frame()
            self.clicked.emit(QPointF(point.x() / frame.width(), point.y() / frame.height()))
        event.setAccepted(grip is not None)
        self.update()
        self.released.emit()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        event.ignore()

    def _grip_at(self, event: QMouseEvent) -> _Grip | None:
        """The smallest box under the mouse, so that one inside another can be reached."""
        point, frame = event.position(), self._frame()
        anew = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        edges, x, y = self._in(frame), point.x(), point.y()
        outside = np.maximum(edges[:, :2] - [x, y], [x, y] - edges[:, 2:]).max(axis=1)
        if not anew and len(near := np.flatnonzero(outside <= REACH)):
            # Among small boxes, the one that holds the mouse comes before any that is only near it.
            sizes = (edges[near, 2:] - edges[near, :2]).prod(axis=1)
            sizes += sizes.max() * (outside[near] > 0)
            # An edge of the current box comes first, so that it can be resized among overlapping ones.
            index = int(near[np.where((near == self.current) & (outside[near] > -REACH), 0, sizes).argmin()])
            area = place_box(self.boxes[index].region, frame)
            across, down = min(REACH, area.width() / 4), min(REACH, area.height() / 4)
            inner = area.adjusted(across, down, -across, -down)
            held = x < inner.left(), y < inner.top(), x > inner.right(), y > inner.bottom()
            return _Grip(index, *(held if any(held) else [True] * 4))
        draws = self._editable and frame.contains(point)
        return _Grip(None, right=True, bottom=True) if draws else None

    def _region(self, grip: _Grip, shift: QPointF) -> Region | None:
        """Where the held box is after this shift, within the picture; None if that leaves too little."""
        frame, x, y = self._frame(), shift.x(), shift.y()
        area = QRectF(self._pressed, self._pressed)
        if grip.box is not None:
            area = place_box(self.boxes[grip.box].region, frame)
        if grip.moves:
            x = min(max(x, frame.left() - area.left()), frame.right() - area.right())
            y = min(max(y, frame.top() - area.top()), frame.bottom() - area.bottom())
        area = (
            area.adjusted(x * grip.left, y * grip.top, x * grip.right, y * grip.bottom).normalized() & frame
        )
        if min(area.width(), area.height()) < SMALLEST:
            return None
        area.translate(-frame.topLeft())
        width, height = frame.width(), frame.height()
        edges = area.left() / width, area.top() / height, area.right() / width, area.bottom() / height
        return Region(*(min(max(edge, 0.0), 1.0) for edge in edges))


def _draw_name(painter: QPainter, area: QRectF, box: ShownBox) -> None:
    metrics = painter.fontMetrics()
    width = min(metrics.horizontalAdvance(box.name) + 8, max(area.width(), _NAME_WIDTH))
    tag = QRectF(area.left(), max(area.top() - metrics.height(), 0), width, metrics.height())
    fill_rounded(painter, tag, box.colour, 2)
    draw_text(painter, tag, box.name, ink_on(box.colour), CENTRE)
