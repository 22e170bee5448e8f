"""A panel that runs one long job, with its buttons and its progress."""

from collections.abc import Callable

from PySide6.QtWidgets import QProgressBar

from fsgui.window.state.state import State
from fsgui.window.state.tasks import EngineTask
from fsgui.window.widgets.basic import button, column, holding, label, named
from fsgui.window.widgets.live import LivePanel


class RunPanel(LivePanel):
    """A subclass lays out `start`, `cancel` and `progress`, and calls `follow` with each job it starts."""

    def __init__(self, state: State, verb: str, on_start: Callable[[], object]) -> None:
        super().__init__(state)
        self.task: EngineTask | None = None
        self._ending = ""
        self.start = button(verb, on_start, "play")
        self.cancel = button("Cancel", self._cancel, "cross")
        self.status = label(wrap=True)
        self._bar = named(QProgressBar(textVisible=False), f"{verb}: progress")
        self.progress = holding(column(self.status, self._bar, spacing=4))

    def obstacle(self) -> str:
        """Why the job cannot start, or ""."""
        return "" if self.state.classes else "Add a class with a few examples first."

    def follow(self, task: EngineTask) -> None:
        self.task, self._ending = task, ""
        task.steady = False
        task.advanced.connect(self._show_progress)
        task.failed.connect(self._fail)
        task.ended.connect(self._end)
        self.refresh()

    def refresh(self) -> None:
        self.start.setVisible(self.task is None)
        self.start.setEnabled(not self.obstacle())
        self.cancel.setVisible(self.task is not None)
        self._bar.setVisible(self.task is not None)
        self.status.setText(self.obstacle() or self._ending)
        self._show_progress()
        self.progress.setVisible(bool(self.status.text()))

    def _show_progress(self) -> None:
        if self.task:
            progress = self.task.progress
            self.status.setText(self.task.summary())
            self._bar.setRange(0, progress.total)
            self._bar.setValue(progress.done)

    def _cancel(self) -> None:
        if self.task:
            self.task.cancel()

    def _fail(self, error: str) -> None:
        # A failure that is written here, in view, needs no message over it as well.
        assert self.task is not None
        self.task.reports_failure = not self.isVisible()
        self._ending = error

    def _end(self) -> None:
        if self.task and self.task.cancelled:
            self._ending = "Cancelled. Nothing has changed."
        self.task = None
        self.refresh()
