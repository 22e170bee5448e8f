"""Thumbnails, read off the window's thread, most recently wanted first."""

import logging
import threading
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QPixmap

MAX_KEPT_BYTES = 100_000_000
MAX_WAITING = 1000
"""More than a screenful. Older wishes are for tiles that were scrolled past."""
SIDE = 192


class Thumbnails(QObject):
    """`get` never waits: it answers None at first, and `ready` says when to draw again."""

    ready = Signal()
    _loaded = Signal(str, QImage)

    def __init__(
        self,
        session: Path,
        digest_of: Callable[[int], str],
        path_of: Callable[[int], Path | None],
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self._session, self._digest_of, self._path_of = session, digest_of, path_of
        self._kept: OrderedDict[str, QPixmap] = OrderedDict()
        self._kept_bytes = 0
        self._waiting: OrderedDict[str, Path | None] = OrderedDict()
        self._wake = threading.Condition()
        self._closed = False
        self._announce = QTimer(self, singleShot=True, interval=30)
        self._announce.timeout.connect(self.ready)
        self._loaded.connect(self._keep, Qt.ConnectionType.QueuedConnection)
        self._reader = threading.Thread(target=self._read_all, name="thumbnails", daemon=True)

    def get(self, image: int) -> QPixmap | None:
        """The whole upright picture of the image with this id, or None if it is not at hand."""
        digest = self._digest_of(image)
        if not digest:
            return None
        if digest in self._kept:
            self._kept.move_to_end(digest)
            return None if self._kept[digest].isNull() else self._kept[digest]
        with self._wake:
            if digest not in self._waiting:
                self._waiting[digest] = self._path_of(image)
            self._waiting.move_to_end(digest)
            if len(self._waiting) > MAX_WAITING:
                self._waiting.popitem(last=False)
            self._wake.notify()
        if self._reader.ident is None:
            self._reader.start()
        return None

    def retry_failed(self) -> None:
        for digest in [digest for digest, pixmap in self._kept.items() if pixmap.isNull()]:
            del self._kept[digest]
        self.ready.emit()

    def close(self) -> None:
        with self._wake:
            self._closed = True
            self._wake.notify()

    def _keep(self, digest: str, image: QImage) -> None:
        if digest in self._kept:
            return
        self._kept[digest] = QPixmap.fromImage(image)
        self._kept_bytes += 4 * image.width() * image.height()
        while self._kept_bytes > MAX_KEPT_BYTES:
            _, oldest = self._kept.popitem(last=False)
            self._kept_bytes -= 4 * oldest.width() * oldest.height()
        if not self._announce.isActive():
            self._announce.start()

    def _read_all(self) -> None:
        from fsgui.window.state.pictures import read_picture
        from fsosr.features.cache import Cache

        cache = Cache(Path(f"{self._session.resolve()}-cache"))
        while True:
            with self._wake:
                self._wake.wait_for(lambda: self._waiting or self._closed)
                if self._closed:
                    break
                digest, path = self._waiting.popitem()
            try:
                stored = cache.thumbnail(digest)
                image = QImage.fromData(stored) if stored else read_picture(path, SIDE) if path else QImage()
            except Exception as error:
                logging.warning("No thumbnail of %s: %s", path, error)
                image = QImage()
            with self._wake:
                if not self._closed:
                    self._loaded.emit(digest, image)
