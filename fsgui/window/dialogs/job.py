"""Choosing one of the four jobs, by a picture of each."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QLabel, QPushButton, QWidget

from fsgui.window.dialogs.dialog import Dialog, Role
from fsgui.window.state.jobs import JOB_WINDOWS
from fsgui.window.widgets.basic import STRETCH, button, column, label, named, row
from fsgui.window.widgets.theme import icon
from fsosr.jobs import AUTO, JOBS

_PICTURE, _CARD = (132, 88), (370, 116)


class JobDialog(Dialog):
    chosen = Signal(str)
    """With the name of a job, or `auto`."""

    def __init__(self, parent: QWidget, about: str, present: str = "") -> None:
        super().__init__(parent, "What is the job?")
        self.go.setText("Cancel")
        self.go.setAccessibleName("Cancel")
        self.buttons.addButton(
            button("Guess it from the pictures", lambda: self._choose(AUTO)), Role.ResetRole
        )
        self.about = label(about, wrap=True)
        self.cards = {name: self._card(name, name == present) for name in JOBS}
        grid = QGridLayout()
        for place, card in enumerate(self.cards.values()):
            grid.addWidget(card, *divmod(place, 2))
        self.lay_out(self.about, grid)
        self.cards[present or next(iter(JOBS))].setFocus()

    def _card(self, name: str, is_present: bool) -> QPushButton:
        title, summary = JOBS[name].title, JOB_WINDOWS[name].summary
        card = named(QPushButton(), title)
        card.setCheckable(True)
        card.setChecked(is_present)
        card.setAccessibleDescription(summary)
        card.setCursor(Qt.CursorShape.PointingHandCursor)
        card.setFixedSize(*_CARD)
        words = column(
            STRETCH, label(title, "strong"), label(summary, "muted", wrap=True), STRETCH, spacing=4
        )
        inside = row(QLabel(pixmap=icon(f"job-{name}").pixmap(*_PICTURE)), words, margin=12, spacing=14)
        inside.setStretch(1, 1)
        card.setLayout(inside)
        card.clicked.connect(lambda: self._choose(name))
        return card

    def _choose(self, job: str) -> None:
        self.accept()
        self.chosen.emit(job)
