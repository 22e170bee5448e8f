"""The Report tab: the quality report, with its table of rates and its confusion matrix."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import QRectF, QSize, Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QGridLayout,
    QHeaderView,
    QListWidget,
    QListWidgetItem,
    QScrollArea,
    QTableWidget,
    QTableWidgetItem,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from fsgui.window.background import in_background
from fsgui.window.dialogs.dialog import Dialog
from fsgui.window.dialogs.places import choose_folder, choose_report_file
from fsgui.window.state.pictures import from_jpeg
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, Part, button, column, holding, label, named, row
from fsgui.window.widgets.live import RunPanel, examples_version
from fsgui.window.widgets.painting import CENTRE, SMOOTH, faded, fill_rounded
from fsgui.window.widgets.theme import theme
from fsgui.window.wording import tooltip
from fsosr.evaluation.quality.intervals import Rate
from fsosr.evaluation.quality.report import (
    MEASURES,
    PRECISION,
    RECALL,
    Basis,
    Cell,
    ClassQuality,
    Matrix,
    QualityReport,
)
from fsosr.session.operations.quality import Quality

_ABOUT = (
    "How good is the recogniser? Test it on your own answers, each hidden from it in turn, or on a folder "
    "with a subfolder of test images for each class. Nothing in the session changes."
)
_OUTDATED = "The session has changed since this report was made."
_CARDS_ACROSS = 3
_ROWS_IN_SIGHT = 16
_ROW_HEIGHT, _WIDEST_COLUMN, _WIDEST_NAME = 30, 92, 180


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
        return examples_version(snapshot), snapshot.threshold, snapshot.pass_line, snapshot.classes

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
            CellDialog(self, cell, self.state.shows_people).open()

    def _choose_file(self) -> None:
        def save(report: QualityReport, path: Path) -> str:
            from fsosr.exchange.quality_report import save_report

            # The dialog has asked before it names a file that exists.
            save_report(report, path, overwrite=True)
            return f"Saved {path.name}."

        state, report = self.state, self.report
        if report and (path := choose_report_file(self, state.path.with_name(f"{report.title} report.html"))):
            in_background(self, lambda: save(report, path), state.notice.emit, state.problem.emit)


def _heading(text: str) -> tuple[int, QWidget]:
    return 8, label(text, "heading")


class IntervalBar(QWidget):
    def __init__(self, rate: Rate) -> None:
        super().__init__()
        self._rate = rate
        self.setFixedHeight(12)

    def paintEvent(self, event: QPaintEvent) -> None:
        rate, colours, width = self._rate, theme().colours, self.width() - 3
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            fill_rounded(painter, QRectF(0, 3, self.width(), 6), colours.hover, 3)
            if rate.share is not None:
                interval = QRectF(rate.low * width, 3, (rate.high - rate.low) * width + 3, 6)
                fill_rounded(painter, interval, faded(colours.accent, 0.4), 3)
                if not rate.too_few:
                    fill_rounded(painter, QRectF(rate.share * width, 0, 3, 12), colours.accent, 1)


def figure_cards(figures: Mapping[str, Rate]) -> QGridLayout:
    grid = QGridLayout()
    across = 2 if len(figures) == 4 else _CARDS_ACROSS
    for place, (key, rate) in enumerate(figures.items()):
        parts = (
            label(MEASURES[key].title, "strong"),
            label(rate.headline, "muted" if rate.too_few else "title"),
            label(rate.detail, wrap=True),
            IntervalBar(rate),
            label(MEASURES[key].meaning, "muted", wrap=True),
        )
        grid.addWidget(holding(column(*parts, STRETCH, margin=12, spacing=3), "card"), *divmod(place, across))
        grid.setColumnStretch(place % across, 1)
    return grid


def class_table(classes: Sequence[ClassQuality]) -> QTreeWidget:
    table = named(QTreeWidget(), "Precision and recall by class")
    table.setRootIsDecorated(False)
    table.setUniformRowHeights(True)
    table.setHeaderLabels(["Class", PRECISION.title, RECALL.title])
    for index, measure in enumerate((PRECISION, RECALL), 1):
        table.headerItem().setToolTip(index, measure.meaning)
    for name, precision, recall in classes:
        QTreeWidgetItem(table, [name, str(precision), str(recall)])
    table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    table.ensurePolished()
    rows = min(len(classes), _ROWS_IN_SIGHT) * table.sizeHintForRow(0)
    table.setFixedHeight(rows + table.header().sizeHint().height() + 16)
    return table


class MatrixTable(QTableWidget):
    cell_opened = Signal(object)

    def __init__(self, matrix: Matrix) -> None:
        super().__init__(len(matrix.rows), len(matrix.columns))
        self._cells = matrix.cells
        self.setAccessibleName("Confusion matrix")
        self.setEditTriggers(self.EditTrigger.NoEditTriggers)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)
        for index, (truth, given) in enumerate(zip(matrix.rows, matrix.columns, strict=True)):
            self.setVerticalHeaderItem(index, _item(truth, truth))
            self.setHorizontalHeaderItem(index, _item(given, given))
        colours = theme().colours
        for line, cells in enumerate(matrix.cells):
            for place, cell in enumerate(cells):
                if cell:
                    item = _item(f"{len(cell.names):,}", cell.title)
                    item.setTextAlignment(CENTRE)
                    hue = colours.accent if cell.is_right else colours.unknown
                    item.setBackground(faded(hue, 0.7 * matrix.depth(line, cell)))
                    self.setItem(line, place, item)
        across, down = self.horizontalHeader(), self.verticalHeader()
        across.setTextElideMode(Qt.TextElideMode.ElideRight)
        across.setMaximumSectionSize(_WIDEST_COLUMN)
        across.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        down.setDefaultSectionSize(_ROW_HEIGHT)
        down.setMaximumWidth(_WIDEST_NAME)
        self.setFixedHeight(min(len(matrix.rows), _ROWS_IN_SIGHT) * _ROW_HEIGHT + 48)
        self.cellClicked.connect(self._open)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._open(self.currentRow(), self.currentColumn())
        else:
            super().keyPressEvent(event)

    def _open(self, row: int, place: int) -> None:
        if cell := self._cells[row][place]:
            self.cell_opened.emit(cell)


class CellDialog(Dialog):
    """For a test folder's images, which the Review tab cannot list because they are not in the session."""

    def __init__(self, parent: QWidget, cell: Cell, shows_people: bool) -> None:
        super().__init__(parent, cell.title, width=780)
        self.images = named(QListWidget(), "Images")
        self.images.setObjectName("previews")
        self.images.setViewMode(QListWidget.ViewMode.IconMode)
        self.images.setGridSize(QSize(178, 196))
        self.images.setMovement(QListWidget.Movement.Static)
        self.images.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.images.setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.images.setMinimumHeight(420)
        for preview in cell.previews:
            thumbnail = from_jpeg(preview.thumbnail, preview.may_show_people and not shows_people)
            QListWidgetItem(thumbnail, preview.name, self.images).setToolTip(tooltip(str(preview.path)))
        self.images.doubleClicked.connect(
            lambda index: QDesktopServices.openUrl(QUrl.fromLocalFile(cell.previews[index.row()].path))
        )
        self.lay_out(label(f"{cell.shown}. Double-click one to open its file.", "muted"), self.images)


def _item(text: str, tip: str) -> QTableWidgetItem:
    item = QTableWidgetItem(text)
    item.setToolTip(tooltip(tip))
    return item
