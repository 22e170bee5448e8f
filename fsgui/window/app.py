"""Starts the application."""

import signal
import sys
from pathlib import Path

from PySide6.QtGui import QPixmapCache
from PySide6.QtWidgets import QApplication

from fsgui.engine.log import explain, start_logging
from fsgui.window.main_window import MainWindow
from fsgui.window.settings import settings
from fsgui.window.theme import theme

SCALED_THUMBNAILS_KB = 64_000


def prepare(application: QApplication) -> None:
    application.setApplicationName("fsgui")
    application.setDesktopFileName("fsgui")
    application.setStyle("Fusion")
    QPixmapCache.setCacheLimit(SCALED_THUMBNAILS_KB)
    theme().use(str(settings().value("theme", "system")))
    # Each call from Qt into Python waits this long for a busy background thread.
    sys.setswitchinterval(0.0005)


def run(session: Path | None = None, demo: bool = False) -> int:
    """Show the window until it is closed: on the demo, on a session (made if new), or on the start page."""
    start_logging(trim=True)
    # Every action is saved as it happens and the engine follows its parent, so Ctrl+C can just end us.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    application = QApplication(sys.argv[:1])
    prepare(application)
    window = MainWindow()
    sys.excepthook = lambda kind, error, trace: window.problems.say(explain(error))
    if demo:
        window.sessions.open_demo()
    elif session:
        window.sessions.open(session, create=True)
    window.show()
    code = application.exec()
    window.sessions.finish()
    return code
