"""What an import would do, with the columns that the user can change, before anything is saved."""

from pathlib import Path

from PySide6.QtWidgets import QComboBox, QPlainTextEdit, QWidget

from fsgui.window.dialogs.dialog import Dialog
from fsgui.window.dialogs.disagreements import DisagreementsDialog
from fsgui.window.state.state import State
from fsgui.window.state.tasks import EngineTask
from fsgui.window.widgets.basic import column, holding, label, named, table
from fsgui.window.wording import counted
from fsosr.exchange.importing.plan import ImportPlan, Layout
from fsosr.session.operations.importing import Importing

_PROBLEMS_LISTED = 1000
_NONE = "(none)"


class ImportDialog(Dialog):
    def __init__(self, state: State, parent: QWidget, source: Path) -> None:
        super().__init__(parent, f"Import labels from {source.name}", "Import", width=680)
        self._state, self._source = state, source
        self._plan: ImportPlan | None = None
        self._task: EngineTask | None = None
        self._chosen: dict[QComboBox, str | None] = {}
        self.paths, self.folders, self.labels = QComboBox(), QComboBox(), QComboBox()
        grid = table()
        for line, (text, box) in enumerate(
            {"Images": self.paths, "Their folders": self.folders, "Labels": self.labels}.items()
        ):
            grid.addWidget(label(text), line, 0)
            grid.addWidget(named(box, f"Column for {text.lower()}"), line, 1)
            box.activated.connect(lambda _, box=box: self._choose(box))
        self._columns = holding(column(grid))
        self._columns.hide()
        self.summary = label(wrap=True)
        self.details = named(QPlainTextEdit(readOnly=True), "Details")
        self.details.setMinimumHeight(220)
        self.lay_out(self._columns, holding(column(self.summary, margin=10), "card"), self.details)
        self.finished.connect(self._stop)
        self._preview()

    def accept(self) -> None:
        if self._plan and self._plan.disagreements:
            DisagreementsDialog(self._state, self, self._plan, self._import).open()
        elif self._plan:
            self._import(self._plan)

    def _import(self, plan: ImportPlan) -> None:
        state = self._state
        state.send(Importing.apply(plan), lambda _: state.notice.emit(str(plan)), "Importing labels")
        super().accept()

    def _choose(self, box: QComboBox) -> None:
        self._chosen[box] = box.currentData()
        self._preview()

    def _stop(self) -> None:
        if self._task:
            self._task.cancel()

    def _preview(self) -> None:
        self._stop()
        self._plan = None
        self.go.setEnabled(False)
        self.summary.setText("Reading…")
        self.details.clear()
        path, labels, folder = map(self._chosen.get, (self.paths, self.labels, self.folders))
        call = Importing.plan(self._source, path, labels, folder)
        self._task = self._state.send(call, self._show, failed=self.summary.setText)
        self._task.advanced.connect(self._show_progress)

    def _show_progress(self) -> None:
        if self._task:
            self.summary.setText(self._task.summary())

    def _show(self, plan: ImportPlan) -> None:
        self._plan = plan
        self._offer(plan.layout)
        self.summary.setText(plan.question or f"This will import {plan.counts}.")
        lines = [*plan.explanation, "", *plan.problems[:_PROBLEMS_LISTED]]
        if unlisted := len(plan.problems[_PROBLEMS_LISTED:]):
            lines.append(f"… and {counted(unlisted, 'more row')}.")
        self.details.setPlainText("\n".join(lines).strip())
        self.go.setText("Compare the disagreements…" if plan.disagreements else "Import")
        self.go.setEnabled(bool(plan.changes or plan.disagreements))

    def _offer(self, layout: Layout) -> None:
        """Each list starts with the import's own choice, which may join several columns."""
        self._columns.setVisible(bool(layout.headings))
        one_hot = "The column with a 1" if layout.labels[1:] else "".join(layout.labels)
        found = {self.paths: layout.path, self.folders: " + ".join(layout.folders), self.labels: one_hot}
        for box, text in found.items():
            if self._chosen.get(box) is None:
                box.clear()
                box.addItem(text or (_NONE if box is self.folders else "Choose a column"), None)
                for heading in layout.headings:
                    if heading != text:
                        box.addItem(heading, heading)
                if box is self.folders and text:
                    box.addItem(_NONE, "")
