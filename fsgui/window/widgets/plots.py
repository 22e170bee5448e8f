"""What the map, the graph and the curves are drawn on. It loads pyqtgraph, so only their tabs import it."""

from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QPoint, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from fsgui.window.state.state import State
from fsgui.window.widgets.marks import mark_of
from fsgui.window.widgets.painting import SMOOTH, draw_text, draw_thumbnail, fill_rounded, smaller
from fsgui.window.widgets.theme import theme

_SIDE = 132
_MARGIN = 8
_OFFSET = 16


class PlotCanvas(pg.GraphicsView):
    """Follows the theme, and lets a subclass write over its items in pixels."""

    def __init__(self, name: str, ground: str = "base") -> None:
        """`ground` names the theme's colour for the background."""
        super().__init__()
        self._ground = ground
        self._follow_theme()
        self.setAccessibleName(name)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        theme().changed.connect(self._follow_theme)

    def annotate(self, painter: QPainter) -> None:
        raise NotImplementedError

    def drawForeground(self, painter: QPainter, exposed: QRectF) -> None:
        painter.save()
        painter.setRenderHints(SMOOTH)
        painter.setFont(smaller(self.font()))
        self.annotate(painter)
        painter.restore()

    def _follow_theme(self) -> None:
        self.setBackground(getattr(theme().colours, self._ground))


class Peek(QWidget):
    """The card that follows the pointer over a plot, with the images under it."""

    def __init__(self, state: State, plot: QWidget) -> None:
        super().__init__(plot)
        self.images: Sequence[int] = ()
        self.lines: Sequence[str] = ()
        self._state = state
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()
        plot.installEventFilter(self)
        state.thumbnails.ready.connect(self.update)

    def show_at(self, pointer: QPoint, images: Sequence[int], lines: Sequence[str]) -> None:
        """Show the images side by side, each with its class, above some lines of text."""
        self.images, self.lines = images, lines
        plot = self.parentWidget()
        assert plot is not None
        width = len(images) * (_SIDE + _MARGIN) + _MARGIN
        height = _SIDE + (len(lines) + 1) * self.fontMetrics().height() + 2 * _MARGIN + 4
        x, y = pointer.x() + _OFFSET, pointer.y() + _OFFSET
        x = x if x + width <= plot.width() else pointer.x() - _OFFSET - width
        self.setGeometry(max(x, 0), max(min(y, plot.height() - height), 0), width, height)
        self.show()
        self.update()

    def eventFilter(self, plot: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Leave, QEvent.Type.Hide):
            self.hide()
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, line = theme().colours, self.fontMetrics().height()
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            painter.setPen(QColor(colours.muted))
            painter.setBrush(QColor(colours.raised))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
            top = _MARGIN + _SIDE + 4
            for index, image in enumerate(self.images):
                left = _MARGIN + index * (_SIDE + _MARGIN)
                draw_thumbnail(painter, QRectF(left, _MARGIN, _SIDE, _SIDE), self._state.tile(image)[0], 4)
                if (row := self._state.row(image)) is not None:
                    mark = mark_of(self._state, row)
                    fill_rounded(painter, QRectF(left, top + line / 2 - 4, 8, 8), mark.colour, 4)
                    draw_text(painter, QRectF(left + 13, top, _SIDE - 13, line), mark.name, colours.text)
            painter.setFont(smaller(self.font()))
            for index, text in enumerate(self.lines, 1):
                box = QRectF(_MARGIN, top + index * line, self.width() - 2 * _MARGIN, line)
                draw_text(painter, box, text, colours.muted)
