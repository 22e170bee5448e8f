"""Accepting every suggestion above a confidence."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider, QWidget

from fsgui.window.dialogs.dialog import Dialog
from fsgui.window.state.query import has_status
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import label
from fsgui.window.wording import counted
from fsosr.results import Status

DEFAULT_PERCENT = 90


class AcceptDialog(Dialog):
    def __init__(self, state: State, parent: QWidget) -> None:
        super().__init__(parent, "Accept the confident suggestions", "Accept")
        self._state = state
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(99)
        self.slider.setValue(DEFAULT_PERCENT)
        self.slider.setAccessibleName("Least confidence, in per cent")
        self.count, self._risk = label(role="strong"), label()
        about = "Accepted labels are kept and exported, but never learnt from. One Undo takes them all back."
        self.lay_out(label(about, "muted", wrap=True), self.slider, self.count, self._risk)
        self.slider.valueChanged.connect(self._count)
        state.changed.connect(self._count)
        self._count()
        self.slider.setFocus()

    def _count(self) -> None:
        snapshot, least = self._state.snapshot, self.slider.value()
        sure = snapshot.suggested_from(least / 100)
        self.counted_ids, taken = snapshot.ids[sure], snapshot.confidence[sure]
        suggestions = int(has_status(snapshot, Status.SUGGESTED).sum())
        self.count.setText(
            f"{len(taken):,} of {counted(suggestions, 'suggestion')} are at least {least}% sure"
        )
        self._risk.setText(f"The recogniser expects about {(1 - taken).sum():,.0f} of them to be wrong.")
        self.go.setEnabled(len(taken) > 0)
