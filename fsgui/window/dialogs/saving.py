"""The wait for the engine before a session is closed."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from fsgui.window.dialogs.dialog import Dialog, Role
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import button, label
from fsgui.window.wording import counted

SHOWN_AFTER_MS = 300
"""A shorter wait would only flicker."""


class SavingDialog(Dialog):
    """Calls `leave` once nothing would be lost, or the user gives up on it. A failure ends the wait."""

    def __init__(self, state: State, parent: QWidget, leave: Callable[[], object]) -> None:
        super().__init__(parent, "Saving before closing")
        self._state, self._leave = state, leave
        self.waiting = True
        self.go.setText("Keep working")
        self.go.setAccessibleName(self.go.text())
        self.buttons.addButton(button("Close without waiting", self._stop_waiting), Role.DestructiveRole)
        self.reason = label(wrap=True)
        note = "The session closes by itself when that is done. If you do not wait, it may be lost."
        self._follow()
        self.lay_out(self.reason, label(note, "muted", wrap=True))
        self._delay = QTimer(self, singleShot=True, interval=SHOWN_AFTER_MS)
        self._delay.timeout.connect(self.open)
        self._delay.start()
        clock = QTimer(self, interval=SHOWN_AFTER_MS)
        clock.timeout.connect(self._follow)
        clock.start()
        state.link.tasks_changed.connect(self._follow)
        state.link.awaited_failed.connect(self.reject)

    def done(self, result: int) -> None:
        self.waiting = False
        self._delay.stop()
        super().done(result)

    def _follow(self) -> None:
        if not self.waiting:
            return
        tasks = self._state.awaited()
        lines = [task.summary() for task in tasks if task.title]
        if changes := len(tasks) - len(lines):
            lines.insert(0, f"The engine is busy, and has yet to save {counted(changes, 'change')}.")
        self.reason.setText("\n".join(lines))
        if not tasks:
            self._stop_waiting()

    def _stop_waiting(self) -> None:
        self.reject()
        self._leave()
