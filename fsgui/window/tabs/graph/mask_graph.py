"""The mask graph as its paper draws it: one large heatmap with thumbnails, and all the rounds beside it."""

import math
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QKeyEvent, QMouseEvent, QPainter, QPen, QResizeEvent

from fsgui.window.state.state import State
from fsgui.window.widgets.painting import CENTRE, RIGHT, draw_text, draw_thumbnail, fill_rounded
from fsgui.window.widgets.plots import Peek, PlotCanvas
from fsgui.window.widgets.theme import theme
from fsosr.arrays import Floats
from fsosr.results import Status
from fsosr.session.explaining.values import Graph
from fsosr.session.snapshot import Snapshot

_FLOOR = 1e-12
_DECADES = 4
"""The colours span at most this many powers of ten. One distant class would else turn the rest red."""
LINE = 18
STRIPE = 6
_MARGIN = 12
_GAP = 12
_LARGEST_THUMBNAIL = 64
_BLUE_TO_RED = pg.ColorMap(None, ["#1f5aa8", "#6fa8d6", "#eef0f2", "#f09a78", "#b5182b"])
_MATRICES = 7
_LAST_EDGES = 5
_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Up: -2, Qt.Key.Key_Down: 2}


class GraphMatrix(NamedTuple):
    """`values` are the real ones, NaN where not known. `shades` run from 0 to 1, between the two `ends`."""

    title: str
    meaning: str
    values: Floats
    shades: Floats
    ends: tuple[str, str]


def matrices_of(graph: Graph, snapshot: Snapshot) -> list[GraphMatrix]:
    """Each round's mask and edges, and last the truth."""
    # Attention spans many powers of ten, and a node's edge to itself would outshine all the others.
    logs = np.log10(np.maximum(graph.edges, _FLOOR))
    low, high = np.quantile(logs[:, ~np.eye(len(graph.ids), dtype=bool)], [0.05, 0.99])
    low = max(low, high - _DECADES)
    shades = ((logs - low) / max(high - low, _FLOOR)).clip(0, 1)
    ends = f"weak ({10**low:.1g})", f"strong ({10**high:.1g})"
    matrices = []
    for index, (mask, edges) in enumerate(zip(graph.masks, graph.edges, strict=True)):
        attention = "How much each row's image attends to each column's, on a log scale."
        matrices += [
            GraphMatrix(
                f"Mask {index + 1}",
                "How far each link is left open in this round.",
                mask,
                mask,
                ("closed (0)", "open (1)"),
            ),
            GraphMatrix(f"Edges {index + 1}", attention, edges, shades[index], ends),
        ]
    truth = _truth(graph, snapshot)
    meaning = "Whether you gave both images the same class. Hatched where you have not said."
    return [*matrices, GraphMatrix("True", meaning, truth, truth, ("different", "same"))]


def _truth(graph: Graph, snapshot: Snapshot) -> Floats:
    rows = np.searchsorted(snapshot.ids, graph.ids)
    confirmed = snapshot.has(Status.CONFIRMED)[rows]
    answered = confirmed | snapshot.has(Status.REJECTED)[rows]
    # Two rejected images may or may not be of one kind.
    known = np.outer(confirmed, answered) | np.outer(answered, confirmed)
    return np.where(known, snapshot.label[rows, None] == snapshot.label[rows], np.nan)


