"""Large pictures, decoded off the window's thread by the same rules as the recogniser's."""

from concurrent.futures import Future
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from fsgui.window.background import in_background
from fsosr.images.boxes import cut_out
from fsosr.images.region import WHOLE, Region


def read_picture(path: Path, side: int, part: Region = WHOLE) -> QImage:
    """That part of the upright picture, no longer than `side`. This waits for the disk."""
    from fsosr.images.decode import open_image

    picture = open_image(path, round(side / 2 / part.shorter_side))
    if part != WHOLE:
        picture = cut_out(picture, part)
    picture.thumbnail((side, side))
    data = picture.tobytes()
    image = QImage(data, picture.width, picture.height, 3 * picture.width, QImage.Format.Format_RGB888)
    return image.convertToFormat(QImage.Format.Format_RGB32)


class PictureLoader(QObject):
    """Loads one picture at a time. Only the last one asked for arrives, as a null image if unreadable."""

    loaded = Signal(QImage)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._wanted: Path | None = None
        self._reading: Future[QImage] | None = None

    def load(self, path: Path | None, side: int = 1024) -> None:
        def deliver(image: QImage) -> None:
            if path == self._wanted:
                self.loaded.emit(image)

        if self._reading:
            self._reading.cancel()
        self._wanted = path
        if path:
            self._reading = in_background(
                self, lambda: read_picture(path, side), deliver, lambda _: deliver(QImage())
            )
