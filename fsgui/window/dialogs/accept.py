"""Accepting every suggestion above a confidence, after a short random check or without one."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSlider, QWidget

from fsgui.window.dialogs.dialog import Dialog, Role
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import button, label
from fsgui.window.wording import counted
from fsosr.evaluation.quality.spot_check import BULK_CHECK_SIZE
from fsosr.results import Status

DEFAULT_PERCENT = 90


class AcceptDialog(Dialog):
    check_chosen = Signal(float)
    """With the least confidence."""
    accept_chosen = Signal(object)
    """With the ids that the dialog counted."""

    def __init__(self, state: State, parent: QWidget) -> None:
        super().__init__(parent, "Accept the confident suggestions", "Check first")
        self._state = state
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(99)
        self.slider.setValue(DEFAULT_PERCENT)
        self.slider.setAccessibleName("Least confidence, in per cent")
        self.count, self.risk = label(role="strong"), label(wrap=True)
        self.unchecked = button("Accept unchecked", self._accept_unchecked)
        self.buttons.addButton(self.unchecked, Role.ActionRole)
        self.accepted.connect(lambda: self.check_chosen.emit(self.slider.value() / 100))
        about = "Accepted labels are kept and exported, but never learnt from. One Undo takes them all back."
        self._count()
        self.lay_out(label(about, "muted", wrap=True), self.slider, self.count, self.risk)
        self.slider.valueChanged.connect(self._count)
        state.changed.connect(self._count)
        self.slider.setFocus()

    def _accept_unchecked(self) -> None:
        self.reject()
        self.accept_chosen.emit(self._counted)

    def _count(self) -> None:
        snapshot, least = self._state.snapshot, self.slider.value()
        sure = snapshot.suggested_from(least / 100)
        self._counted, taken = snapshot.ids[sure], snapshot.confidence[sure]
        suggestions = int(snapshot.has(Status.SUGGESTED).sum())
        self.count.setText(
            f"{len(taken):,} of {counted(suggestions, 'suggestion')} are at least {least}% sure"
        )
        errors = counted(round(float((1 - taken).sum())), "error")
        self.risk.setText(
            f"The recogniser expects {errors} among them, but there can be many more. "
            f"Check {min(len(taken), BULK_CHECK_SIZE)} of them, drawn at random, to measure it."
        )
        if is_early := snapshot.look.coming:
            self.risk.setText(
                "These suggestions come from whole images, in which a small subject is easily missed. "
                "You can accept them once the close look has found the subjects."
            )
        for each in (self.go, self.unchecked):
            each.setEnabled(len(taken) > 0 and not is_early)
