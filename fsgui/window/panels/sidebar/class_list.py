"""The list of classes."""

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from fsgui.window.actions.classes import ClassActions
from fsgui.window.panels.sidebar.class_rows import ClassRows
from fsgui.window.state.lister import Lister
from fsgui.window.state.query import ViewName
from fsgui.window.state.state import State
from fsgui.window.wording import tooltip
from fsosr.session.snapshot import ClassInfo

EDGE = 24


class ClassList(QListWidget):
    def __init__(self, state: State, lister: Lister, classes: ClassActions) -> None:
        super().__init__()
        self.setAccessibleName("Classes")
        self.setUniformItemSizes(True)
        self.setFlow(QListWidget.Flow.LeftToRight)
        self.setWrapping(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._state, self._lister, self._classes = state, lister, classes
        self.rows = ClassRows(state, self)
        self.setItemDelegate(self.rows)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setMouseTracking(True)
        self.itemEntered.connect(self._explain)
        self.itemClicked.connect(lambda item: lister.go_to(ViewName.CLASS, self._info(item).id))
        self.itemDoubleClicked.connect(lambda item: classes.rename(self._info(item)))
        self.currentItemChanged.connect(self._explain)
        state.changed.connect(self._follow)
        state.thumbnails.ready.connect(self._redraw)
        lister.query_changed.connect(self._mark_chosen)

    def aim(self, point: QPoint | None) -> ClassInfo | None:
        """Light up the class under a drag, scrolling if that is near an edge, and return it."""
        inside = point is not None and self.viewport().rect().contains(point)
        item = self.itemAt(point) if point is not None and inside else None
        self.rows.drop_row = self.row(item) if item else -1
        if point is not None and inside:
            towards = (point.y() > self.viewport().height() - EDGE) - (point.y() < EDGE)
            self.verticalScrollBar().setValue(self.verticalScrollBar().value() + towards * EDGE // 2)
        self._redraw()
        return self._info(item) if item else None

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        if item := self.itemAt(event.pos()) if by_mouse else self.currentItem():
            self._classes.menu(self._info(item)).popup(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        item = self.currentItem()
        if item and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.itemClicked.emit(item)
        elif item and event.key() == Qt.Key.Key_F2:
            self._classes.rename(self._info(item))
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        # Qt wraps the rows as if the scroll bar were always there.
        room = self.maximumViewportSize() - QSize(self.verticalScrollBar().sizeHint().width(), 0)
        self.rows.fit(room, self.fontMetrics())
        self.doItemsLayout()

    def _info(self, item: QListWidgetItem) -> ClassInfo:
        return self._state.snapshot.classes[self.row(item)]

    def _explain(self, item: QListWidgetItem | None) -> None:
        if item and self.row(item) < len(self._state.classes):
            info = self._info(item)
            confirmed, others = self.rows.confirmed[info.id], self.rows.others[info.id]
            counts = f"{confirmed:,} confirmed + {others:,} suggested or accepted"
            item.setToolTip(tooltip(info.name, counts, "Right-click to rename, merge or delete"))
            item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, counts)

    def _follow(self) -> None:
        self.rows.recount()
        names = [info.name for info in self._state.snapshot.classes]
        if names != [self.item(line).text() for line in range(self.count())]:
            scrolled = self.verticalScrollBar().value()
            self.clear()
            self.addItems(names)
            self._fit()
            self.verticalScrollBar().setValue(scrolled)
            self._mark_chosen()
        self._redraw()

    def _mark_chosen(self) -> None:
        for line, info in enumerate(self._state.snapshot.classes[: self.count()]):
            self.item(line).setSelected(info.id == self._lister.query.class_id)

    def _redraw(self) -> None:
        self.viewport().update()
