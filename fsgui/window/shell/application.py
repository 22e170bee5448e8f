"""The application object, to which the desktop speaks."""

from pathlib import Path

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication


class Application(QApplication):
    document_requested = Signal(Path)
    """A Mac passes a double-clicked file this way, and not as an argument."""

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self.document_requested.emit(Path(event.file()))
            return True
        return super().event(event)
