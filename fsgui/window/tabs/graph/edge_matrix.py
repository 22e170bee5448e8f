"""The graph network's edge masks for some images: a row for each image, and a column for each example."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from fsgui.window.state.state import State
from fsgui.window.widgets.edges import reading
from fsgui.window.widgets.marks import draw_badge, mark_of
from fsgui.window.widgets.painting import (
    CENTRE,
    SMOOTH,
    draw_text,
    draw_thumbnail,
    faded,
    fill_rounded,
    smaller,
)
from fsgui.window.widgets.plots import Peek
from fsgui.window.widgets.theme import theme
from fsgui.window.widgets.tiles import faintness
from fsosr.session.explaining.values import Ends, Reasons

_MARGIN, _GAP, _LINE, _STRIPE = 12, 8, 18, 5
_SMALLEST, _LARGEST = 20, 52
_NEIGHBOURS = 8
_STEPS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


class Cell(NamedTuple):
    """The edge from the image in `row` to the image `end`."""

    box: QRectF
    row: int
    end: int
    mask: float
    cosine: float
    is_neighbour: bool


class Layout(NamedTuple):
    """`columns` has each example's thumbnail, and `groups` the heading of each class's run of them."""

    rows: list[QRectF]
    columns: dict[int, QRectF]
    groups: dict[int, QRectF]
    neighbours: QRectF
    cells: list[Cell]
    left_out: int


def lay_out(reasons: list[Reasons], view: QRectF) -> Layout:
    """If the examples do not all fit, those least like any of the images are left out."""
    nearness: dict[tuple[int, int], float] = {}
    for group in (group for each in reasons for group in each.groups if group.ends is not Ends.NEIGHBOURS):
        for end, cosine in zip(group.ids.tolist(), group.cosines.tolist(), strict=True):
            nearness[group.class_id, end] = max(cosine, nearness.get((group.class_id, end), 0))
    height = min(_LARGEST, (view.height() - 2 * _LINE - _STRIPE - _MARGIN) // (len(reasons) + 1))
    room = view.width() - 2 * _MARGIN - height - 2 * _GAP
    shown = sorted(nearness, key=lambda key: -nearness[key])[: max(1, int(room / _SMALLEST) - _NEIGHBOURS)]
    width = min(height, room // (len(shown) + _NEIGHBOURS))
    left, top = _MARGIN + height + _GAP, _LINE + width + _STRIPE + 2

    order = list(dict.fromkeys(class_id for class_id, _ in nearness))
    columns: dict[int, QRectF] = {}
    groups: dict[int, QRectF] = {}
    for place, (class_id, end) in enumerate(sorted(shown, key=lambda key: order.index(key[0]))):
        columns[end] = QRectF(left + place * width, _LINE, width - 1, width - 1)
        groups[class_id] = groups.get(class_id, QRectF()) | QRectF(left + place * width, 0, width - 1, _LINE)
    neighbours = QRectF(left + len(shown) * width + _GAP, top - _LINE - 2, _NEIGHBOURS * width, _LINE)

    rows, cells = [], []
    for row, each in enumerate(reasons):
        y = top + row * height
        rows.append(QRectF(_MARGIN, y, height - 1, height - 1))
        for group in each.groups:
            edges = zip(group.ids.tolist(), group.masks.tolist(), group.cosines.tolist(), strict=True)
            for place, (end, mask, cosine) in enumerate(edges):
                if group.ends is Ends.NEIGHBOURS:
                    box = QRectF(
                        neighbours.left() + place * width, y + (height - width) // 2, width - 1, width - 1
                    )
                    cells.append(Cell(box, row, end, mask, cosine, True))
                elif end in columns:
                    cells.append(
                        Cell(
                            QRectF(columns[end].left(), y, width - 1, height - 1),
                            row,
                            end,
                            mask,
                            cosine,
                            False,
                        )
                    )
    return Layout(rows, columns, groups, neighbours, cells, len(nearness) - len(shown))


class EdgeMatrix(QWidget):
    row_chosen = Signal()

    def __init__(self, state: State) -> None:
        super().__init__(accessibleName="Edge masks", mouseTracking=True)
        self.state, self.peek = state, Peek(state, self)
        self.reasons: list[Reasons] = []
        self.row = 0
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleDescription("Up and Down choose the image that is explained below.")
        self.setMinimumHeight(8 * _SMALLEST)
        state.thumbnails.ready.connect(self.update)

    def show_reasons(self, reasons: list[Reasons]) -> None:
        if [each.image for each in reasons] != [each.image for each in self.reasons]:
            self.row = 0
            self.peek.hide()
        self.reasons = reasons
        self.update()

    def places(self) -> Layout:
        return lay_out(self.reasons, QRectF(self.rect()))

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.reasons:
            return
        places = self.places()
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            painter.setFont(smaller(self.font()))
            chosen = places.rows[self.row].adjusted(-4, -1, 0, 1)
            chosen.setRight(places.neighbours.right() + 3)
            painter.setPen(QPen(QColor(theme().colours.accent), 1.5))
            painter.drawRoundedRect(chosen, 4, 4)
            self._draw_axes(painter, places)
            for cell in places.cells:
                self._draw_cell(painter, cell)
            self._draw_key(painter, places)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        places, pointer = self.places(), event.position()
        pictures = places.columns | {
            each.image: box for each, box in zip(self.reasons, places.rows, strict=True)
        }
        if cell := next((cell for cell in places.cells if cell.box.contains(pointer)), None):
            pair = [self.reasons[cell.row].image, cell.end]
            self.peek.show_at(pointer.toPoint(), pair, [reading(cell.mask, cell.cosine)])
        elif under := [image for image, box in pictures.items() if box.contains(pointer)]:
            self.peek.show_at(pointer.toPoint(), under[:1], [])
        else:
            self.peek.hide()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for row, box in enumerate(self.places().rows):
            if box.top() <= event.position().y() <= box.bottom():
                self._choose(row)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _STEPS:
            self._choose(int(np.clip(self.row + _STEPS[Qt.Key(event.key())], 0, len(self.reasons) - 1)))
        else:
            event.ignore()

    def _choose(self, row: int) -> None:
        self.row = row
        self.update()
        self.row_chosen.emit()

    def _draw_axes(self, painter: QPainter, places: Layout) -> None:
        state, colours = self.state, theme().colours
        for each, box in zip(self.reasons, places.rows, strict=True):
            draw_thumbnail(painter, box, state.tile(each.image)[0], 3)
            if (row := state.row(each.image)) is not None:
                badge = QRectF(box.bottomLeft() + QPointF(1, -13), box.bottomLeft() + QPointF(13, -1))
                draw_badge(painter, badge.toRect(), mark_of(state, row))
        for image, box in places.columns.items():
            draw_thumbnail(painter, box, state.tile(image)[0], 3)
        for class_id, box in places.groups.items():
            info = state.classes.get(class_id)
            draw_text(painter, box, info.name if info else "None of these", colours.text)
            stripe = QRectF(box.left(), places.rows[0].top() - _STRIPE - 1, box.width(), _STRIPE - 2)
            painter.fillRect(stripe, QColor(info.colour if info else colours.muted))
        draw_text(painter, places.neighbours, "Its neighbours in the folder", colours.text)

    def _draw_cell(self, painter: QPainter, cell: Cell) -> None:
        colours = theme().colours
        if cell.is_neighbour:
            painter.setOpacity(faintness(cell.mask))
            draw_thumbnail(painter, cell.box, self.state.tile(cell.end)[0], 3)
            painter.setOpacity(1)
        else:
            fill_rounded(painter, cell.box, colours.hover, 2)
            fill_rounded(painter, cell.box, faded(colours.accent, cell.mask), 2)
            ink = colours.on_accent if cell.mask > 0.6 else colours.text
            draw_text(painter, cell.box, f"{min(round(100 * cell.mask), 99)}", ink, CENTRE)

    def _draw_key(self, painter: QPainter, places: Layout) -> None:
        key = "Each number is a mask, from 0 (cut off) to 99 (counts in full). A gap means no edge."
        if places.left_out:
            key += f" {places.left_out} more examples do not fit."
        line = QRectF(_MARGIN, places.rows[-1].bottom() + 6, self.width() - 2 * _MARGIN, _LINE)
        draw_text(painter, line, key, theme().colours.muted)
