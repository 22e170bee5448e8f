"""A histogram with a line to drag. What lies to the right of the line is flagged."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from fsgui.window.widgets.painting import CENTRE, RIGHT, SMOOTH, draw_text, faded, fill_rounded, smaller
from fsgui.window.widgets.theme import theme
from fsosr.arrays import Floats, Ints

_KEY_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
_CAPTION = 20
_AXIS = 15


class Captions(NamedTuple):
    """What stands over the chart at its left, middle and right, and on the line's handle."""

    left: str = ""
    middle: str = ""
    right: str = ""
    handle: str = ""


class ScoreChart(QWidget):
    """Its axis runs from 0 to 1. The mouse or the arrow keys move the line."""

    chosen = Signal(float)

    def __init__(self, name: str, ends: tuple[str, str], describe: Callable[[float], Captions]) -> None:
        """`ends` label the two ends of the axis. `describe` gives the captions for a position of the line."""
        super().__init__(accessibleName=name)
        self._ends, self._describe = ends, describe
        self.captions = Captions()
        self.threshold = 0.5
        self.held = False
        self.snaps = False
        """Whether the line stands only between two bars."""
        self.hint = ""
        """What it says while it has no bars."""
        self._automatic: float | None = None
        self._heights: Floats = np.zeros(1)
        self.setFixedHeight(76)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.SplitHCursor)

    def show_counts(self, counts: Ints, automatic: float | None = None) -> None:
        """`counts` are the bars, and `automatic` is where a dashed line goes."""
        # The square root keeps a handful of flagged images visible beside thousands of others.
        self._heights, self._automatic = np.sqrt(counts / max(counts.max(), 1)), automatic
        self.setEnabled(bool(counts.any()))
        self.move_to(self.threshold)

    def move_to(self, threshold: float) -> None:
        bars = len(self._heights)
        self.threshold = min(max(threshold, 0), 1)
        if self.snaps:
            self.threshold = min(max(round(threshold * bars), 1), bars - 1) / bars
        self.captions = self._describe(self.threshold)
        self.setAccessibleDescription(", ".join(filter(None, self.captions)))
        self.update()

    def x_of(self, score: float) -> float:
        return self._area().left() + score * self._area().width()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.held = event.button() == Qt.MouseButton.LeftButton
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.held:
            self.move_to((event.position().x() - self._area().left()) / self._area().width())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.held:
            self.held = False
            self.chosen.emit(self.threshold)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _KEY_STEPS:
            step = 1 / len(self._heights) if self.snaps else 0.01
            self.move_to(self.threshold + step * _KEY_STEPS[Qt.Key(event.key())])
            self.chosen.emit(self.threshold)
        else:
            event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, area = theme().colours, self._area()
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            if not self._heights.any():
                draw_text(painter, QRectF(self.rect()), self.hint, colours.muted, CENTRE)
                return
            caption = QRectF(area.left(), 0, area.width(), _CAPTION)
            draw_text(painter, caption, self.captions.left, colours.text)
            left, right = (painter.fontMetrics().horizontalAdvance(text) + 8 for text in self.captions[::2])
            draw_text(painter, caption.adjusted(left, 0, 0, 0), self.captions.right, colours.unknown, RIGHT)
            widest = max(left, right)
            draw_text(
                painter, caption.adjusted(widest, 0, -widest, 0), self.captions.middle, colours.muted, CENTRE
            )
            self._draw_bars(painter)
            self._draw_threshold(painter)

    def _area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(6, _CAPTION, -6, -_AXIS)

    def _draw_bars(self, painter: QPainter) -> None:
        colours, area = theme().colours, self._area()
        beyond = QRectF(QPointF(self.x_of(self.threshold), area.top()), area.bottomRight())
        painter.fillRect(beyond, faded(colours.unknown_wash, 0.7))
        step = area.width() / len(self._heights)
        for index in np.flatnonzero(self._heights).tolist():
            height = max(2.0, self._heights[index] * (area.height() - 2))
            bar = QRectF(area.left() + index * step + 0.5, area.bottom() - height, step - 1, height)
            colour = (
                colours.unknown if (index + 0.5) / len(self._heights) > self.threshold else colours.accent
            )
            fill_rounded(painter, bar, faded(colour, 0.75), 1)
        painter.fillRect(QRectF(area.left(), area.bottom(), area.width(), 1), QColor(colours.border))

    def _draw_threshold(self, painter: QPainter) -> None:
        colours, area = theme().colours, self._area()
        if self._automatic is not None:
            x = self.x_of(self._automatic)
            painter.setPen(QPen(QColor(colours.muted), 1, Qt.PenStyle.DashLine))
            painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()))
        x = self.x_of(self.threshold)
        painter.setFont(smaller(self.font()))
        axis = QRectF(area.left(), area.bottom() + 1, area.width(), _AXIS - 1)
        ink = colours.accent if self.hasFocus() or self.held else colours.text
        painter.fillRect(QRectF(x - 1, area.top(), 2, area.height() + 1), QColor(ink))
        handle = QRectF(min(max(x - 27, 0), self.width() - 54), axis.top(), 54, axis.height())
        (low, high), width = self._ends, painter.fontMetrics().horizontalAdvance
        if handle.left() > axis.left() + width(low):
            draw_text(painter, axis, low, colours.muted)
        if handle.right() < axis.right() - width(high):
            draw_text(painter, axis, high, colours.muted, RIGHT)
        fill_rounded(painter, handle, ink, handle.height() / 2)
        draw_text(painter, handle, f"‹ {self.captions.handle} ›", colours.base, CENTRE)
