"""Any number of marks, drawn without holding up the window.

pyqtgraph's scatter takes 0.2 s a frame for 100,000 points. This item draws them into a picture a few
milliseconds at a time, and meanwhile pans and zooms the last picture that it finished.
"""

import math
import time
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QImage, QPaintEngine, QPainter, QTransform

from fsgui.window.tabs.map.marks import Marks, Shape, draw_shape, washed
from fsgui.window.widgets.painting import SMOOTH
from fsgui.window.widgets.theme import Colours, theme
from fsosr.arrays import Floats, Ints

_SLICE_SECONDS = 0.008
_BATCH = 500
_SMALLEST, _LARGEST = 4, 10
_MOST_VECTORS = 1500
"""A map with more marks than this is saved with them as a bitmap, because each takes time to draw."""

Stamp = tuple[int, str]


class Cloud(pg.GraphicsObject):
    def __init__(self, box: pg.ViewBox) -> None:
        super().__init__()
        self.points: Floats = np.empty((0, 2), np.float32)
        self._box = box
        self._marks = Marks(np.empty(0, int), np.empty(0, int), [], np.empty(0, bool))
        self._picture = QImage()
        self._drawn_through = QTransform()
        self._drawing: Iterator[None] | None = None
        self._outdated = False
        self._timer = QTimer(self, interval=0)
        self._timer.timeout.connect(self._draw_a_little)
        box.addItem(self, ignoreBounds=True)
        box.sigTransformChanged.connect(self._redraw)

    @property
    def settled(self) -> bool:
        """Whether the picture shows the latest marks and view."""
        return not self._timer.isActive()

    def show_marks(self, points: Floats, marks: Marks) -> None:
        self.points, self._marks = points, marks
        self._redraw()

    def pixels(self, points: Floats) -> Floats:
        """Where places on the map are in the view."""
        view = self._to_pixels()
        return points * np.array([view.m11(), view.m22()]) + np.array([view.dx(), view.dy()])

    def boundingRect(self) -> QRectF:
        return self._box.viewRect()

    def paint(self, painter: QPainter, *_: object) -> None:
        engine = painter.paintEngine()
        finer = engine.paintDevice().devicePixelRatioF() > self.getViewWidget().devicePixelRatioF()
        saving = finer or engine.type() == QPaintEngine.Type.SVG
        # On screen the picture is only scaled until the next is ready, and smoothing would slow each frame.
        painter.setRenderHints(SMOOTH, saving)
        if saving and len(self.points) <= _MOST_VECTORS:
            painter.setTransform(self._to_pixels().inverted()[0], combine=True)
            size, pixels, stamps, kinds = self._in_view()
            for (x, y), kind in zip(pixels.tolist(), kinds.tolist(), strict=True):
                draw_shape(painter, QPointF(x, y), *stamps[kind], size)
        else:
            painter.setTransform(self._drawn_through.inverted()[0], combine=True)
            painter.drawImage(0, 0, self._picture)

    def _to_pixels(self) -> QTransform:
        # The item's own scene transform follows a pan or zoom only at the next paint.
        return self._box.childTransform() * self._box.sceneTransform()

    def _redraw(self) -> None:
        self.prepareGeometryChange()
        self._outdated = True
        self._timer.start()

    def _draw_a_little(self) -> None:
        # Even an outdated picture is finished. During a stream of changes, none would otherwise be shown.
        if self._drawing is None:
            self._drawing, self._outdated = self._draw(), False
        deadline = time.monotonic() + _SLICE_SECONDS
        for _ in self._drawing:
            if time.monotonic() > deadline:
                return
        self._drawing = None
        self.update()
        if not self._outdated:
            self._timer.stop()

    def _draw(self) -> Iterator[None]:
        view, through = self.getViewWidget(), self._to_pixels()
        size, pixels, stamps, kinds = self._in_view()
        yield
        ratio = view.devicePixelRatioF()
        picture = QImage(view.size() * ratio, QImage.Format.Format_ARGB32_Premultiplied)
        picture.fill(Qt.GlobalColor.transparent)
        side = 2 * math.ceil((size + 1) * ratio)
        sprites = {}
        for kind, stamp in stamps.items():
            sprites[kind] = _sprite(*stamp, size, side, ratio, theme().colours)
            yield
        placed = np.column_stack([np.rint(pixels * ratio).astype(int) - side // 2, kinds])
        for start in range(0, len(placed), _BATCH):
            with QPainter(picture) as painter:
                for x, y, kind in placed[start : start + _BATCH].tolist():
                    painter.drawImage(x, y, sprites[kind])
            yield
        picture.setDevicePixelRatio(ratio)
        self._picture, self._drawn_through = picture, through

    def _in_view(self) -> tuple[int, Floats, dict[int, Stamp], Ints]:
        """The marks' size, and the pixel and the kind of stamp of each mark worth drawing, bottom first."""
        view, marks, pixels = self.getViewWidget(), self._marks, self.pixels(self.points)
        x, y = pixels.T
        inside = np.flatnonzero((x >= 0) & (x < view.width()) & (y >= 0) & (y < view.height()))
        room = math.sqrt(view.width() * view.height() / max(len(inside), 1))
        size = min(max(round(0.3 * room), _SMALLEST), _LARGEST)
        # Of the marks of one shape that all but cover each other, one is enough.
        cell = size / 2.5
        cells = (x[inside] / cell).astype(int) * (int(view.height() / cell) + 1) + (y[inside] / cell).astype(
            int
        )
        palette = [*marks.palette, washed(theme().colours.accent, 0.25)]
        rows, kinds = [], []
        for shape in Shape:
            layer = marks.selected[inside] if shape is Shape.SELECTED else marks.shapes[inside] == shape
            top = np.full(cells.max(initial=0) + 1, -1, np.int32)
            top[cells[layer]] = inside[layer]
            rows.append(top[top >= 0])
            colours = (
                np.full(len(rows[-1]), len(palette) - 1)
                if shape is Shape.SELECTED
                else marks.colours[rows[-1]]
            )
            kinds.append(shape * len(palette) + colours)
        used = np.flatnonzero(np.bincount(np.concatenate(kinds))).tolist()
        stamps = {kind: (kind // len(palette), palette[kind % len(palette)]) for kind in used}
        return size, pixels[np.concatenate(rows)], stamps, np.concatenate(kinds)


@lru_cache(4096)
def _sprite(shape: int, colour: str, size: int, side: int, ratio: float, under: Colours) -> QImage:
    """A mark in device pixels. Its outline depends on the theme that it is drawn `under`."""
    sprite = QImage(side, side, QImage.Format.Format_ARGB32_Premultiplied)
    sprite.fill(Qt.GlobalColor.transparent)
    with QPainter(sprite) as painter:
        painter.setRenderHints(SMOOTH)
        painter.translate(side / 2, side / 2)
        painter.scale(ratio, ratio)
        draw_shape(painter, QPointF(), shape, colour, size)
    return sprite
