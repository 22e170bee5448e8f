"""What the window shows while no session is open."""

from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QShowEvent
from PySide6.QtWidgets import QLabel, QListWidget, QListWidgetItem, QWidget

from fsgui.window.actions.sessions import SessionActions
from fsgui.window.dialogs.places import SUFFIX
from fsgui.window.state.preferences import recent_sessions
from fsgui.window.widgets.basic import STRETCH, button, column, holding, label, named, row
from fsgui.window.widgets.drops import dropped_paths, take_as_copy
from fsgui.window.widgets.theme import icon

PATH = Qt.ItemDataRole.UserRole
STEPS = {
    "Show a few examples": "About five images of each class are enough. Or start with none.",
    "Scan a folder": "Each image gets a class, or is flagged as unknown.",
    "Review and export": "Every correction improves the rest at once.",
}


class StartPage(QWidget):
    def __init__(self, sessions: SessionActions) -> None:
        super().__init__(acceptDrops=True)
        self._sessions = sessions
        logo = QLabel(pixmap=icon("fsgui").pixmap(72))
        motto = label("Label a folder of images from a few examples, on your own computer.", "muted")
        self.new = button("New session", sessions.choose_job, look="primary")
        self.open = button("Open…", sessions.choose_existing)
        self.demo = button(
            "Try the demo",
            lambda: sessions.open_demo("photos"),
            tip="On synthetic images that the program draws",
        )
        self.camera_demo = button(
            "Camera-trap demo",
            lambda: sessions.open_demo("camera-trap"),
            tip="Finds small animals in synthetic frames from fixed cameras",
        )
        for each in (self.new, self.open, self.demo, self.camera_demo):
            each.setObjectName("large")
        self.waiting = label(role="muted")
        self.recent = named(QListWidget(), "Recent sessions")
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.recent.itemClicked.connect(self._open_recent)
        self.recent.itemActivated.connect(self._open_recent)
        self._recents = holding(column(label("RECENT", "section"), self.recent, spacing=4))
        heading = row(
            logo, column(STRETCH, label("fsgui", "title"), motto, STRETCH, spacing=0), STRETCH, spacing=18
        )
        steps = row(*(_step(number, *step) for number, step in enumerate(STEPS.items(), 1)), spacing=24)
        how = column(label("HOW IT WORKS", "section"), steps)
        choices = column(
            row(self.new, self.open, STRETCH, self.demo, self.camera_demo, spacing=10), self.waiting
        )
        middle = holding(column(heading, choices, how, self._recents, spacing=30))
        middle.setFixedWidth(720)
        self.setLayout(column(STRETCH, row(STRETCH, middle, STRETCH), STRETCH, margin=20))
        sessions.opening.connect(self.waiting.setText)
        sessions.closed.connect(self.waiting.clear)

    def showEvent(self, event: QShowEvent) -> None:
        self.recent.clear()
        for path in recent_sessions():
            QListWidgetItem(icon("grid"), f"{path.stem}   —   {path.parent}", self.recent).setData(
                PATH, str(path)
            )
        self.recent.setFixedHeight(self.recent.count() * max(0, self.recent.sizeHintForRow(0)) + 4)
        self._recents.setVisible(self.recent.count() > 0)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_paths(event.mimeData()):
            take_as_copy(event)

    def dropEvent(self, event: QDropEvent) -> None:
        take_as_copy(event)
        path = dropped_paths(event.mimeData())[0]
        # Later, because the file manager hangs until this returns, and a new session needs a dialog.
        QTimer.singleShot(
            0,
            self,
            lambda: self._sessions.open(path) if path.suffix == SUFFIX else self._sessions.choose_new(path),
        )

    def _open_recent(self, item: QListWidgetItem) -> None:
        if not self.waiting.text():
            self._sessions.open(Path(item.data(PATH)))


def _step(number: int, title: str, text: str) -> QWidget:
    """A step is only text, because with a frame or an icon it would look like a button."""
    return holding(
        column(label(f"{number}. {title}", "strong"), label(text, "muted", wrap=True), STRETCH, spacing=4)
    )
