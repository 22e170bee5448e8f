"""The unknown scores of the unlabelled images, and the threshold that divides them."""

import numpy as np
from PySide6.QtCore import Qt

from fsgui.window.state.lister import Lister
from fsgui.window.state.query import ViewName
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, button, column, label, row, tick
from fsgui.window.widgets.live import LivePanel
from fsgui.window.widgets.plot_saving import save_action
from fsgui.window.widgets.score_chart import Captions, ScoreChart
from fsosr.arrays import Mask
from fsosr.results import Status
from fsosr.session.operations.settings import Settings
from fsosr.session.snapshot import NO_CLASS, Snapshot

_BINS = 80


class ThresholdPanel(LivePanel):
    """The chart, kept in step with the session, and the way back to the automatic threshold."""

    def __init__(self, state: State, lister: Lister) -> None:
        super().__init__(state, follows_selection=False)
        self._lister = lister
        lister.query_changed.connect(self.refresh_if_visible)
        self.chart = ScoreChart("Unknown threshold", ("0  known", "novel  1"), self._describe)
        self.chart.setToolTip("Drag the line. Images to the right of it count as unknown.")
        self.chart.hint = "Unknown scores appear here while there are images left to label."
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
        self.chart.show_counts(np.histogram(scores, _BINS, (0, 1))[0], snapshot.automatic_threshold)
        if not (self.chart.held or self.state.calls_of(Settings.set_threshold)):
            self.chart.move_to(snapshot.threshold)
        self.automatic.setEnabled(snapshot.threshold_is_manual)
        self.automatic.setVisible(
            (len(scores) > 0 or snapshot.threshold_is_manual) and not snapshot.closed_set
        )
        self.chart.setVisible(not snapshot.closed_set)
        self._closed_note.setVisible(snapshot.closed_set)
        self.closed.setChecked(snapshot.closed_set)

    def _describe(self, threshold: float) -> Captions:
        """It counts images or events as the sidebar does, so that the two sides add up to To review."""
        snapshot = self.state.snapshot
        unknown = snapshot.has(Status.UNKNOWN)
        if threshold != snapshot.threshold:
            unknown = np.where(_scored(snapshot), snapshot.unknown > threshold, unknown)
        flagged = self._lister.count(ViewName.UNKNOWN, unknown).number
        unlabelled = self._lister.count(ViewName.UNKNOWN, snapshot.has(Status.SUGGESTED, Status.UNKNOWN))
        doubted = self._lister.count(ViewName.UNKNOWN, snapshot.not_safely_background).number
        background = self.state.classes.get(snapshot.background)
        return Captions(
            f"{unlabelled.number - flagged:,} fit a class",
            f"Threshold: {'automatic' if threshold == snapshot.automatic_threshold else 'set by you'}",
            f"{flagged:,} unknown"
            + (f" ({doubted:,} not safely {background.name})" if doubted and background else ""),
            f"{threshold:.2f}",
        )

    def _set_threshold(self, threshold: float | None) -> None:
        self.state.send(Settings.set_threshold(threshold)).ended.connect(self.refresh)


def _scored(snapshot: Snapshot) -> Mask:
    """The rows that the threshold decides. The pass line decides those nearest to the background class."""
    is_ours = (snapshot.best != snapshot.background) | (snapshot.best == NO_CLASS)
    return snapshot.has(Status.SUGGESTED, Status.UNKNOWN) & is_ours & ~np.isnan(snapshot.unknown)
