"""Choosing the look, the background class and its pass line, and the gap between events."""

from PySide6.QtWidgets import QComboBox, QSpinBox, QWidget

from fsgui.window.dialogs.dialog import Choices, Dialog
from fsgui.window.state.pass_lines import costs, present_line
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, column, holding, label, named, row
from fsosr.scenes.events import LONGEST_GAP
from fsosr.scoring.blank_filter import LEAST_EXAMPLES
from fsosr.session.operations.events import Events
from fsosr.session.operations.subjects import Subjects
from fsosr.session.snapshot import NO_CLASS, PassLine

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
        self.line = named(QComboBox(), "Pass line")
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
        about = f"A stricter line misses less, but leaves you more to check. {snapshot.pass_line}"
        if not snapshot.pass_line:
            about = f"There is no line until the background class has {LEAST_EXAMPLES} examples."
        self._passing = holding(
            column(6, label("PASS LINE", "section"), self.line, label(about, "muted", wrap=True))
        )
        pause = row(
            label("An event ends after a pause of"), self.gap, label("0 turns events off.", "muted"), STRETCH
        )
        events = holding(column(6, label("EVENTS", "section"), pause))
        self.lay_out(learnt, self._passing, events)
        events.setVisible(bool(state.files.grouping.cameras) or not snapshot.event_gap)
        self._show_lines([])
        self.background.currentIndexChanged.connect(self._show_line)
        self.accepted.connect(self._apply)
        self.finished.connect(state.send(Subjects.pass_lines(), self._show_lines).cancel)

    def _show_lines(self, lines: list[PassLine]) -> None:
        snapshot, self._lines = self._state.snapshot, lines
        self.line.addItems(["; ".join(costs(line, snapshot)) for line in lines])
        self._present = present_line(lines, snapshot) if lines else -1
        self.line.setCurrentIndex(self._present)
        self._show_line()

    def _show_line(self) -> None:
        """The costs are those of the present background class."""
        is_present = self.background.currentData() == self._before.background
        is_lacking = self._before.background != NO_CLASS and not self._before.pass_line
        self._passing.setVisible(is_present and (bool(self._lines) or is_lacking))
        self.line.setVisible(bool(self._lines))
        self.adjustSize()

    def _apply(self) -> None:
        send, before = self._state.send, self._before
        if self.look.chosen != before.look.choice:
            send(Subjects.set_look(self.look.chosen))
        if (background := self.background.currentData()) != before.background:
            send(Subjects.set_background(None if background == NO_CLASS else background))
        if self.line.currentIndex() != self._present:
            send(Subjects.set_pass_line(self._lines[self.line.currentIndex()]))
        if self.gap.value() != round(before.event_gap):
            send(Events.set_gap(self.gap.value()))
