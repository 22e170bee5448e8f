"""Tables of plain text: one to type in, and one to read."""

from collections.abc import Iterable, Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

_NARROWEST_TYPED, _WIDEST = 90, 220


class TypedTable(QTableWidget):
    """`headings` has each column's tip. The last column takes the spare width."""

    def __init__(self, name: str, headings: Mapping[str, str]) -> None:
        super().__init__(0, len(headings))
        self.setAccessibleName(name)
        self.setWordWrap(False)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        for place, (heading, tip) in enumerate(headings.items()):
            self.setHorizontalHeaderItem(place, item := QTableWidgetItem(heading))
            item.setToolTip(tip)

    def append(self, texts: Iterable[str]) -> list[QTableWidgetItem]:
        line, cells = self.rowCount(), list(map(QTableWidgetItem, texts))
        self.insertRow(line)
        for place, cell in enumerate(cells):
            self.setItem(line, place, cell)
        return cells

    def rows(self) -> list[list[str]]:
        """With what is still being typed in a cell."""
        if editor := self.indexWidget(self.currentIndex()):
            self.commitData(editor)
        cells = (
            [self.item(line, place) for place in range(self.columnCount())] for line in range(self.rowCount())
        )
        return [[cell.text().strip() if cell else "" for cell in row] for row in cells]

    def remove_current(self) -> None:
        self.removeRow(self.currentRow())

    def fit(self) -> None:
        """Make each column as wide as its text, with room to type."""
        self.resizeColumnsToContents()
        for place in range(self.columnCount() - 1):
            self.setColumnWidth(place, min(max(self.columnWidth(place), _NARROWEST_TYPED), _WIDEST))


class FigureTable(QTableWidget):
    """As high as its rows, for a page that scrolls as a whole. Each row starts with what it is about."""

    def __init__(self, name: str, headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        super().__init__(len(rows), len(headings) - 1)
        self.setAccessibleName(name)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setTabKeyNavigation(False)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalHeaderLabels(list(headings[1:]))
        self.setVerticalHeaderLabels([str(row[0]) for row in rows])
        for line, row in enumerate(rows):
            for place, figure in enumerate(row[1:]):
                self.setItem(line, place, cell := QTableWidgetItem("–" if figure is None else str(figure)))
                cell.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
        across, down = self.horizontalHeader(), self.verticalHeader()
        across.setMinimumSectionSize(2 * self.fontMetrics().averageCharWidth())
        across.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        bar = self.horizontalScrollBar().sizeHint().height()
        self.setFixedHeight(across.sizeHint().height() + down.length() + bar + 2 * self.frameWidth())
