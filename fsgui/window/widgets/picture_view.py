"""One picture, as large as fits, with a region or an overlay on top."""

from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from fsgui.window.state.filters import Filter, with_tones
from fsgui.window.state.pictures import PictureLoader
from fsgui.window.state.state import State
from fsgui.window.widgets.painting import draw_box, place_box
from fsgui.window.widgets.theme import theme
from fsosr.images.overlay import SUBJECT_COLOUR
from fsosr.images.region import WHOLE, Region


class PictureView(QWidget):
    """It shows the thumbnail until the picture itself has been read. An object is shown in its image."""

    def __init__(self, state: State, name: str) -> None:
        super().__init__(accessibleName=name)
        self.state = state
        self.image: int | None = None
        self.outlines = True
        """Whether it draws an object's box."""
        self._file: int | None = None
        self.picture = QImage()
        self.playing = QImage()
        """Another frame of a clip, which takes the place of its picture and has no boxes."""
        self._blurred = 0, QImage()
        self.overlay = QImage()
        self.region: Region | None = None
        self.subject: Region | None = None
        self.tones: bytes | None = None
        """What each of the 256 levels is shown as."""
        self.loader = PictureLoader(self)
        self.loader.loaded.connect(self._take)
        state.thumbnails.ready.connect(self.update)

    def show_image(self, image: int | None) -> None:
        if image != self.image:
            self.image = image
            if not self.shows_file_of(image):
                self._file, self.picture = self.state.whole_image(image), QImage()
                self.read(round(max(self.width(), self.height(), 512) * self.devicePixelRatio()))
            self.update()

    def shows_file_of(self, image: int | None) -> bool:
        return self._file is not None and self._file == self.state.whole_image(image)

    def read(self, side: int) -> None:
        self.loader.load(self.state.present_path(self.image), self.state.digest_of(self.image), side)

    def set_overlay(self, overlay: QImage) -> None:
        self.overlay = overlay
        self.update()

    def set_tones(self, tones: bytes | None) -> None:
        self.tones = tones
        self.update()

    def show_frame(self, frame: QImage) -> None:
        self.playing = frame
        self.update()

    def shown(self) -> QImage:
        picture = self.picture if self.playing.isNull() else self.playing
        if picture.isNull() and self.image is not None:
            thumbnail = self.state.thumbnails.get(self.image, WHOLE)
            return thumbnail.toImage() if thumbnail else picture
        if not self.state.is_blurred(self.image):
            return picture
        if self._blurred[0] != picture.cacheKey():
            self._blurred = picture.cacheKey(), Filter.BLURRED.apply(picture)
        return self._blurred[1]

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
            if self.tones:
                self._draw_toned(painter, picture, self.tones)
            else:
                painter.drawImage(frame, picture)
            if not self.playing.isNull():
                return
            painter.drawImage(frame, self.overlay)
            if box := self.state.box(self.image):
                if self.outlines:
                    draw_box(painter, place_box(box, frame), "white", 2)
            elif self.region:
                _draw_region(painter, frame, self.region)
            if self.subject:
                draw_box(painter, place_box(self.subject, frame), SUBJECT_COLOUR, 1.5)

    def _draw_toned(self, painter: QPainter, picture: QImage, tones: bytes) -> None:
        """Only the pixels on screen are looked up, so that a large picture takes no longer."""
        frame, ratio = self.frame(), self.devicePixelRatio()
        seen = (frame & QRectF(self.rect())).toRect()
        part = QImage(seen.size() * ratio, QImage.Format.Format_RGB32)
        part.setDevicePixelRatio(ratio)
        part.fill(Qt.GlobalColor.black)
        with QPainter(part) as inner:
            inner.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            inner.drawImage(frame.translated(-seen.topLeft()), picture)
        painter.drawImage(seen, with_tones(part, tones))

    def _take(self, picture: QImage) -> None:
        self.picture = picture
        self.update()


def _draw_region(painter: QPainter, frame: QRectF, region: Region) -> None:
    inside = place_box(region, frame)
    outside = QPainterPath()
    outside.addRect(frame)
    outside.addRect(inside)
    painter.fillPath(outside, QColor(0, 0, 0, 150))
    painter.setPen(QPen(QColor("white"), 1.5, Qt.PenStyle.DashLine))
    painter.drawRect(inside)
