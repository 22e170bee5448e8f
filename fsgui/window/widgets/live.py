"""Panels that wait for the engine. They keep up with the session without doing work that nobody sees."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QProgressBar, QWidget

from fsgui.window.state.link import EngineTask
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, button, column, holding, label, named, row
from fsgui.window.widgets.theme import theme
from fsosr.results import Status
from fsosr.session.operations.operation import Call
from fsosr.session.snapshot import Snapshot

T = TypeVar("T")
_WIDTH = 380


def examples_version(snapshot: Snapshot) -> object:
    """Changes with the confirmed labels, with the model, and when lost features have been made again."""
    confirmed = snapshot.has(Status.CONFIRMED)
    examples = hash((snapshot.ids[confirmed].tobytes(), snapshot.label[confirmed].tobytes()))
    return examples, snapshot.answering, snapshot.backbone, snapshot.behind > 0


class LivePanel(QWidget):
    """Calls `refresh` on being shown and, while visible, when the session, selection or theme changes."""

    def __init__(self, state: State, follows_selection: bool = True) -> None:
        super().__init__()
        self.state = state
        for signal in (state.changed, theme().changed, *[state.selection.changed] * follows_selection):
            signal.connect(self.refresh_if_visible)

    def refresh(self) -> None:
        raise NotImplementedError

    def refresh_if_visible(self) -> None:
        if self.isVisible():
            self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()


class Question(QObject, Generic[T]):
    """A call that is made again whenever its answer may have changed, one at a time.

    A call under way is not cancelled for a newer one, or during a scan none would ever finish. When it ends,
    the panel is refreshed, and asks its newest question.
    """

    advanced = Signal()
    settled = Signal()

    def __init__(self, panel: LivePanel, answered: Callable[[T], object], title: str = "") -> None:
        super().__init__(panel)
        self.task: EngineTask | None = None
        self.error = ""
        self.cancelled = False
        """Whether the user stopped the last call."""
        self._state, self._answered, self._title = panel.state, answered, title
        self._asked: object = None
        self.settled.connect(panel.refresh_if_visible)

    def ask(self, call: Call[T], version: object = None) -> None:
        """Ask, unless these arguments were the last ones asked at this `version` of what they depend on."""
        asked = call.args, call.kwargs, version
        if self.task or self._asked == asked:
            return
        self._asked, self.error, self.cancelled = asked, "", False
        self.task = self._state.send(call, self._answered, self._title, self._fail)
        self.task.advanced.connect(self.advanced)
        self.task.ended.connect(self._end)

    def forget(self) -> None:
        """Stop the call under way, and let the next `ask` through."""
        self._asked, self.error, self.cancelled = None, "", False
        if self.task:
            self.task.cancel()

    def _fail(self, error: str) -> None:
        self.error = error

    def _end(self) -> None:
        self.cancelled = bool(self.task and self.task.cancelled and self._asked)
        self.task = None
        self.settled.emit()


class Placeholder(QWidget):
    """What stands in a plot's place while there is nothing to draw."""

    def __init__(self, retry: Callable[[], object]) -> None:
        super().__init__()
        self.heading = label(role="heading", wrap=True)
        self.text = label(role="muted", wrap=True)
        self.retry = button("Try again", retry, "refresh")
        self._bar = named(QProgressBar(textVisible=False), "Progress")
        for each in (self.heading, self.text):
            each.setAlignment(Qt.AlignmentFlag.AlignCenter)
        middle = holding(
            column(STRETCH, self.heading, self.text, 4, self._bar, row(STRETCH, self.retry, STRETCH), STRETCH)
        )
        middle.setFixedWidth(_WIDTH)
        self.setLayout(row(STRETCH, middle, STRETCH))

    def say(self, heading: str, text: str) -> None:
        self.heading.setText(heading)
        self.text.setText(text)
        self._bar.hide()
        self.retry.hide()

    def follow(self, question: Question[Any], plot: str) -> None:
        """Say how the work on a plot stands: under way, stopped or failed."""
        if question.task is None and (question.error or question.cancelled):
            self.say(f"The {plot} was not drawn", question.error or "You cancelled it.")
            self.retry.show()
            return
        progress = question.task.progress if question.task else None
        stage = f"{progress.stage}. " if progress else ""
        self.say(f"Drawing the {plot}…", f"{stage}You can go on labelling meanwhile.")
        self._bar.setRange(0, progress.total if progress else 0)
        self._bar.setValue(progress.done if progress else 0)
        self._bar.show()


class RunPanel(LivePanel):
    """A panel that runs one long job.

    A subclass lays out `start`, `cancel` and `progress`, and calls `follow` with each job that it starts.
    """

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
