"""The current image in place of the tabs, with zoom. The labelling keys keep working in it."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent, QMouseEvent, QShowEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, ElidedLabel, button, column, label, row
from fsgui.window.widgets.mark_label import MarkLabel
from fsgui.window.widgets.picture_view import PictureView

Key = Qt.Key
ZOOM_STEP = 1.25
MAX_ZOOM = 40
DETAIL_SIDE = 6000


class ZoomView(PictureView):
    def __init__(self, state: State) -> None:
        super().__init__(state, "The image, large")
        self.zoom = 1.0
        self._shift = QPointF()
        self._grip = QPointF()
        self._detailed = False

    def show_image(self, image: int | None) -> None:
        if image != self.image:
            self.zoom, self._shift, self._detailed = 1.0, QPointF(), False
        super().show_image(image)

    def frame(self) -> QRectF:
        fitted = super().frame()
        frame = QRectF(QPointF(), fitted.size() * self.zoom)
        frame.moveCenter(fitted.center() + self._shift)
        return frame

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        zoom = min(max(self.zoom * factor, 1), MAX_ZOOM)
        anchor = QPointF() if about is None else about - QRectF(self.rect()).center()
        shift = anchor + (self._shift - anchor) * (zoom / self.zoom)
        self.zoom = zoom
        self._move_to(shift)
        if zoom > 1 and not self._detailed:
            self._detailed = True
            self.read(DETAIL_SIDE)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(ZOOM_STEP ** (event.angleDelta().y() / 120), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip = event.position() - self._shift

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._move_to(event.position() - self._grip)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.zoom_by(3 if self.zoom == 1 else 0, event.position())

    def _move_to(self, shift: QPointF) -> None:
        size = self.frame().size()
        across, down = max(0, size.width() - self.width()) / 2, max(0, size.height() - self.height()) / 2
        self._shift = QPointF(min(max(shift.x(), -across), across), min(max(shift.y(), -down), down))
        self.setCursor(Qt.CursorShape.OpenHandCursor if self.zoom > 1 else Qt.CursorShape.ArrowCursor)
        self.update()


class Viewer(QWidget):
    stepped = Signal(int)
    dismissed = Signal()

    def __init__(self, state: State) -> None:
        super().__init__(accessibleName="Large view")
        self._state = state
        self.view, self._mark = ZoomView(state), MarkLabel(state)
        self._name = ElidedLabel("muted", Qt.TextElideMode.ElideMiddle)
        keys = label("←  → move   ·   wheel or + − zoom   ·   Space closes", "muted")
        close = button("", self.dismissed.emit, "cross", look="quiet", tip="Close")
        layout = column(row(self._mark, 12, self._name, STRETCH, keys, close), self.view, margin=12)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        state.selection.changed.connect(self._follow)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def hideEvent(self, event: QHideEvent) -> None:
        self.view.show_image(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        match event.key():
            case Key.Key_Left | Key.Key_Up:
                self.stepped.emit(-1)
            case Key.Key_Right | Key.Key_Down:
                self.stepped.emit(1)
            case Key.Key_Plus | Key.Key_Equal:
                self.view.zoom_by(ZOOM_STEP)
            case Key.Key_Minus:
                self.view.zoom_by(1 / ZOOM_STEP)
            case Key.Key_Escape:
                self.dismissed.emit()
            case _:
                event.ignore()

    def _follow(self) -> None:
        if self.isVisible():
            image = self._state.selection.current
            self.view.show_image(image)
            line = self._state.row(image)
            self._name.setText("" if line is None else self._state.files.relative[line])
