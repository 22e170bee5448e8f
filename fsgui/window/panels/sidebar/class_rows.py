"""Draws a class: its key and colour, its name, and as room allows its counts and a few examples."""

import numpy as np
from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from fsgui.window.state.state import State
from fsgui.window.widgets.icons import ink_on
from fsgui.window.widgets.painting import LEFT, RIGHT, draw_whole_thumbnail, smaller
from fsgui.window.widgets.theme import theme
from fsosr.results import Status

Index = QModelIndex | QPersistentModelIndex
KEYS = "1234567890"
CHIP, THUMBNAIL, PADDING = 18, 26, 6
MIN_COLUMN_WIDTH = 130


class ClassRows(QStyledItemDelegate):
    """Row for row with the snapshot's classes."""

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
        # Names of one family differ at either end.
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
