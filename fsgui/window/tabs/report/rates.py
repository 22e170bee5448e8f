"""A report's shares with their intervals: the overall ones as cards, and the classes' as a table."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from fsgui.window.widgets.basic import STRETCH, column, holding, label, named
from fsgui.window.widgets.painting import SMOOTH, faded, fill_rounded
from fsgui.window.widgets.theme import theme
from fsosr.evaluation.quality.intervals import Rate
from fsosr.evaluation.quality.report import MEASURES, PRECISION, RECALL, ClassQuality

_CARDS_ACROSS = 3
_ROWS_IN_SIGHT = 15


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
