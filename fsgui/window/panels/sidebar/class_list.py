"""The list of classes."""

import numpy as np
from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QFontMetrics, QKeyEvent, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from fsgui.window.actions.classes import ClassActions
from fsgui.window.state.lister import Lister
from fsgui.window.state.query import ViewName
from fsgui.window.state.state import State
from fsgui.window.widgets.painting import LEFT, RIGHT, draw_whole_thumbnail, smaller
from fsgui.window.widgets.theme import ink_on, theme
from fsgui.window.wording import tooltip
from fsosr.results import Status
from fsosr.session.snapshot import ClassInfo

EDGE = 24
Index = QModelIndex | QPersistentModelIndex
KEYS = "1234567890"
CHIP, THUMBNAIL, PADDING = 18, 26, 6
MIN_COLUMN_WIDTH = 130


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


class ClassRows(QStyledItemDelegate):
    """Draws a class: its key and colour, its name, and as room allows its counts and a few examples."""

    def __init__(self, state: State, parent: QWidget) -> None:
        super().__init__(parent)
        self._state = state
        self.drop_row = -1
        self.cell = QSize()
        self._with_examples, self._columns = True, 1
        self.recount()

    def recount(self) -> None:
        snapshot = self._state.snapshot
        size = max(self._state.classes, default=0) + 1
        confirmed = snapshot.has(Status.CONFIRMED)
        self._example_ids, self._example_labels = snapshot.ids[confirmed], snapshot.label[confirmed]
        self.confirmed = np.bincount(self._example_labels, minlength=size)
        self.others = np.bincount(snapshot.label[(snapshot.label >= 0) & ~confirmed], minlength=size)

    def fit(self, room: QSize, metrics: QFontMetrics) -> None:
        """Choose the roomiest form in which all the classes show: with examples, one line, or two columns."""
        line = max(CHIP, metrics.height())
        tall, low = line + THUMBNAIL + 2 * PADDING, line + 2
        each = room.height() // max(1, len(self._state.classes))
        self._with_examples = each >= tall
        columns = self._columns = 2 if each < low and room.width() >= 2 * MIN_COLUMN_WIDTH else 1
        height = tall if self._with_examples else min(max(each * columns, low), line + PADDING)
        # A row that filled the width to the last pixel would wrap.
        self.cell = QSize((room.width() - 1) // columns, height)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self.cell

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colours, info = theme().colours, self._state.snapshot.classes[index.row()]
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        targeted = index.row() == self.drop_row
        chosen = targeted or option.state & QStyle.StateFlag.State_Selected
        if chosen or option.state & (QStyle.StateFlag.State_MouseOver | QStyle.StateFlag.State_HasFocus):
            painter.setPen(QPen(QColor(colours.accent), 2) if targeted else Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.accent_wash if chosen else colours.hover))
            painter.drawRoundedRect(option.rect.adjusted(1, 1, -1, -1), 6, 6)

        line = option.rect.adjusted(PADDING // 2, 0, -PADDING, 0)
        if self._with_examples:
            line.adjust(0, PADDING - 2, 0, -THUMBNAIL - PADDING - 2)
        chip = QRect(line.left(), line.center().y() - CHIP // 2 + 1, CHIP, CHIP)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(info.colour))
        painter.drawRoundedRect(chip, 5, 5)
        painter.setPen(QColor(ink_on(info.colour)))
        painter.drawText(chip, Qt.AlignmentFlag.AlignCenter, KEYS[index.row() : index.row() + 1])

        line.setLeft(chip.right() + PADDING)
        if self._with_examples:
            strip = QRect(line.left(), line.bottom() + 3, line.width(), THUMBNAIL)
            self._draw_examples(painter, strip, info.id)
        if self._columns > 1:
            painter.setFont(smaller(option.font))
        else:
            painter.setPen(QColor(colours.muted))
            counts = f"{self.confirmed[info.id]:,} + {self.others[info.id]:,}"
            line.setRight(painter.drawText(line, RIGHT, counts).left() - PADDING)
        # Related names often differ only at the start or the end, so the middle is left out.
        name = painter.fontMetrics().elidedText(info.name, Qt.TextElideMode.ElideMiddle, line.width())
        painter.setPen(QColor(colours.text))
        painter.drawText(line, LEFT, name)
        painter.restore()

    def _draw_examples(self, painter: QPainter, strip: QRect, class_id: int) -> None:
        examples = self._example_ids[self._example_labels == class_id][: strip.width() // (THUMBNAIL + 3)]
        if not len(examples):
            painter.setPen(QColor(theme().colours.muted))
            by_name = class_id in self._state.snapshot.by_name
            painter.drawText(strip, LEFT, "By name alone so far" if by_name else "Drop examples here")
        for place, image in enumerate(examples.tolist()):
            if thumbnail := self._state.tile(image)[0]:
                frame = QRect(strip.left() + place * (THUMBNAIL + 3), strip.top(), THUMBNAIL, THUMBNAIL)
                draw_whole_thumbnail(painter, frame, thumbnail)
