"""The bottom line: long jobs with their progress, the recogniser in use, and whether all is saved."""

import time

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from fsgui.window.actions.library import LibraryActions
from fsgui.window.state.link import EngineTask
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, ElidedLabel, button, holding, label, named, row
from fsgui.window.widgets.theme import icon
from fsgui.window.wording import menu_text, tooltip

MAX_SHOWN = 3
SHOWN_AFTER_SECONDS = 0.4
"""Work that ends sooner would only flicker."""


class TaskLine(QWidget):
    def __init__(self) -> None:
        super().__init__(visible=False)
        self.task: EngineTask | None = None
        self.text = ElidedLabel()
        self._bar = named(QProgressBar(textVisible=False), "Progress")
        self._bar.setMaximumWidth(90)
        self._bar.setMinimumWidth(40)
        self.pause = button("", self._toggle_pause, "pause", look="quiet", tip="Pause")
        self.cancel = button("", self._cancel, "cross", look="quiet", tip="Cancel")
        self.setLayout(row(self.cancel, self.pause, 4, self._bar, 6, self.text, 10, spacing=0))

    def show_task(self, task: EngineTask | None) -> None:
        self.task = task
        self.setVisible(task is not None)
        if task is None:
            return
        progress = task.progress
        self.text.setText(task.summary())
        self.setToolTip(tooltip(task.title, self.text.text()))
        self._bar.setRange(0, 1000 if progress.total or task.paused else 0)
        self._bar.setValue(1000 * progress.done // progress.total if progress.total else 0)
        self.pause.setVisible(task.pausable)
        self.pause.setIcon(icon("play" if task.paused else "pause"))
        self.pause.setToolTip("Resume" if task.paused else "Pause")
        self.pause.setAccessibleName(self.pause.toolTip())

    def _cancel(self) -> None:
        if self.task:
            self.task.cancel()

    def _toggle_pause(self) -> None:
        if self.task:
            self.task.pause(not self.task.paused)
            self.show_task(self.task)


class StatusBar(QWidget):
    recogniser_requested = Signal()

    def __init__(self, state: State, library: LibraryActions) -> None:
        super().__init__()
        self._state, self._library = state, library
        self.lines = [TaskLine() for _ in range(MAX_SHOWN)]
        self.resume = button("Resume", library.resume, "play", look="quiet")
        self._cut_short = ElidedLabel()
        self._unfinished = holding(row(self._cut_short, self.resume))
        tip = "Choose the method and backbone"
        self.recogniser = button("", self.recogniser_requested.emit, "sliders", look="quiet", tip=tip)
        self.note = ElidedLabel("muted")
        self.saved = label(role="muted")
        self.saved.setFixedWidth(self.fontMetrics().horizontalAdvance("Not saved") + 4)
        self.setLayout(
            row(
                *self.lines,
                self._unfinished,
                STRETCH,
                self.note,
                self.recogniser,
                self.saved,
                margin=(8, 2, 8, 2),
            )
        )
        clock = QTimer(self, interval=200)
        clock.timeout.connect(self._show_tasks)
        clock.start()
        state.link.tasks_changed.connect(self._show_tasks)
        state.changed.connect(self._show_recogniser)
        self._show_tasks()

    def _show_tasks(self) -> None:
        state, since = self._state, time.monotonic() - SHOWN_AFTER_SECONDS
        tasks = [
            task
            for task in state.link.tasks.values()
            if task.title and not task.cancelled and task.began < since
        ]
        for index, line in enumerate(self.lines):
            line.show_task(tasks[index] if index < len(tasks) else None)
        unfinished = self._library.unfinished()
        self._unfinished.setVisible(bool(unfinished))
        if unfinished:
            self._cut_short.setText(f"The scan of {unfinished[0].path.name} is unfinished.")
        self.saved.setText(
            "Saving…" if not state.saved else "Not saved" if state.link.last_write_failed else "Saved"
        )

    def _show_recogniser(self) -> None:
        snapshot = self._state.snapshot
        method = snapshot.method
        if snapshot.answering != method and len(snapshot.ids):
            method += f" ({snapshot.answering} for now)"
        parts = [method, snapshot.runtime, *["frozen"] * snapshot.frozen]
        self.recogniser.setText(menu_text(" · ".join(parts)))
