"""Loss and accuracy as retraining goes, with a line where each stage begins."""

import math

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPen, QWheelEvent

from fsgui.window.widgets.painting import CENTRE, draw_text, smaller
from fsgui.window.widgets.plots import PlotCanvas
from fsgui.window.widgets.theme import theme
from fsosr.progress import Progress

_TITLES = {"loss": "Loss", "accuracy": "Accuracy", "unknown_recall": "Unknown recall"}
_HEADER = 22
_FEW_POINTS = 12


class Curves(PlotCanvas):
    def __init__(self) -> None:
        super().__init__("Training curves", ground="raised")
        self.series: dict[str, list[tuple[int, float]]] = {name: [] for name in _TITLES}
        self._stages: dict[str, int] = {}
        self._reports = 0
        self._axes: list[pg.AxisItem] = []
        layout = pg.GraphicsLayout()
        layout.setContentsMargins(0, _HEADER + 4, 4, 20)
        self._loss, self._shares = self._add_chart(layout), self._add_chart(layout)
        self._shares.setYRange(0, 1, padding=0.05)
        self._axes[1].setTicks([[(share, f"{share:.0%}") for share in (0, 0.25, 0.5, 0.75, 1)]])
        self._boxes = {"loss": self._loss, "accuracy": self._shares, "unknown_recall": self._shares}
        self._lines = {name: pg.PlotDataItem(antialias=True, connect="finite") for name in _TITLES}
        for name, line in self._lines.items():
            self._boxes[name].addItem(line)
        self.setCentralItem(layout)
        self.setFixedHeight(170)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._soon = QTimer(self, singleShot=True, interval=100)
        self._soon.timeout.connect(self._plot)
        theme().changed.connect(self._plot)
        self._plot()

    def clear(self) -> None:
        self.series, self._stages, self._reports = {name: [] for name in _TITLES}, {}, 0
        self._plot()

    def add(self, progress: Progress) -> None:
        if names := progress.metrics.keys() & self.series.keys():
            if progress.stage not in self._stages:
                self._stages[progress.stage] = self._reports
                # Each round has new negatives, so its loss does not continue the last one's.
                self.series["loss"].append((self._reports, math.nan))
            for name in names:
                self.series[name].append((self._reports, progress.metrics[name]))
            self._reports += 1
            if not self._soon.isActive():
                self._soon.start()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """The page scrolls instead."""
        event.ignore()

    def annotate(self, painter: QPainter) -> None:
        colours = theme().colours
        for box in (self._loss, self._shares):
            area = box.sceneBoundingRect()
            self._draw_key(painter, box)
            starts = [box.mapViewToScene(QPointF(start, 0)).x() for start in self._stages.values()]
            for number, (left, right) in enumerate(zip(starts, [*starts[1:], area.right()], strict=False)):
                painter.setPen(QPen(QColor(colours.muted), 1, Qt.PenStyle.DotLine))
                painter.drawLine(QPointF(left, area.top()), QPointF(left, area.bottom()))
                name = f"Round {number}" if number else "Start"
                draw_text(painter, QRectF(left, area.bottom(), right - left, 18), name, colours.muted, CENTRE)

    def _add_chart(self, layout: pg.GraphicsLayout) -> pg.ViewBox:
        box = pg.ViewBox(enableMouse=False, enableMenu=False)
        axis = pg.AxisItem("left", linkView=box, maxTickLength=0)
        axis.setWidth(44)
        axis.setStyle(tickFont=smaller(self.font()), maxTickLevel=0, hideOverlappingLabels=False)
        axis.setGrid(255)
        axis.setZValue(-1000)
        self._axes.append(axis)
        layout.addItem(axis)
        layout.addItem(box)
        return box

    def _pen(self, name: str) -> QPen:
        colours = theme().colours
        colour = {"loss": colours.accent, "accuracy": colours.good, "unknown_recall": colours.unknown}[name]
        style = Qt.PenStyle.DashLine if name == "unknown_recall" else Qt.PenStyle.SolidLine
        return pg.mkPen(colour, width=2, style=style)

    def _plot(self) -> None:
        for axis in self._axes:
            axis.setPen(theme().colours.hover)
            axis.setTextPen(theme().colours.muted)
        for name, points in self.series.items():
            pen, symbol = self._pen(name), "o" if len(points) <= _FEW_POINTS else None
            x, y = [x for x, _ in points], [y for _, y in points]
            self._lines[name].setData(
                x, y, pen=pen, symbol=symbol, symbolSize=7, symbolPen=None, symbolBrush=pen.color()
            )
        self._loss.setYRange(0, max((y for _, y in self.series["loss"] if y > 0), default=1), padding=0.05)
        for box in (self._loss, self._shares):
            box.setXRange(0, max(self._reports - 1, 1), padding=0.02)

    def _draw_key(self, painter: QPainter, box: pg.ViewBox) -> None:
        left = box.sceneBoundingRect().left()
        for name in (name for name in _TITLES if self._boxes[name] is box and self.series[name]):
            latest = [f"{y:.3f}" if name == "loss" else f"{y:.0%}" for _, y in self.series[name][-1:]]
            text = " ".join([_TITLES[name], *latest])
            width = painter.fontMetrics().horizontalAdvance(text) + 2
            painter.setPen(self._pen(name))
            painter.drawLine(QPointF(left, _HEADER / 2), QPointF(left + 16, _HEADER / 2))
            draw_text(painter, QRectF(left + 22, 0, width, _HEADER), text, theme().colours.text)
            left += width + 38
