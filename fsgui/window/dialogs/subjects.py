"""Choosing the look, the background class and what it may miss, and the gap between events."""

from PySide6.QtWidgets import QComboBox, QSpinBox, QWidget

from fsgui.window.dialogs.dialog import Choices, Dialog
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, column, holding, label, named, row
from fsosr.results import Status
from fsosr.scenes.events import LONGEST_GAP
from fsosr.session.operations.events import Events
from fsosr.session.operations.subjects import Subjects
from fsosr.session.snapshot import NO_CLASS

LOOKS = {
    "auto": "Look closely if there is a background class, or a fixed camera's bursts.",
    "whole": "Recognise the whole image.",
    "close": "Find a small subject in each image, and recognise that.",
}


class SubjectsDialog(Dialog):
    def __init__(self, state: State, parent: QWidget) -> None:
        super().__init__(parent, "Subjects and events", "Apply", width=640)
        self._state, self._before = state, state.snapshot
        snapshot = self._before
        self.look = Choices(self, LOOKS, snapshot.look.choice)
        self.background = named(QComboBox(), "Background class")
        self.background.addItem("None", NO_CLASS)
        for info in snapshot.classes:
            self.background.addItem(info.name, info.id)
        self.background.setCurrentIndex(max(0, self.background.findData(snapshot.background)))
        self.missed = named(QComboBox(), "Share of subjects to miss")
        self.gap = named(QSpinBox(maximum=LONGEST_GAP, singleStep=10, suffix=" s"), "Gap between events")
        self.gap.setValue(round(snapshot.event_gap))

        learnt = holding(
            column(
                *(
                    label("LOOK", "section"),
                    self.look.grid,
                    label(snapshot.look.reason, "muted", wrap=True),
                    6,
                ),
                label("BACKGROUND CLASS", "section"),
                row(label("The class that means “nothing here”"), self.background, STRETCH),
            )
        )
        learnt.setEnabled(not snapshot.frozen)
        about = "A subject that passes as background is seen by nobody. Missing fewer leaves more to check."
        self._missing = holding(column(self.missed, label(about, "muted", wrap=True)))
        pause = row(
            label("An event ends after a pause of"), self.gap, label("0 turns events off.", "muted"), STRETCH
        )
        events = holding(column(6, label("EVENTS", "section"), pause))
        self.lay_out(learnt, self._missing, events)
        events.setVisible(bool(state.files.grouping.cameras) or not snapshot.event_gap)
        self._show_costs([])
        self.background.currentIndexChanged.connect(self._show_missed)
        self.accepted.connect(self._apply)
        self.finished.connect(state.send(Subjects.missed_costs(), self._show_costs).cancel)

    def _show_costs(self, costs: list[tuple[float, int]]) -> None:
        snapshot = self._state.snapshot
        unlabelled = int(snapshot.has(Status.SUGGESTED, Status.UNKNOWN).sum())
        self.missed.clear()
        for share, passed in costs:
            cost = f"{passed:,} images pass as background, and {unlabelled - passed:,} are left to check"
            self.missed.addItem(f"Miss at most {100 * share:g}% of subjects: {cost}", share)
        self.missed.setCurrentIndex(self.missed.findData(self._before.missed_share))
        self._show_missed()

    def _show_missed(self) -> None:
        """The costs are those of the present background class."""
        is_present = self.background.currentData() == self._before.background
        self._missing.setVisible(is_present and self.missed.count() > 0)

    def _apply(self) -> None:
        send, before = self._state.send, self._before
        if self.look.chosen != before.look.choice:
            send(Subjects.set_look(self.look.chosen))
        if (background := self.background.currentData()) != before.background:
            send(Subjects.set_background(None if background == NO_CLASS else background))
        if self.missed.currentData() not in (None, before.missed_share):
            send(Subjects.set_missed_share(self.missed.currentData()))
        if self.gap.value() != round(before.event_gap):
            send(Events.set_gap(self.gap.value()))
