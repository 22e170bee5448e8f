"""The Report tab: making a quality report, reading it and saving it."""

from pathlib import Path

from PySide6.QtWidgets import QScrollArea, QWidget

from fsgui.window.background import in_background
from fsgui.window.dialogs.places import choose_folder, choose_report_file
from fsgui.window.state.state import State
from fsgui.window.tabs.report.matrix import CellDialog, MatrixTable
from fsgui.window.tabs.report.rates import class_table, figure_cards
from fsgui.window.widgets.basic import STRETCH, Part, button, column, holding, label, row
from fsgui.window.widgets.live import examples_version
from fsgui.window.widgets.run_panel import RunPanel
from fsgui.window.widgets.theme import theme
from fsosr.evaluation.quality.report import Basis, Cell, QualityReport
from fsosr.session.operations.quality import Quality

_ABOUT = (
    "How good is the recogniser? Test it on your own answers, each hidden from it in turn, or on a folder "
    "with a subfolder of test images for each class. Nothing in the session changes."
)
_OUTDATED = "The session has changed since this report was made."


class ReportTab(RunPanel):
    def __init__(self, state: State) -> None:
        super().__init__(state, "Test on my answers", self._make)
        self.report: QualityReport | None = None
        self._made_at: object = None
        self._on_folder = button("Test on a folder…", self._make_on_folder, "folder")
        self._save = button("Save…", self._choose_file, "export", tip="As an HTML page or as JSON")
        self._outdated = label(_OUTDATED, "warning")
        self._page = QScrollArea(widgetResizable=True)
        buttons = self.cancel, self.start, self._on_folder, self._save
        heading = row(label("Quality report", "heading"), STRETCH, *buttons)
        top = column(heading, self.progress, self._outdated, margin=(16, 12, 16, 0))
        self.setLayout(column(top, self._page))
        self._show_report()
        theme().changed.connect(self._show_report)

    def refresh(self) -> None:
        super().refresh()
        self._on_folder.setVisible(self.task is None)
        self._on_folder.setEnabled(not self.obstacle())
        self._save.setVisible(self.report is not None)
        self._outdated.setVisible(self.report is not None and self._made_at != self._version())

    def _version(self) -> object:
        snapshot = self.state.snapshot
        return examples_version(snapshot), snapshot.threshold, snapshot.missed_share, snapshot.classes

    def _make_on_folder(self) -> None:
        if folder := choose_folder(self, "Choose a folder with a subfolder for each class"):
            self._make(folder)

    def _make(self, test: Path | None = None) -> None:
        version = self._version()

        def take(report: QualityReport) -> None:
            self.report, self._made_at = report, version
            self._show_report()
            if not self.isVisible():
                self.state.notice.emit("The quality report is ready; see the Report tab.")

        self.follow(self.state.send(Quality.report(test), take, "Making the quality report"))

    def _show_report(self) -> None:
        parts = self._parts(self.report) if self.report else [label(_ABOUT, "muted", wrap=True)]
        self._page.setWidget(holding(column(*parts, STRETCH, margin=(16, 0, 16, 16)), "scrolled"))

    def _parts(self, report: QualityReport) -> list[Part]:
        matrix = report.matrix()
        table = MatrixTable(matrix)
        table.cell_opened.connect(self._open)
        checks = [
            label(str(each), "warning" if each.has_slips else "", wrap=True) for each in report.spot_checks
        ]
        return [
            *(label(sentence, wrap=True) for sentence in report.rests_on),
            *_heading("Results, with 95% intervals"),
            *(label(warning, "warning", wrap=True) for warning in report.warnings),
            figure_cards(report.figures),
            *(_heading("Spot checks") if checks else ()),
            *checks,
            *_heading("By class"),
            class_table(report.classes),
            *_heading("Confusion matrix"),
            label(matrix.guide, "muted", wrap=True),
            table,
        ]

    def _open(self, cell: Cell) -> None:
        if self.report and self.report.basis is Basis.ANSWERS:
            self.state.show_images.emit(cell.title, cell.ids)
        else:
            CellDialog(self, cell).open()

    def _choose_file(self) -> None:
        def save(report: QualityReport, path: Path) -> str:
            from fsosr.exchange.quality.saving import save_report

            # The dialog has asked before it names a file that exists.
            save_report(report, path, overwrite=True)
            return f"Saved {path.name}."

        state, report = self.state, self.report
        if report and (path := choose_report_file(self, state.path.with_name(f"{report.title} report.html"))):
            in_background(self, lambda: save(report, path), state.notice.emit, state.problem.emit)


def _heading(text: str) -> tuple[int, QWidget]:
    return 8, label(text, "heading")
