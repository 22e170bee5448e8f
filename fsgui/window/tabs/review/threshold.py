"""The unknown scores of the unlabelled images, and the threshold that divides them."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from fsgui.window.state.lister import Lister
from fsgui.window.state.query import ViewName
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, button, column, label, row, tick
from fsgui.window.widgets.live import LivePanel
from fsgui.window.widgets.painting import CENTRE, RIGHT, SMOOTH, draw_text, faded, fill_rounded, smaller
from fsgui.window.widgets.plot_saving import save_action
from fsgui.window.widgets.theme import theme
from fsosr.arrays import Floats, Mask
from fsosr.results import Status
from fsosr.session.operations.settings import Settings
from fsosr.session.snapshot import NO_CLASS, Snapshot

_BINS = 80
_KEY_STEPS = {Qt.Key.Key_Left: -0.01, Qt.Key.Key_Right: 0.01}
_CAPTION = 20
_AXIS = 15


class ScoreChart(QWidget):
    """A histogram of scores from 0 to 1, with a line that the mouse or the arrow keys move."""

    chosen = Signal(float)

    def __init__(self, counts: Callable[[float], tuple[int, int]]) -> None:
        """`counts` says how many fit a class at a threshold, and how many are unknown."""
        super().__init__()
        self._count = counts
        self.counts = 0, 0
        self.threshold = self._automatic = 0.5
        self.held = False
        self.aside = ""
        """Counts the unknown images that the threshold has no say in."""
        self._scores: Floats = np.empty(0)
        self._heights: Floats = np.zeros(_BINS)
        self.setFixedHeight(76)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.SplitHCursor)
        self.setAccessibleName("Unknown threshold")
        self.setToolTip("Drag the line. Images to the right of it count as unknown.")

    def show_scores(self, scores: Floats, automatic: float) -> None:
        self._scores, self._automatic = scores, automatic
        counts = np.histogram(scores, _BINS, (0, 1))[0]
        # The root keeps a handful of unknowns visible beside thousands of known images.
        self._heights = np.sqrt(counts / max(counts.max(), 1))
        self.setEnabled(len(scores) > 0)
        self.move_to(self.threshold)

    def move_to(self, threshold: float) -> None:
        self.threshold = min(max(threshold, 0), 1)
        known, unknown = self.counts = self._count(self.threshold)
        self.setAccessibleDescription(f"{self.threshold:.2f}: {known} fit a class, {unknown} are unknown")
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
            self.move_to(self.threshold + _KEY_STEPS[Qt.Key(event.key())])
            self.chosen.emit(self.threshold)
        else:
            event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, area = theme().colours, self._area()
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            if not len(self._scores):
                hint = "Unknown scores appear here once there are examples and images left to label."
                if self.aside:
                    hint = f"{self.aside}. Edit ▸ Subjects and events sets how many subjects may be missed."
                draw_text(painter, QRectF(self.rect()), hint, colours.muted, CENTRE)
                return
            known, unknown = self.counts
            caption = QRectF(area.left(), 0, area.width(), _CAPTION)
            draw_text(painter, caption, f"{known:,} fit a class", colours.text)
            flagged = f"{unknown:,} unknown" + f" ({self.aside})" * bool(self.aside)
            draw_text(painter, caption, flagged, colours.unknown, RIGHT)
            mode = "automatic" if self.threshold == self._automatic else "set by you"
            draw_text(painter, caption, f"Threshold: {mode}", colours.muted, CENTRE)
            self._draw_bars(painter)
            self._draw_threshold(painter)

    def _area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(6, _CAPTION, -6, -_AXIS)

    def _draw_bars(self, painter: QPainter) -> None:
        colours, area = theme().colours, self._area()
        beyond = QRectF(QPointF(self.x_of(self.threshold), area.top()), area.bottomRight())
        painter.fillRect(beyond, faded(colours.unknown_wash, 0.7))
        step = area.width() / _BINS
        for index in np.flatnonzero(self._heights).tolist():
            height = max(2.0, self._heights[index] * (area.height() - 2))
            bar = QRectF(area.left() + index * step + 0.5, area.bottom() - height, step - 1, height)
            colour = colours.unknown if (index + 0.5) / _BINS > self.threshold else colours.accent
            fill_rounded(painter, bar, faded(colour, 0.75), 1)
        painter.fillRect(QRectF(area.left(), area.bottom(), area.width(), 1), QColor(colours.border))

    def _draw_threshold(self, painter: QPainter) -> None:
        colours, area = theme().colours, self._area()
        x, automatic = self.x_of(self.threshold), self.x_of(self._automatic)
        painter.setPen(QPen(QColor(colours.muted), 1, Qt.PenStyle.DashLine))
        painter.drawLine(QPointF(automatic, area.top()), QPointF(automatic, area.bottom()))
        painter.setFont(smaller(self.font()))
        axis = QRectF(area.left(), area.bottom() + 1, area.width(), _AXIS - 1)
        ink = colours.accent if self.hasFocus() or self.held else colours.text
        painter.fillRect(QRectF(x - 1, area.top(), 2, area.height() + 1), QColor(ink))
        handle = QRectF(min(max(x - 27, 0), self.width() - 54), axis.top(), 54, axis.height())
        low, high, width = "0  known", "novel  1", painter.fontMetrics().horizontalAdvance
        if handle.left() > axis.left() + width(low):
            draw_text(painter, axis, low, colours.muted)
        if handle.right() < axis.right() - width(high):
            draw_text(painter, axis, high, colours.muted, RIGHT)
        fill_rounded(painter, handle, ink, handle.height() / 2)
        draw_text(painter, handle, f"‹ {self.threshold:.2f} ›", colours.base, CENTRE)


class ThresholdPanel(LivePanel):
    """The chart, kept in step with the session, and the way back to the automatic threshold."""

    def __init__(self, state: State, lister: Lister) -> None:
        super().__init__(state, follows_selection=False)
        self._lister = lister
        lister.query_changed.connect(self.refresh_if_visible)
        self._unanswered = 0
        self.chart = ScoreChart(self._counts)
        self.chart.chosen.connect(self._set_threshold)
        self.chart.addAction(save_action(state, self.chart, "unknown-scores"))
        self.chart.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.automatic = button(
            "Automatic",
            lambda: self._set_threshold(None),
            "refresh",
            tip="Go back to the automatic threshold",
        )
        self.closed = tick(
            "These are all my classes", "Flag nothing as unknown: each image gets its likeliest class"
        )
        self.closed.clicked.connect(
            lambda closed: state.send(Settings.set_closed_set(closed)).ended.connect(self.refresh)
        )
        self._closed_note = label(
            "Each image gets its likeliest class, and none is flagged as unknown.", "muted"
        )
        controls = column(STRETCH, self.closed, self.automatic, STRETCH, spacing=4)
        layout = row(self.chart, self._closed_note, controls, margin=(8, 4, 0, 4), spacing=12)
        layout.setStretch(1, 1)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def refresh(self) -> None:
        snapshot = self.state.snapshot
        scores = snapshot.unknown[_scored(snapshot)]
        doubted = self._lister.count(ViewName.UNKNOWN, snapshot.not_safely_background).number
        background = self.state.classes.get(snapshot.background)
        self.chart.aside = f"{doubted:,} not safely {background.name}" if doubted and background else ""
        self.chart.show_scores(scores, snapshot.automatic_threshold)
        if not (self.chart.held or self._unanswered):
            self.chart.move_to(snapshot.threshold)
        self.automatic.setEnabled(snapshot.threshold_is_manual)
        self.automatic.setVisible(
            (len(scores) > 0 or snapshot.threshold_is_manual) and not snapshot.closed_set
        )
        self.chart.setVisible(not snapshot.closed_set)
        self._closed_note.setVisible(snapshot.closed_set)
        self.closed.setChecked(snapshot.closed_set)

    def _counts(self, threshold: float) -> tuple[int, int]:
        """In the sidebar's unit, so that the two add up to what it has to review."""
        snapshot = self.state.snapshot
        unknown = snapshot.has(Status.UNKNOWN)
        if threshold != snapshot.threshold:
            unknown = np.where(_scored(snapshot), snapshot.unknown > threshold, unknown)
        flagged = self._lister.count(ViewName.UNKNOWN, unknown).number
        unlabelled = self._lister.count(ViewName.UNKNOWN, snapshot.has(Status.SUGGESTED, Status.UNKNOWN))
        return unlabelled.number - flagged, flagged

    def _set_threshold(self, threshold: float | None) -> None:
        self._unanswered += 1
        self.state.send(Settings.set_threshold(threshold)).ended.connect(self._answered)

    def _answered(self) -> None:
        self._unanswered -= 1
        self.refresh()


def _scored(snapshot: Snapshot) -> Mask:
    """The rows that the threshold decides on. What passes as background is decided by the share to miss."""
    is_ours = (snapshot.best != snapshot.background) | (snapshot.best == NO_CLASS)
    return snapshot.has(Status.SUGGESTED, Status.UNKNOWN) & is_ours & ~np.isnan(snapshot.unknown)
