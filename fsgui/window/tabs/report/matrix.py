"""The confusion matrix, and the images in one of its cells."""

from PySide6.QtCore import QSize, Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QKeyEvent, QPixmap
from PySide6.QtWidgets import (
    QHeaderView,
    QListWidget,
    QListWidgetItem,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from fsgui.window.dialogs.dialog import Dialog
from fsgui.window.widgets.basic import label, named
from fsgui.window.widgets.painting import CENTRE, faded
from fsgui.window.widgets.theme import theme
from fsgui.window.wording import tooltip
from fsosr.evaluation.quality.report import Cell, Matrix

_ROWS_IN_SIGHT = 16
_ROW_HEIGHT, _WIDEST_COLUMN, _WIDEST_NAME = 30, 92, 180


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
        for row, cells in enumerate(matrix.cells):
            for place, cell in enumerate(cells):
                if cell:
                    item = _item(f"{len(cell.names):,}", cell.title)
                    item.setTextAlignment(CENTRE)
                    hue = colours.accent if cell.is_right else colours.unknown
                    item.setBackground(faded(hue, 0.7 * matrix.depth(row, cell)))
                    self.setItem(row, place, item)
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

    def __init__(self, parent: QWidget, cell: Cell) -> None:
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
            thumbnail = QPixmap()
            thumbnail.loadFromData(preview.thumbnail)
            QListWidgetItem(thumbnail, preview.name, self.images).setToolTip(tooltip(str(preview.path)))
        self.images.doubleClicked.connect(
            lambda index: QDesktopServices.openUrl(QUrl.fromLocalFile(cell.previews[index.row()].path))
        )
        self.lay_out(label(f"{cell.shown}. Double-click one to open its file.", "muted"), self.images)


def _item(text: str, tip: str) -> QTableWidgetItem:
    item = QTableWidgetItem(text)
    item.setToolTip(tooltip(tip))
    return item
