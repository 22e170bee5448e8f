"""Named shares as horizontal bars."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from fsgui.window.widgets.painting import RIGHT, SMOOTH, draw_text, fill_rounded
from fsgui.window.widgets.theme import theme
from fsgui.window.wording import percent

_TRACK = 5
_GAP = 6


class Bar(NamedTuple):
    name: str
    share: float
    colour: str


class Bars(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.bars: Sequence[Bar] = ()
        self.setAccessibleName(name)

    def show_bars(self, bars: Sequence[Bar]) -> None:
        self.bars = bars
        self.setAccessibleDescription(", ".join(f"{bar.name} {percent(bar.share)}" for bar in bars))
        self.setFixedHeight(len(bars) * self._row_height())
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, line = theme().colours, self.fontMetrics().height()
        figure = self.fontMetrics().horizontalAdvance(" 100%")
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            for index, bar in enumerate(self.bars):
                text = QRectF(0, index * self._row_height(), self.width(), line)
                draw_text(painter, text.adjusted(0, 0, -figure, 0), bar.name, colours.text)
                draw_text(painter, text, percent(bar.share), colours.muted, RIGHT)
                track = QRectF(0, text.bottom() + 1, self.width(), _TRACK)
                fill_rounded(painter, track, colours.hover, _TRACK / 2)
                track.setWidth(max(_TRACK, bar.share * track.width()))
                fill_rounded(painter, track, bar.colour, _TRACK / 2)

    def _row_height(self) -> int:
        return self.fontMetrics().height() + _TRACK + _GAP
