"""Ways to look closer at a picture: zooming, moving and brightening it. They change only the screen."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QSlider, QWidget

from fsgui.window.state.state import State
from fsgui.window.widgets.basic import button, label, named, row
from fsgui.window.widgets.painting import place_box
from fsgui.window.widgets.picture_view import PictureView

ZOOM_STEP = 1.25
MAX_ZOOM = 40
DETAIL_SIDE = 6000
SUBJECT_CONTEXT = 2.5
STEPS = 20
STRONGEST = 4


class ZoomView(PictureView):
    def __init__(self, state: State) -> None:
        super().__init__(state, "The image, large")
        self.outlines = False
        self.follows_subject = False
        """Whether it starts zoomed in on the image's box, if that has one."""
        self.zoom = 1.0
        self._shift = QPointF()
        self._grip: QPointF | None = None
        self._detailed = False

    def show_image(self, image: int | None) -> None:
        """Within an event the zoom stays, so that one spot can be followed from frame to frame."""
        if image == self.image:
            return
        if self.shows_file_of(image):
            super().show_image(image)
            self._reveal()
            self._zoom_to_subject()
            return
        rows, events = [self.state.row(each) for each in (image, self.image)], self.state.files.grouping.event
        if None in rows or events[rows[0]] != events[rows[1]]:
            self.zoom, self._shift = 1.0, QPointF()
        self._detailed = False
        super().show_image(image)
        self.zoom_by(1)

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
        if self._grip is not None and event.buttons():
            self._move_to(event.position() - self._grip)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._grip = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.zoom_by(3 if self.zoom == 1 else 0, event.position())

    def _take(self, picture: QImage) -> None:
        is_first = self.picture.isNull()
        super()._take(picture)
        if is_first:
            self._zoom_to_subject()

    def _zoom_to_subject(self) -> None:
        if self.follows_subject and (box := self.state.box(self.image) or self.subject):
            self.zoom, self._shift = 1.0, QPointF()
            area = place_box(box, self.frame())
            fit = min(self.width() / max(area.width(), 1), self.height() / max(area.height(), 1))
            self.zoom_by(fit / SUBJECT_CONTEXT)
            self._move_to(QRectF(self.rect()).center() - place_box(box, self.frame()).center())

    def _reveal(self) -> None:
        """Bring an object that is out of sight to the middle."""
        view = QRectF(self.rect())
        if (box := self.state.box(self.image)) and not view.intersects(area := place_box(box, self.frame())):
            self._move_to(self._shift + view.center() - area.center())

    def _move_to(self, shift: QPointF) -> None:
        size = self.frame().size()
        across, down = max(0, size.width() - self.width()) / 2, max(0, size.height() - self.height()) / 2
        self._shift = QPointF(min(max(shift.x(), -across), across), min(max(shift.y(), -down), down))
        self.setCursor(Qt.CursorShape.OpenHandCursor if self.zoom > 1 else Qt.CursorShape.ArrowCursor)
        self.update()


def tone_curve(brightness: float, contrast: float) -> bytes:
    """What each level becomes, for settings from −1 to 1. Brightness lifts the shadows and clips nothing."""
    levels = np.linspace(0, 1, 256) ** STRONGEST**-brightness
    levels = (levels - 0.5) * STRONGEST**contrast + 0.5
    return (255 * levels.clip(0, 1)).round().astype(np.uint8).tobytes()


class ToneControls(QWidget):
    """Brightness and contrast, for night frames."""

    changed = Signal(object)
    """With the tone curve, or None for the picture as it is."""

    def __init__(self) -> None:
        super().__init__()
        self.brightness, self.contrast = self._slider("Brightness"), self._slider("Contrast")
        self._reset = button("", self._restore, "refresh", look="quiet", tip="Show the picture as it is")
        self._reset.setEnabled(False)
        parts = label("Brightness", "muted"), self.brightness, label("Contrast", "muted"), self.contrast
        self.setLayout(row(*parts, self._reset, spacing=6))

    def _slider(self, name: str) -> QSlider:
        slider = named(QSlider(Qt.Orientation.Horizontal), name)
        slider.setRange(-STEPS, STEPS)
        slider.setFixedWidth(80)
        slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        slider.valueChanged.connect(self._announce)
        return slider

    def _restore(self) -> None:
        self.brightness.setValue(0)
        self.contrast.setValue(0)

    def _announce(self) -> None:
        settings = self.brightness.value() / STEPS, self.contrast.value() / STEPS
        self._reset.setEnabled(any(settings))
        self.changed.emit(tone_curve(*settings) if any(settings) else None)
