"""Large pictures and thumbnails, decoded off the window's thread by the same rules as the recogniser's."""

import logging
import threading
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QPixmap

from fsgui.window.background import in_background
from fsgui.window.state.filters import Filter
from fsosr.images.boxes import cut_out, with_margin
from fsosr.images.region import WHOLE, Region

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_KEPT_BYTES = 100_000_000
MAX_WAITING = 1000
"""The longest queue of thumbnails to read. Older requests are for tiles that are no longer in sight."""
SIDE = 192
PART_SIDE = 320

Key = tuple[str, Region, Filter]
"""The key in the cache, the part that is shown, and its filter. Only an object's key has a dash in it."""


def read_picture(path: Path, key: str, side: int, part: Region = WHOLE) -> QImage:
    """That part of the upright picture, no longer than `side`. This waits for the disk.

    `key` is that of its thumbnail, which tells how a picture of more than eight bits is scaled.
    """
    from fsosr.images.decode import open_image
    from fsosr.images.identity import split_key

    picture = open_image(path, round(side / 2 / part.shorter_side), split_key(key)[1])
    if part != WHOLE:
        picture = cut_out(picture, part)
    picture.thumbnail((side, side))
    return as_qt(picture)


def as_qt(picture: "Image") -> QImage:
    data = picture.tobytes()
    image = QImage(data, picture.width, picture.height, 3 * picture.width, QImage.Format.Format_RGB888)
    return image.convertToFormat(QImage.Format.Format_RGB32)


def from_jpeg(jpeg: bytes, is_blurred: bool) -> QPixmap:
    """For a thumbnail that the engine sent, of an image that is not among the session's."""
    return QPixmap.fromImage((Filter.BLURRED if is_blurred else Filter.NONE).apply(_decoded(jpeg)))


def _decoded(jpeg: bytes) -> QImage:
    # The format is named because Qt would otherwise ask its SVG plugin, which can deadlock on a thread.
    return QImage.fromData(jpeg, "JPEG")  # type: ignore[arg-type]  # The stubs ask for bytes, wrongly.


class PictureLoader(QObject):
    """Loads one picture at a time. Only the last one asked for arrives, as a null image if unreadable."""

    loaded = Signal(QImage)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._wanted: Path | None = None
        self._reading: Future[QImage] | None = None

    def load(self, path: Path | None, key: str, side: int = 1024) -> None:
        def deliver(image: QImage) -> None:
            if path == self._wanted:
                self.loaded.emit(image)

        if self._reading:
            self._reading.cancel()
        self._wanted = path
        if path:
            self._reading = in_background(
                self, lambda: read_picture(path, key, side), deliver, lambda _: deliver(QImage())
            )


class Thumbnails(QObject):
    """`get` never waits: it answers None at first, and `ready` says when to draw again.

    The thumbnail that was asked for last is read first. Cutting a subject from a clip can take seconds, so
    the stored thumbnails have a queue and a thread of their own.
    """

    ready = Signal()
    _loaded = Signal(object, QImage)

    def __init__(
        self,
        session: Path,
        digest_of: Callable[[int], str],
        path_of: Callable[[int], Path | None],
        box_of: Callable[[int], Region | None],
        is_blurred: Callable[[int], bool],
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self._session, self._digest_of, self._path_of = session, digest_of, path_of
        self._box_of, self._is_blurred = box_of, is_blurred
        self._kept: OrderedDict[Key, QPixmap] = OrderedDict()
        self._kept_bytes = 0
        self._waiting: dict[bool, OrderedDict[Key, Path | None]] = {}
        """The two queues: under True the thumbnails that the cache has, under False those cut from files."""
        self._wake = threading.Condition()
        self._closed = False
        self._announce = QTimer(self, singleShot=True, interval=30)
        self._announce.timeout.connect(self.ready)
        self._loaded.connect(self._keep, Qt.ConnectionType.QueuedConnection)

    def get(self, image: int, part: Region | None = None, brightened: bool = False) -> QPixmap | None:
        """The image or object with this id, or else that part of its upright picture, if it is at hand."""
        digest, box = self._digest_of(image), self._box_of(image)
        place = (digest.partition("-")[0], part) if part else (digest, with_margin(box) if box else WHOLE)
        unblurred = Filter.BRIGHTENED if brightened else Filter.NONE
        key = *place, Filter.BLURRED if self._is_blurred(image) else unblurred
        if not key[0]:
            return None
        if key in self._kept:
            self._kept.move_to_end(key)
            return None if self._kept[key].isNull() else self._kept[key]
        # A small subject is a few pixels of the stored thumbnail, so it is cut from the file.
        if (is_stored := key[1] == WHOLE or "-" in key[0]) not in self._waiting:
            self._waiting[is_stored] = OrderedDict()
            threading.Thread(target=self._read_all, args=[is_stored], name="thumbnails", daemon=True).start()
        with self._wake:
            if key not in (waiting := self._waiting[is_stored]):
                waiting[key] = self._path_of(image)
            waiting.move_to_end(key)
            if len(waiting) > MAX_WAITING:
                waiting.popitem(last=False)
            self._wake.notify_all()
        return None

    def retry_failed(self) -> None:
        for key in [key for key, pixmap in self._kept.items() if pixmap.isNull()]:
            del self._kept[key]
        self.ready.emit()

    def close(self) -> None:
        with self._wake:
            self._closed = True
            self._wake.notify_all()

    def _keep(self, key: Key, image: QImage) -> None:
        if key in self._kept:
            return
        self._kept[key] = QPixmap.fromImage(image)
        self._kept_bytes += 4 * image.width() * image.height()
        while self._kept_bytes > MAX_KEPT_BYTES:
            _, oldest = self._kept.popitem(last=False)
            self._kept_bytes -= 4 * oldest.width() * oldest.height()
        if not self._announce.isActive():
            self._announce.start()

    def _read_all(self, is_stored: bool) -> None:
        from fsosr.features.cache import Cache
        from fsosr.session.storage.synced import cache_folder

        cache = Cache(cache_folder(self._session))
        while True:
            with self._wake:
                self._wake.wait_for(lambda: self._waiting[is_stored] or self._closed)
                if self._closed:
                    break
                key, path = self._waiting[is_stored].popitem()
            digest, part, filter_ = key
            try:
                if is_stored and (jpeg := cache.thumbnail(digest)):
                    image = _decoded(jpeg)
                else:
                    image = (
                        read_picture(path, digest, SIDE if is_stored else PART_SIDE, part)
                        if path
                        else QImage()
                    )
            except Exception as error:
                logging.warning("No thumbnail of %s: %s", path, error)
                image = QImage()
            image = filter_.apply(image)
            with self._wake:
                if not self._closed:
                    self._loaded.emit(key, image)
