"""How a plot keeps up with the session without doing work that nobody sees."""

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from fsgui.window.state.state import State
from fsgui.window.state.tasks import EngineTask
from fsgui.window.widgets.theme import theme
from fsosr.results import Status
from fsosr.session.operations.operation import Call
from fsosr.session.snapshot import Snapshot

T = TypeVar("T")


def examples_version(snapshot: Snapshot) -> object:
    """Changes with the confirmed labels, with the model, and when lost features have been made again."""
    confirmed = snapshot.has(Status.CONFIRMED)
    examples = hash((snapshot.ids[confirmed].tobytes(), snapshot.label[confirmed].tobytes()))
    return examples, snapshot.answering, snapshot.backbone, snapshot.behind > 0


class LivePanel(QWidget):
    """Calls `refresh` on being shown and, while visible, when the session, selection or theme changes."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self.state = state
        for signal in (state.changed, state.selection.changed, theme().changed):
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

    A call under way is left to finish: were it cancelled, a scan's stream of changes would starve it. Its
    panel refreshes on `settled`, and so asks the newest question then.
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
