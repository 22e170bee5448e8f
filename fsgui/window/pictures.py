"""Large pictures, decoded off the window's thread by the same rules as the recogniser's."""

import contextlib
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QImage

from fsosr.errors import UserError

_decoders = ThreadPoolExecutor(2, "pictures")


def read_picture(path: Path, side: int) -> QImage:
    """The upright picture, no longer than `side`. This waits for the disk."""
    from fsosr.images.decode import open_image

    picture = open_image(path, side // 2)
    picture.thumbnail((side, side))
    data = picture.tobytes()
    image = QImage(data, picture.width, picture.height, 3 * picture.width, QImage.Format.Format_RGB888)
    return image.convertToFormat(QImage.Format.Format_RGB32)


class PictureLoader(QObject):
    """Loads one picture at a time. Only the last one asked for arrives, as a null image if unreadable."""

    loaded = Signal(QImage)
    _read = Signal(object, QImage)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._wanted: Path | None = None
        self._reading: Future[None] | None = None
        self._read.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def load(self, path: Path | None, side: int = 1024) -> None:
        if self._reading:
            self._reading.cancel()
        self._wanted = path
        self._reading = _decoders.submit(self._decode, path, side) if path else None

    def _decode(self, path: Path, side: int) -> None:
        image = QImage()
        with contextlib.suppress(UserError):
            image = read_picture(path, side)
        self._read.emit(path, image)

    def _deliver(self, path: Path, image: QImage) -> None:
        if path == self._wanted:
            self.loaded.emit(image)
