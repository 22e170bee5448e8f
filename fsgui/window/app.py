"""Runs the application."""

import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from fsgui.engine.log import explain, start_logging
from fsgui.engine.processes import engine_on_standby

if TYPE_CHECKING:
    from fsgui.window.shell.main_window import MainWindow


def run(
    session: Path | None = None, demo: str = "", on_shown: Callable[["MainWindow"], object] | None = None
) -> int:
    """Run the application until its window is closed, and return the exit status."""
    start_logging(trim=True)
    # Every action is saved as it happens and the engine follows its parent, so Ctrl+C can just end us.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with engine_on_standby():
        from fsgui.window.shell.launch import Application, open_window

        application = Application(sys.argv[:1])
        window = open_window(session, demo)
        sys.excepthook = lambda kind, error, trace: window.problems.say(explain(error))
        if on_shown:
            on_shown(window)
        code = application.exec()
        window.sessions.finish()
    return code
