"""The pyqtgraph view that the map, the graph and the curves are drawn on."""

import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from fsgui.window.widgets.painting import SMOOTH, smaller
from fsgui.window.widgets.theme import theme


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
