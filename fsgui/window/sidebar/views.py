"""The list of views, each with its count where that is known."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyledItemDelegate, QStyleOptionViewItem

from fsgui.window.icons import icon
from fsgui.window.review.lister import Lister
from fsgui.window.review.query import View, in_view
from fsgui.window.state import State
from fsgui.window.theme import theme

SYMBOLS = {
    View.TO_REVIEW: "inbox",
    View.ALL: "grid",
    View.UNKNOWN: "unknown",
    View.GROUPS: "groups",
    View.SPOT_CHECK: "target",
    View.DOUBTFUL: "flag",
    View.DUPLICATES: "copies",
    View.PROBLEMS: "warning",
}
COUNTED = (View.TO_REVIEW, View.ALL, View.UNKNOWN, View.PROBLEMS)
COUNT = Qt.ItemDataRole.AccessibleDescriptionRole


class _WithCount(QStyledItemDelegate):
    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().paint(painter, option, index)
        painter.setPen(QColor(theme().colours.muted))
        right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        painter.drawText(option.rect.adjusted(0, 0, -8, 0), right, index.data(COUNT) or "")


class ViewList(QListWidget):
    def __init__(self, state: State, lister: Lister) -> None:
        super().__init__()
        self.setAccessibleName("Views")
        self._state, self._lister = state, lister
        self._line = self.fontMetrics().height() + 11
        self.entries = {view: QListWidgetItem(icon(symbol), view, self) for view, symbol in SYMBOLS.items()}
        for item in self.entries.values():
            item.setSizeHint(QSize(0, self._line))
        self.setItemDelegate(_WithCount(self))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemClicked.connect(self._choose)
        self.itemActivated.connect(self._choose)
        state.changed.connect(self._follow)
        lister.query_changed.connect(self._follow)

    def _choose(self, item: QListWidgetItem) -> None:
        self._lister.go_to(View(item.text()))

    def _follow(self) -> None:
        counts = {view: int(in_view(view, self._state.snapshot).sum()) for view in COUNTED}
        for view, count in counts.items():
            self.entries[view].setData(COUNT, f"{count:,}" if count else "")
        self.entries[View.PROBLEMS].setHidden(not counts[View.PROBLEMS])
        self.setFixedHeight(self._line * (len(self.entries) - (not counts[View.PROBLEMS])) + 2)
        for view, item in self.entries.items():
            item.setSelected(view is self._lister.query.view)
