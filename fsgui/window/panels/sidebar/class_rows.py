"""Draws a class: its key and colour, its name, its counts, and a few of its examples."""

import numpy as np
from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from fsgui.window.state.query import has_status
from fsgui.window.state.state import State
from fsgui.window.widgets.icons import ink_on
from fsgui.window.widgets.painting import LEFT, RIGHT, draw_whole_thumbnail
from fsgui.window.widgets.theme import theme
from fsosr.results import Status

Index = QModelIndex | QPersistentModelIndex
KEYS = "1234567890"
CHIP, THUMBNAIL, PADDING = 18, 26, 6


class ClassRows(QStyledItemDelegate):
    """Row for row with the snapshot's classes."""

    def __init__(self, state: State, parent: QWidget) -> None:
        super().__init__(parent)
        self._state = state
        self.drop_row = -1
        self.recount()

    def recount(self) -> None:
        snapshot = self._state.snapshot
        size = max(self._state.classes, default=0) + 1
        confirmed = has_status(snapshot, Status.CONFIRMED)
        self._example_ids, self._example_labels = snapshot.ids[confirmed], snapshot.label[confirmed]
        self.confirmed = np.bincount(self._example_labels, minlength=size)
        self.others = np.bincount(snapshot.label[(snapshot.label >= 0) & ~confirmed], minlength=size)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, max(CHIP, option.fontMetrics.height()) + THUMBNAIL + 2 * PADDING)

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

        line = option.rect.adjusted(PADDING, PADDING - 2, -8, -THUMBNAIL - PADDING - 2)
        chip = QRect(line.left(), line.center().y() - CHIP // 2 + 1, CHIP, CHIP)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(info.colour))
        painter.drawRoundedRect(chip, 5, 5)
        painter.setPen(QColor(ink_on(info.colour)))
        painter.drawText(chip, Qt.AlignmentFlag.AlignCenter, KEYS[index.row() : index.row() + 1])

        line.setLeft(chip.right() + 8)
        painter.setPen(QColor(colours.muted))
        counts = painter.drawText(line, RIGHT, f"{self.confirmed[info.id]:,} + {self.others[info.id]:,}")
        name = option.fontMetrics.elidedText(
            info.name, Qt.TextElideMode.ElideRight, line.width() - counts.width() - 6
        )
        painter.setPen(QColor(colours.text))
        painter.drawText(line, LEFT, name)
        self._draw_examples(painter, QRect(line.left(), line.bottom() + 3, line.width(), THUMBNAIL), info.id)
        painter.restore()

    def _draw_examples(self, painter: QPainter, strip: QRect, class_id: int) -> None:
        examples = self._example_ids[self._example_labels == class_id][: strip.width() // (THUMBNAIL + 3)]
        if not len(examples):
            painter.setPen(QColor(theme().colours.muted))
            painter.drawText(strip, LEFT, "Drop examples here")
        for place, image in enumerate(examples.tolist()):
            if thumbnail := self._state.thumbnails.get(image):
                frame = QRect(strip.left() + place * (THUMBNAIL + 3), strip.top(), THUMBNAIL, THUMBNAIL)
                draw_whole_thumbnail(painter, frame, thumbnail)
