"""The list of views, each with its count where that is known."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyledItemDelegate, QStyleOptionViewItem

from fsgui.window.state.lister import Lister
from fsgui.window.state.query import ViewName, in_view
from fsgui.window.state.state import State
from fsgui.window.widgets.icons import icon
from fsgui.window.widgets.theme import theme

SYMBOLS = {
    ViewName.TO_REVIEW: "inbox",
    ViewName.ALL: "grid",
    ViewName.UNKNOWN: "unknown",
    ViewName.GROUPS: "groups",
    ViewName.SPOT_CHECK: "target",
    ViewName.DOUBTFUL: "flag",
    ViewName.DUPLICATES: "copies",
    ViewName.PROBLEMS: "warning",
}
COUNTED = (ViewName.TO_REVIEW, ViewName.ALL, ViewName.UNKNOWN, ViewName.PROBLEMS)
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
        self._lister.go_to(list(self.entries)[self.row(item)])

    def _follow(self) -> None:
        counts = {view: int(in_view(view, self._state.snapshot).sum()) for view in COUNTED}
        for view, count in counts.items():
            self.entries[view].setData(COUNT, f"{count:,}" if count else "")
            self.entries[view].setText(view.heading(self._state.files))
        self.entries[ViewName.PROBLEMS].setHidden(not counts[ViewName.PROBLEMS])
        self.setFixedHeight(self._line * (len(self.entries) - (not counts[ViewName.PROBLEMS])) + 2)
        for view, item in self.entries.items():
            item.setSelected(view is self._lister.query.view)
