"""Sets Qt up and shows the window."""

import gc
import sys
from pathlib import Path

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QFileOpenEvent, QPixmapCache
from PySide6.QtWidgets import QApplication

from fsgui.window.background import collect_garbage_on_this_thread
from fsgui.window.shell.main_window import MainWindow
from fsgui.window.state.preferences import preferences
from fsgui.window.widgets.theme import theme

SCALED_THUMBNAILS_KB = 40_000


class Application(QApplication):
    document_requested = Signal(Path)
    """A Mac passes a double-clicked file this way, and not as an argument."""

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self.document_requested.emit(Path(event.file()))
            return True
        return super().event(event)


def open_window(session: Path | None = None, demo: str = "") -> MainWindow:
    """Show the window on a demo sample, on a session (which is made if it is new), or on the start page."""
    QApplication.setApplicationName("fsgui")
    QApplication.setDesktopFileName("fsgui")
    QApplication.setStyle("Fusion")
    QPixmapCache.setCacheLimit(SCALED_THUMBNAILS_KB)
    theme().use(str(preferences().value("theme", "system")))
    # While a background thread is busy, each call from Qt into Python waits this long for its turn.
    sys.setswitchinterval(0.0005)
    # A full garbage collection stalls the window. This keeps all that was imported out of it.
    gc.freeze()
    window = MainWindow()
    collect_garbage_on_this_thread(window)
    if isinstance(application := QApplication.instance(), Application):
        application.document_requested.connect(window.open_document)
    if demo:
        window.sessions.open_demo(demo)
    elif session:
        window.sessions.open(session, create=True)
    window.show()
    return window
