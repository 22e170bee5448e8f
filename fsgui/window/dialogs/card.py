"""Copying a camera's card into the survey."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from fsgui.window.background import in_background
from fsgui.window.dialogs.dialog import Dialog, show_details
from fsgui.window.dialogs.places import choose_folder
from fsgui.window.state.preferences import preferences
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import button, label, named, row, table
from fsosr.session.operations.library import Library
from fsosr.session.operations.stations import Stations
from fsosr.session.reports import CardReport

_LAST_CARD = "last card"
_ABOUT = (
    "Every file is copied to a new folder under its station, checked and scanned. Files that the survey has "
    "already are skipped. Nothing is replaced, and the card is not changed."
)


class CardDialog(Dialog):
    """The station is never filled in, because a card that is filed under the wrong one spoils two."""

    def __init__(self, state: State, parent: QWidget) -> None:
        super().__init__(parent, "Add a card", "Copy and scan", width=540)
        self._state, self._window = state, parent
        self.card = named(QLineEdit(str(preferences().value(_LAST_CARD, ""))), "Card")
        self.station = named(QComboBox(editable=True), "Station")
        self.station.addItems(sorted({each.station for each in state.files.grouping.deployments}))
        self.station.setCurrentIndex(-1)
        # Completing “north” to “north ridge” would file a new station's card under an old one.
        self.station.setCompleter(None)  # type: ignore[arg-type]
        self.survey = named(QLineEdit(placeholderText="A folder that will hold all the stations"), "Survey")
        self._is_first = not state.has_scan
        grid = table()
        for line, field in enumerate([self.card, self.station, *[self.survey] * self._is_first]):
            grid.addWidget(label(field.accessibleName()), line, 0)
            grid.addLayout(row(field, *self._chooser(field)), line, 1)
        self.lay_out(
            label(_ABOUT, "muted", wrap=True), grid, label("A new name makes a new station.", "muted")
        )
        for signal in (self.card.textChanged, self.station.editTextChanged, self.survey.textChanged):
            signal.connect(self._enable)
        self._enable()
        self.accepted.connect(self._copy)
        (self.station if self.card.text() else self.card).setFocus()

    def _chooser(self, field: QWidget) -> list[QWidget]:
        def choose(line: QLineEdit) -> None:
            if folder := choose_folder(self, f"Choose the {line.accessibleName().lower()}'s folder"):
                line.setText(str(folder))
                self.station.setFocus()

        return [button("Choose…", lambda: choose(field))] if isinstance(field, QLineEdit) else []

    def _enable(self) -> None:
        texts = self.card.text(), self.station.currentText(), *[self.survey.text()] * self._is_first
        self.go.setEnabled(all(text.strip() for text in texts))

    def _copy(self) -> None:
        state, window = self._state, self._window
        card, survey = (Path(line.text().strip()).expanduser() for line in (self.card, self.survey))
        call = Stations.add_card(card, self.station.currentText())
        preferences().setValue(_LAST_CARD, str(card))

        def copy(_: object = None) -> None:
            task = state.send(
                call, lambda report: _tell(state, window, report), f"Adding {card.name or card}"
            )
            task.steady = task.awaited = True

        def scan(_: None) -> None:
            state.send(Library.scan(survey), copy, f"Scanning {survey.name}")

        if self._is_first:
            # Only the last folder is made, so that a drive that is unplugged is noticed.
            in_background(window, partial(survey.mkdir, exist_ok=True), scan, state.problem.emit)
        else:
            copy()


def _tell(state: State, window: QWidget, report: CardReport) -> None:
    """The card is about to be wiped, so files that cannot be read are shown until they are dismissed."""
    scan, folder = report.scan, report.folder
    unreadable = scan.unreadable.items() if scan and folder else ()
    lines = [f"{path}: {cause}" for path, cause in unreadable if folder and path.is_relative_to(folder)]
    if lines:
        show_details(window, "The card was added", f"{report} These cannot be read:", lines)
    else:
        state.notice.emit(str(report))
