"""One picture with its boxes, which the mouse draws, stamps, moves and removes."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPoint, QPointF, QRect, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QRubberBand

from fsgui.window.state.state import State
from fsgui.window.tabs.pictures.overview import counting
from fsgui.window.widgets.box_editor import SMALLEST, BoxEditor, object_boxes
from fsgui.window.widgets.painting import place_box
from fsgui.window.widgets.zoom_view import ZoomView
from fsosr.images.region import Region
from fsosr.session.operations.objects import Objects

_SWEEP = Qt.KeyboardModifier.ControlModifier
"""A drag with this key removes the proposals that it encloses."""


class Canvas(ZoomView):
    """Its boxes stay as they are while one is dragged or being saved, however the proposals change."""

    drawn = Signal(object)
    """With the Region of a new box."""
    removing = Signal(object)
    """With the ids of the boxes that are about to be removed."""

    def __init__(self, state: State, chosen_class: Callable[[], int | None]) -> None:
        super().__init__(state)
        self.picture_id: int | None = None
        self.ids: list[int] = []
        self.suggestions: dict[int, str] = {}
        """The boxes that are on screen, each with the class that it is shown as, or ""."""
        self._chosen_class, self._saving = chosen_class, 0
        self.setAccessibleName("The picture with its boxes")
        self.editor = editor = BoxEditor(self, self.frame)
        editor.left_to_parent = _SWEEP
        self._band = QRubberBand(QRubberBand.Shape.Rectangle, self)
        self._pressed: QPoint | None = None
        editor.chosen.connect(lambda index: state.selection.set([self.ids[index]]))
        editor.edited.connect(self._move)
        editor.drawn.connect(self.drawn)
        editor.clicked.connect(self._stamp)
        editor.released.connect(self.refresh)

    def refresh(self) -> None:
        state = self.state
        rows = np.flatnonzero(state.files.image == self.picture_id)
        current = state.selection.current
        is_here = current is not None and state.whole_image(current) == self.picture_id
        if is_here or state.whole_image(self.image) != self.picture_id:
            self.show_image(current if is_here else int(state.files.ids[rows[0]]) if len(rows) else None)
        if not (self._saving or self.editor.is_held):
            boxes = object_boxes(state, self.picture_id, most_named=0)
            boxed = state.rows(list(boxes))
            labels = map(state.classes.get, state.snapshot.label[boxed].tolist())
            self.ids = list(boxes)
            self.suggestions = {
                id_: info.name if info else "" for id_, info in zip(boxes, labels, strict=True)
            }
            proposed = zip(boxes.values(), state.snapshot.proposed[boxed].tolist(), strict=True)
            self.editor.show_boxes([box._replace(dashed=is_proposed) for box, is_proposed in proposed])
        self.editor.set_current(self.ids.index(current) if current in self.ids else None)

    def open(self, picture: int) -> None:
        self.picture_id = picture
        self.editor.let_go()
        self.editor.show_boxes([])
        self.ids, self.suggestions = [], {}
        self.refresh()

    def box_at(self, point: QPoint) -> int | None:
        """The index of the smallest box there, so that one inside another can be reached."""
        areas = dict(enumerate(place_box(box.region, self.frame()) for box in self.editor.boxes))
        sizes = {at: area.width() * area.height() for at, area in areas.items() if area.contains(point)}
        return min(sizes, key=sizes.__getitem__, default=None)

    def remove(self, ids: list[int]) -> None:
        if ids:
            self.removing.emit(np.array(ids))
            self.state.selection.clear()
            self.state.send(Objects.remove(ids))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = event.position().toPoint()
        if event.button() == Qt.MouseButton.LeftButton and event.modifiers() & _SWEEP:
            self._band.setGeometry(QRect(self._pressed, self._pressed))
            self._band.show()
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None:
            dragged = QRect.span(self._pressed, event.position().toPoint())
            if self._band.isVisible():
                self._band.setGeometry(dragged)
            elif max(dragged.width(), dragged.height()) > SMALLEST:
                # The picture is being moved, so this is no click, even if the mouse comes back.
                self._pressed = None
        super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._band.isVisible():
            self._band.hide()
            swept, boxes = self._band.geometry().toRectF(), zip(self.ids, self.editor.boxes, strict=True)
            middles = {id_: place_box(box.region, self.frame()).center() for id_, box in boxes if box.dashed}
            self.remove([id_ for id_, middle in middles.items() if swept.contains(middle)])
        elif event.button() == Qt.MouseButton.RightButton and self._pressed is not None:
            index = self.box_at(self._pressed)
            self.remove([] if index is None else [self.ids[index]])
        self._pressed = None
        super().mouseReleaseEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Its first click has made or chosen a box, so it does not zoom here."""

    def _move(self, index: int, box: Region) -> None:
        self._saving += 1
        self.state.send(Objects.move(self.ids[index], box)).ended.connect(self._saved)

    def _saved(self) -> None:
        self._saving -= 1
        self.refresh()

    def _stamp(self, point: QPointF) -> None:
        """A box of the usual size: that of the chosen class in this picture, as far as there are such."""
        state, files = self.state, self.state.files
        is_object = counting(state)
        is_here, is_alike = files.image == self.picture_id, state.snapshot.label == self._chosen_class()
        choices = (is_object & each for each in (is_here & is_alike, is_alike, is_here, is_object))
        if (usual := next((each for each in choices if each.any()), None)) is None:
            state.notice.emit("Drag around the first object. After that, a click makes a box of its size.")
            return
        sizes = np.column_stack([files.width, files.height])
        sides = np.median((files.box[usual, 2:] - files.box[usual, :2]) * sizes[usual], axis=0)
        half, middle = sides / sizes[is_here][0] / 2, np.array([point.x(), point.y()])
        self.drawn.emit(Region(*np.clip([*(middle - half), *(middle + half)], 0, 1).tolist()))
