"""A grid of the scanned pictures, each with its count."""

from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from fsgui.window.state.state import State
from fsgui.window.widgets.basic import named
from fsgui.window.widgets.painting import (
    RIGHT,
    SMOOTH,
    draw_text,
    draw_whole_thumbnail,
    fill_rounded,
    smaller,
)
from fsgui.window.widgets.theme import theme
from fsosr.arrays import Ints, Mask
from fsosr.images.region import WHOLE
from fsosr.results import Status
from fsosr.session.snapshot import NO_CLASS

Index = QModelIndex | QPersistentModelIndex
CELL = QSize(184, 184)
_MARGIN, _LINE = 6, 18


class PictureList(NamedTuple):
    """The readable pictures of the scanned folders, in order of path. `rows` has one of each one's rows."""

    ids: Ints
    rows: Ints

    @classmethod
    def of(cls, state: State) -> "PictureList":
        files, snapshot = state.files, state.snapshot
        is_scanned = np.isin(files.folder, [folder.id for folder in snapshot.folders if folder.scanned])
        rows = np.flatnonzero(is_scanned & ~snapshot.missing & ~snapshot.has(Status.UNREADABLE))
        rows = rows[np.unique(files.image[rows], return_index=True)[1]]
        rows = np.array(sorted(rows.tolist(), key=lambda row: (files.folder[row], files.relative[row])), int)
        return cls(files.image[rows], rows)


def counting(state: State) -> Mask:
    """The rows that count as objects. A box that is rejected, or labelled as background, holds none."""
    snapshot = state.snapshot
    is_background = (snapshot.label == snapshot.background) & (snapshot.label != NO_CLASS)
    return state.files.is_object & ~snapshot.has(Status.REJECTED) & ~is_background


class _Model(QAbstractListModel):
    def __init__(self, state: State) -> None:
        super().__init__()
        self.state, self.pictures = state, PictureList(np.empty(0, int), np.empty(0, int))
        self.counts: Ints = np.empty(0, int)

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.pictures.ids)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role != Qt.ItemDataRole.AccessibleTextRole:
            return None
        return ", ".join(self.words(index.row()))

    def words(self, place: int) -> tuple[str, str, str]:
        """A picture's name, its count and how far it has come."""
        snapshot, row, count = self.state.snapshot, self.pictures.rows[place], int(self.counts[place])
        stage = "finished" if snapshot.finished[row] else "proposed" if snapshot.searched[row] else "begun"
        name = self.state.files.relative[row]
        return (name, "", "no boxes yet") if stage == "begun" and not count else (name, f"{count:,}", stage)


class _Cell(QStyledItemDelegate):
    def __init__(self, model: _Model) -> None:
        super().__init__(model)
        self._model = model

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return CELL

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        state, colours = self._model.state, theme().colours
        name, count, stage = self._model.words(index.row())
        inner = option.rect.adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
        painter.save()
        painter.setRenderHints(SMOOTH)
        if option.state & (QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_MouseOver):
            fill_rounded(painter, QRectF(option.rect).adjusted(1, 1, -1, -1), colours.hover, 6)
        item = int(state.files.ids[self._model.pictures.rows[index.row()]])
        if thumbnail := state.thumbnails.get(item, WHOLE):
            draw_whole_thumbnail(painter, inner.adjusted(0, 0, 0, -2 * _LINE), thumbnail)
        line = QRectF(inner.left(), inner.bottom() - 2 * _LINE + 2, inner.width(), _LINE)
        is_finished = stage == "finished"
        draw_text(painter, line, count, colours.text)
        painter.setFont(smaller(option.font))
        ink = colours.accent if is_finished else colours.muted
        draw_text(painter, line, f"✓ {stage}" if is_finished else stage, ink, RIGHT)
        draw_text(painter, line.translated(0, _LINE), name, colours.muted)
        painter.restore()


class Overview(QListView):
    opened = Signal(int)
    """With the id of a picture."""

    def __init__(self, state: State) -> None:
        super().__init__()
        named(self, "Pictures")
        self._model = _Model(state)
        self.setModel(self._model)
        self.setItemDelegate(_Cell(self._model))
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self.setFrameShape(QListView.Shape.NoFrame)
        for signal in (self.clicked, self.activated):
            signal.connect(lambda index: self.opened.emit(int(self._model.pictures.ids[index.row()])))
        state.thumbnails.ready.connect(self.viewport().update)

    def show_pictures(self, pictures: PictureList) -> None:
        model, state = self._model, self._model.state
        is_another_list = not np.array_equal(pictures.ids, model.pictures.ids)
        if is_another_list:
            model.beginResetModel()
        counts = np.bincount(state.files.image[counting(state)], minlength=pictures.ids.max(initial=0) + 1)
        model.pictures, model.counts = pictures, counts[pictures.ids]
        if is_another_list:
            model.endResetModel()
        self.viewport().update()

    def words(self, place: int) -> tuple[str, str, str]:
        return self._model.words(place)

    def go_to(self, place: int) -> None:
        self.setCurrentIndex(self._model.index(place))
