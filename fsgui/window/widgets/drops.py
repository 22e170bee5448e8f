"""What can be dragged: files from the desktop, and the selected images from the grid."""

from pathlib import Path

from PySide6.QtCore import QMimeData, Qt
from PySide6.QtGui import QDropEvent

SELECTION = "application/x-fsgui-selection"


def dropped_paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


def selection_data() -> QMimeData:
    """Stands for the shared selection, which the target reads for itself."""
    data = QMimeData()
    data.setData(SELECTION, b"")
    return data


def take_as_copy(event: QDropEvent) -> None:
    """Accept a drag. If it were taken as a move, the file manager would delete the user's files."""
    event.setDropAction(Qt.DropAction.CopyAction)
    event.accept()
