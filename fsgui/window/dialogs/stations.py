"""The table of a survey's stations, to rename, merge and correct."""

from collections.abc import Sequence
from datetime import datetime

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTableWidgetItem, QWidget

from fsgui.window.dialogs import places
from fsgui.window.dialogs.dialog import Dialog
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, button, label, row
from fsgui.window.widgets.tables import TypedTable
from fsgui.window.widgets.theme import icon, theme
from fsgui.window.wording import tooltip
from fsosr.errors import UserError
from fsosr.scenes.stations import Deployment
from fsosr.session.operations.stations import Stations
from fsosr.survey.effort import Effort, time_warnings

COLUMNS = {
    "station": ("Station", "Rows with the same name are one station."),
    "folder": ("Folder", "The folder with its files, below the scanned folder."),
    "latitude": ("Latitude", "In decimal degrees, such as 51.5."),
    "longitude": ("Longitude", "In decimal degrees, such as -0.12."),
    "start": ("Start", "In local time, as 2025-05-31 or 2025-05-31 14:00."),
    "end": ("End", "An end without a time includes that day."),
    "utc_offset": ("UTC offset", "How far local time is ahead of UTC, as +01:00."),
    "clock_offset": ("Clock offset", "The seconds to add to the camera's clock."),
}
"""The heading and the tip of each of a `Deployment`'s fields."""
_FILES = len(COLUMNS)
_MOST_WARNINGS = 4
_TABLES = "Stations (*.csv *.tsv *.txt *.xlsx *.xlsm *.xls *.ods datapackage.json)"


class StationsDialog(Dialog):
    """A row for each deployment. Nothing changes until Save, which is one step to undo."""

    def __init__(self, state: State, parent: QWidget) -> None:
        super().__init__(parent, "Stations", "Save", width=980)
        self._state = state
        self._efforts: Sequence[Effort] = ()
        self.table = TypedTable("Deployments", dict([*COLUMNS.values(), ("Files", "")]))
        self.table.setMinimumHeight(260)
        self.table.itemChanged.connect(lambda item: item.setData(Qt.ItemDataRole.ForegroundRole, None))
        self.warnings, self.problem = label(role="warning", wrap=True), label(role="problem", wrap=True)
        self.warnings.hide()
        about = (
            "Type in a cell to change it. Give two rows the same name to merge their stations. Grey dates "
            "are those of the first and the last frame; type the true ones, to get the camera days right."
        )
        add = button("Add a deployment", self._add, "plus", tip="Another time at the selected station")
        remove = button("Remove", self.table.remove_current, tip="Remove the selected row")
        take = button("Take from a table…", self._take_table, tip="A CSV file, a workbook or a package")
        tools = row(add, remove, STRETCH, take)
        self.lay_out(label(about, "muted", wrap=True), self.table, tools, self.warnings, self.problem)
        self._load()

    def accept(self) -> None:
        from fsosr.exchange.stations_table import parse_deployment

        deployments = []
        for line, cells in enumerate(self.table.rows()):
            try:
                deployments.append(parse_deployment(dict(zip(COLUMNS, cells, strict=False))))
            except UserError as error:
                self.table.selectRow(line)
                self.problem.setText(f"Row {line + 1}: {error}")
                return
        if deployments == [effort.deployment for effort in self._efforts]:
            super().accept()
            return
        call = Stations.set(deployments, forget=[effort.given.folder for effort in self._efforts])
        self.ask(self._state, call, self._saved, self.problem.setText)

    def _saved(self, remarks: list[str]) -> None:
        if remarks:
            self._state.notice.emit(" ".join(remarks))
        super().accept()

    def _load(self) -> None:
        self.go.setEnabled(False)
        self.ask(self._state, Stations.efforts(), self._show, self.problem.setText)

    def _show(self, efforts: list[Effort]) -> None:
        from fsosr.exchange.stations_table import order_of

        self._efforts = sorted(efforts, key=lambda effort: order_of(effort.deployment))
        self.table.setRowCount(0)
        with QSignalBlocker(self.table):
            for effort in self._efforts:
                self._append(effort)
        self.table.fit()
        warnings = time_warnings(self._efforts)
        others = ["The other stations with such times are marked too."] * (len(warnings) > _MOST_WARNINGS)
        self.warnings.setText("\n".join(warnings[:_MOST_WARNINGS] + others))
        self.warnings.setVisible(bool(warnings))
        self.go.setEnabled(True)
        self.table.setFocus()

    def _append(self, effort: Effort) -> None:
        cells = self.table.append([*_cells(effort.deployment), f"{effort.files:,}"])
        for name, cell in zip(COLUMNS, cells, strict=False):
            if name in ("start", "end") and getattr(effort.given, name) is None:
                cell.setForeground(QColor(theme().colours.muted))
        _describe_files(cells[_FILES], effort)

    def _add(self) -> None:
        """At the same place as the selected row, whose dates it does not share."""
        rows, line = self.table.rows(), self.table.currentRow()
        model = dict(zip(COLUMNS, rows[line] if rows else [""] * _FILES, strict=False))
        cells = self.table.append([*(model | {"start": "", "end": ""}).values(), ""])
        _describe_files(cells[_FILES], Effort(Deployment("")))
        self.table.setCurrentItem(cells[list(COLUMNS).index("start" if rows else "station")])
        self.table.setFocus()

    def _take_table(self) -> None:
        def taken(remarks: list[str]) -> None:
            self.problem.setText(" ".join(remarks))
            self._load()

        if file := places.choose_file(self, "Choose a table of stations", _TABLES):
            self.ask(self._state, Stations.read(file), taken, self.problem.setText)


def _cells(deployment: Deployment) -> list[str]:
    def text(value: str | float | datetime | None) -> str:
        return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)

    return [*map(text, deployment[:-1]), text(deployment.clock_offset or None)]


def _describe_files(cell: QTableWidgetItem, effort: Effort) -> None:
    cell.setFlags(cell.flags() & ~Qt.ItemFlag.ItemIsEditable)
    if effort.trouble:
        cell.setIcon(icon("warning"))
        cell.setToolTip(tooltip(f"It has {effort.trouble}."))
