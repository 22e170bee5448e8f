"""Boxes over a picture, which the mouse can draw, move and resize."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QVBoxLayout, QWidget

from fsgui.window.widgets.painting import SMOOTH, draw_box, fill_rounded, place_box
from fsosr.images.region import Region

Cursor = Qt.CursorShape
REACH = 7
"""How near to an edge, in pixels, the mouse takes hold of it."""
SMALLEST = 6
"""A box with a side of fewer pixels is a slip of the hand."""


class ShownBox(NamedTuple):
    region: Region
    colour: str
    dashed: bool = False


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
    """Covers its parent, in which `frame` says where the picture lies. It leaves other gestures to that."""

    chosen = Signal(int)
    """The box at this index was pressed."""
    edited = Signal(int, object)
    """The box at this index was dragged to this Region."""
    drawn = Signal(object)
    """A new box was drawn, with this Region."""

    def __init__(
        self, parent: QWidget, frame: Callable[[], QRectF], draws: Callable[[], bool] = lambda: True
    ) -> None:
        """`draws` says whether a drag beside the boxes draws one. With Shift, any drag does."""
        super().__init__(accessibleName="Boxes", mouseTracking=True)
        self.boxes: list[ShownBox] = []
        self._frame, self._draws = frame, draws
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
        self.update()

    def let_go(self) -> None:
        """Give up the drag under way, as when another picture is shown."""
        self._grip = self._dragged = None

    def paintEvent(self, event: QPaintEvent) -> None:
        boxes = dict[int | None, ShownBox](enumerate(self.boxes))
        if self._grip and self._dragged:
            held = boxes.get(self._grip.box)
            boxes[self._grip.box] = ShownBox(self._dragged, held.colour if held else "white")
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            for box in boxes.values():
                area = place_box(box.region, self._frame())
                draw_box(painter, area, box.colour, 2, box.dashed)
                for corner in (area.topLeft(), area.topRight(), area.bottomLeft(), area.bottomRight()):
                    fill_rounded(painter, QRectF(corner.x() - 3, corner.y() - 3, 6, 6), QColor("white"), 1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.let_go()
        self._grip = self._grip_at(event) if event.button() == Qt.MouseButton.LeftButton else None
        self._pressed = event.position()
        event.setAccepted(self._grip is not None)
        if self._grip and self._grip.box is not None:
            self.chosen.emit(self._grip.box)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grip:
            shift = event.position() - self._pressed
            if self._dragged or shift.manhattanLength() >= QApplication.startDragDistance() / 2:
                self._dragged = self._region(self._grip, shift) or self._dragged
                self.update()
        elif event.buttons():
            event.ignore()
        elif grip := self._grip_at(event):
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
            self.edited.emit(grip.box, region)
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        event.ignore()

    def _grip_at(self, event: QMouseEvent) -> _Grip | None:
        """The smallest box under the mouse, so that one inside another can be reached."""
        point, frame = event.position(), self._frame()
        anew = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        areas = [] if anew else [place_box(box.region, frame) for box in self.boxes]
        for index, area in sorted(enumerate(areas), key=lambda each: each[1].width() * each[1].height()):
            if area.adjusted(-REACH, -REACH, REACH, REACH).contains(point):
                across, down = min(REACH, area.width() / 4), min(REACH, area.height() / 4)
                inner = area.adjusted(across, down, -across, -down)
                x, y = point.x(), point.y()
                edges = x < inner.left(), y < inner.top(), x > inner.right(), y > inner.bottom()
                return _Grip(index, *(edges if any(edges) else [True] * 4))
        draws = (anew or self._draws()) and frame.contains(point)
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