class GraphGeometry(NamedTuple):
    """In pixels. `axis` is the width of the thumbnails and class stripes beside the large heatmap."""

    large: QRectF
    cell: int
    axis: int
    small: list[QRectF]

    @classmethod
    def of(cls, view: QRectF, nodes: int, matrices: int) -> "GraphGeometry":
        height = view.height() - 2 * LINE - _MARGIN - 6
        rows = math.ceil(matrices / 2)
        small = max(8, min(int(height / rows) - LINE - 6, int(view.width() / 7)))
        column = 2 * small + _GAP
        room = min(height - LINE, view.width() - column - 2 * _MARGIN - 2 * _GAP) - STRIPE
        thumbnail = max(2, min(int(room / (nodes + 1)), _LARGEST_THUMBNAIL))
        cell = max(2, int((room - thumbnail) / nodes))
        axis, side = thumbnail + STRIPE, cell * nodes
        left = max(_MARGIN, (view.width() - axis - side - 2 * _GAP - column) // 2)
        large = QRectF(left + axis, LINE + axis + 2, side, side)
        corner = QPointF(large.right() + 2 * _GAP, LINE + 2)
        # The truth comes last, under the last edges, which are what it should resemble.
        cells = [divmod(index, 2) for index in range(matrices - 1)] + [(rows - 1, 1)]
        boxes = [
            QRectF(corner.x() + across * (small + _GAP), corner.y() + down * (small + LINE + 6), small, small)
            for down, across in cells
        ]
        return cls(large, cell, axis, boxes)

    def cell_at(self, pointer: QPointF) -> tuple[int, int]:
        """The row and column of the large heatmap under the pointer; −1 on an axis, and less beyond it."""
        x, y = (pointer - self.large.topLeft()).toTuple()
        return self._index(y), self._index(x)

    def _index(self, offset: float) -> int:
        return math.floor(offset / (self.cell if offset >= 0 else self.axis))


class GraphView(PlotCanvas):
    def __init__(self, state: State) -> None:
        self.graph: Graph | None = None
        super().__init__("Heatmaps of the mask graph")
        self.state = state
        self.peek = Peek(state, self)
        self.matrices: list[GraphMatrix] = []
        self.enlarged = _LAST_EDGES
        self._pair = (0, 0)
        self._large, *self._small = (pg.ImageItem(axisOrder="row-major") for _ in range(_MATRICES + 1))
        for item in (self._large, *self._small):
            item.setLookupTable(_BLUE_TO_RED.getLookupTable())
            self.addItem(item)
        self.setAccessibleDescription("Arrows choose the large heatmap.")
        state.thumbnails.ready.connect(self.viewport().update)

    def show_graph(self, graph: Graph) -> None:
        if graph is not self.graph:
            self.peek.hide()
        self.graph, self.matrices = graph, matrices_of(graph, self.state.snapshot)
        self._arrange()

    def places(self) -> GraphGeometry:
        assert self.graph is not None
        return GraphGeometry.of(QRectF(self.viewport().rect()), len(self.graph.ids), _MATRICES)

    def annotate(self, painter: QPainter) -> None:
        if self.graph is None:
            return
        places, matrix = self.places(), self.matrices[self.enlarged]
        self._draw_axes(painter, self.graph, places)
        self._draw_colour_bar(painter, matrix, places)
        self._draw_frames(painter, self.graph, places)

    def drawBackground(self, painter: QPainter, exposed: QRectF) -> None:
        super().drawBackground(painter, exposed)
        if self.graph:
            places = self.places()
            for box in (places.large, *places.small):
                painter.fillRect(box, QBrush(QColor(theme().colours.border), Qt.BrushStyle.BDiagPattern))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if self.graph:
            self._arrange()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for index, box in enumerate(self.places().small):
            if box.adjusted(0, -LINE, 0, 0).contains(event.position()):
                self._enlarge(index)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.graph is None:
            return
        places, pointer = self.places(), event.position()
        over_small = any(box.contains(pointer) for box in places.small)
        self.setCursor(Qt.CursorShape.PointingHandCursor if over_small else Qt.CursorShape.ArrowCursor)
        row, column = self._pair = places.cell_at(pointer)
        nodes = [node for node in (row, column) if node >= 0]
        if nodes and max(nodes) < len(self.graph.ids) and min(row, column) >= -1:
            lines = [self._reading(row, column)] if len(nodes) == 2 else []
            self.peek.show_at(pointer.toPoint(), self.graph.ids[nodes].tolist(), lines)
        else:
            self.peek.hide()
        self.viewport().update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _STEPS:
            self._enlarge(min(max(self.enlarged + _STEPS[Qt.Key(event.key())], 0), _MATRICES - 1))
        else:
            event.ignore()

    def _enlarge(self, index: int) -> None:
        self.enlarged = index
        self.peek.hide()
        self._arrange()

    def _reading(self, row: int, column: int) -> str:
        matrix = self.matrices[self.enlarged]
        value = matrix.values[row, column]
        if matrix is not self.matrices[-1]:
            return f"{matrix.title}: {value:.3g}"
        return (
            "Not both labelled by you"
            if math.isnan(value)
            else f"{matrix.ends[int(value)].capitalize()} class"
        )

    def _arrange(self) -> None:
        places = self.places()
        shown = zip(self._small, self.matrices, places.small, strict=True)
        for item, matrix, box in (*shown, (self._large, self.matrices[self.enlarged], places.large)):
            item.setImage(matrix.shades.astype(np.float32), levels=(0, 1))
            item.setRect(box)
        self.viewport().update()

    def _draw_axes(self, painter: QPainter, graph: Graph, places: GraphGeometry) -> None:
        colours, large, cell = theme().colours, places.large, places.cell
        side = places.axis - STRIPE - 1
        inset = (cell - side) // 2
        for node, image in enumerate(graph.ids.tolist()):
            row = self.state.row(image)
            info = None if row is None else self.state.classes.get(int(self.state.snapshot.label[row]))
            colour = QColor(info.colour if info else colours.muted)
            picture = self.state.thumbnails.get(image)
            x, y = large.left() + node * cell, large.top() + node * cell
            draw_thumbnail(painter, QRectF(x + inset, large.top() - places.axis, side, side), picture)
            draw_thumbnail(painter, QRectF(large.left() - places.axis, y + inset, side, side), picture)
            painter.fillRect(QRectF(x, large.top() - STRIPE, cell - 1, STRIPE - 2), colour)
            painter.fillRect(QRectF(large.left() - STRIPE, y, STRIPE - 2, cell - 1), colour)
        top, split = large.top() - places.axis - LINE, graph.examples * cell
        draw_text(painter, QRectF(large.left(), top, split, LINE), "Examples", colours.muted)
        draw_text(painter, QRectF(large.left() + split, top, 80, LINE), "Images", colours.muted)

    def _draw_colour_bar(self, painter: QPainter, matrix: GraphMatrix, places: GraphGeometry) -> None:
        colours, large = theme().colours, places.large
        line = QRectF(large.left(), large.bottom() + 6, large.width(), LINE)
        low, high = (painter.fontMetrics().horizontalAdvance(end) + 8 for end in matrix.ends)
        bar = line.adjusted(low, 5, -high, -5)
        fill_rounded(painter, bar, QBrush(_BLUE_TO_RED.getGradient(bar.topLeft(), bar.topRight())), 4)
        draw_text(painter, line, matrix.ends[0], colours.muted)
        draw_text(painter, line, matrix.ends[1], colours.muted, RIGHT)
        top = max(line.bottom(), places.small[-1].bottom() + 4)
        caption = QRectF(large.left(), top, self.width() - large.left(), LINE)
        draw_text(painter, caption, f"{matrix.title}: {matrix.meaning}", colours.text)

    def _draw_frames(self, painter: QPainter, graph: Graph, places: GraphGeometry) -> None:
        colours, count = theme().colours, len(graph.ids)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for index, (matrix, box) in enumerate(zip(self.matrices, places.small, strict=True)):
            chosen = index == self.enlarged
            title = QRectF(box.left(), box.top() - LINE - 2, box.width(), LINE)
            draw_text(painter, title, matrix.title, colours.accent if chosen else colours.muted, CENTRE)
            if chosen:
                painter.setPen(QPen(QColor(colours.accent), 2))
                painter.drawRoundedRect(box.adjusted(-3, -3, 3, 3), 3, 3)
        for box in (places.large, *places.small):
            step = box.width() / count
            painter.setPen(QColor(colours.border))
            painter.drawRect(box)
            painter.setPen(QPen(QColor(colours.base), 2 if box is places.large else 1))
            split = box.topLeft() + QPointF(1, 1) * graph.examples * step
            painter.drawLine(QPointF(split.x(), box.top()), QPointF(split.x(), box.bottom()))
            painter.drawLine(QPointF(box.left(), split.y()), QPointF(box.right(), split.y()))
            if self.peek.isVisible() and min(self._pair) >= 0:
                painter.setPen(QPen(QColor("black"), 1.5))
                painter.drawRect(
                    QRectF(box.left() + self._pair[1] * step, box.top() + self._pair[0] * step, step, step)
                )
