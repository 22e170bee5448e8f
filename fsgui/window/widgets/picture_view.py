"""One picture, as large as fits, with a region or an overlay on top."""

from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from fsgui.window.state.pictures import PictureLoader
from fsgui.window.state.state import State
from fsgui.window.widgets.theme import theme

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the picture."""


class PictureView(QWidget):
    """It shows the thumbnail until the picture itself has been read."""

    def __init__(self, state: State, name: str) -> None:
        super().__init__(accessibleName=name)
        self.state = state
        self.image: int | None = None
        self.picture = QImage()
        self.overlay = QImage()
        self.region: Box | None = None
        self.loader = PictureLoader(self)
        self.loader.loaded.connect(self._take)
        state.thumbnails.ready.connect(self._redraw)

    def show_image(self, image: int | None) -> None:
        if image != self.image:
            self.image, self.picture = image, QImage()
            self.read(round(max(self.width(), self.height(), 512) * self.devicePixelRatio()))
            self.update()

    def read(self, side: int) -> None:
        self.loader.load(self.state.present_path(self.image), side)

    def set_overlay(self, overlay: QImage) -> None:
        self.overlay = overlay
        self.update()

    def shown(self) -> QImage:
        if (
            self.picture.isNull()
            and self.image is not None
            and (thumbnail := self.state.thumbnails.get(self.image))
        ):
            return thumbnail.toImage()
        return self.picture

    def frame(self) -> QRectF:
        """Where the whole picture lies in the widget."""
        size = QSizeF(self.shown().size()).scaled(QSizeF(self.size()), Qt.AspectRatioMode.KeepAspectRatio)
        frame = QRectF(0, 0, size.width(), size.height())
        frame.moveCenter(QRectF(self.rect()).center())
        return frame

    def paintEvent(self, event: QPaintEvent) -> None:
        picture, frame = self.shown(), self.frame()
        with QPainter(self) as painter:
            if picture.isNull():
                painter.setPen(QColor(theme().colours.muted))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "No picture")
                return
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(frame, picture)
            painter.drawImage(frame, self.overlay)
            if self.region:
                _draw_region(painter, frame, self.region)

    def _take(self, picture: QImage) -> None:
        self.picture = picture
        self.update()

    def _redraw(self) -> None:
        if self.picture.isNull():
            self.update()


def _draw_region(painter: QPainter, frame: QRectF, region: Box) -> None:
    left, top, right, bottom = region
    width, height = frame.width(), frame.height()
    inside = frame.adjusted(left * width, top * height, (right - 1) * width, (bottom - 1) * height)
    outside = QPainterPath()
    outside.addRect(frame)
    outside.addRect(inside)
    painter.fillPath(outside, QColor(0, 0, 0, 150))
    painter.setPen(QPen(QColor("white"), 1.5, Qt.PenStyle.DashLine))
    painter.drawRect(inside)
