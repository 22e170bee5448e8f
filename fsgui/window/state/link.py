"""The window's line to the engine: it matches answers to calls, and restarts an engine that dies."""

import itertools
import time
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from fsgui.engine.client import Engine
from fsgui.engine.messages import (
    Advanced,
    Began,
    Changed,
    Ended,
    Event,
    Refused,
    Request,
    Run,
    Stopped,
)
from fsgui.window.state.preferences import preferred_device
from fsgui.window.state.tasks import EngineTask
from fsgui.window.wording import counted
from fsosr.session.operations.operation import Call

MAX_RESTARTS_A_MINUTE = 3


class Link(QObject):
    changed = Signal(object)
    """With a `Changed`."""
    tasks_changed = Signal()
    problem = Signal(str)
    awaited_failed = Signal()
    refused = Signal(str)
    """The session is not open, and will not be."""
    _received = Signal(object)

    def __init__(self, path: Path, create: bool, parent: QObject) -> None:
        super().__init__(parent)
        self.tasks: dict[int, EngineTask] = {}
        self.last_write_failed = False
        self._path = path
        self._ids = itertools.count(1)
        self._closed = False
        self._create = create
        self._restarts: list[float] = []
        self._received.connect(self._handle, Qt.ConnectionType.QueuedConnection)
        self.engine = Engine(path, create, preferred_device(), self._received.emit)

    def start(self, call: Call[Any], title: str) -> EngineTask:
        task = EngineTask(next(self._ids), call, title, self._send)
        self.tasks[task.id] = task
        self._send(Run(task.id, call))
        self.tasks_changed.emit()
        return task

    def close(self) -> None:
        """End the engine, without waiting for the calls under way."""
        self._closed = True
        self.engine.quit()

    def _send(self, request: Request) -> None:
        self.engine.send(request)

    def _handle(self, event: Event) -> None:
        if self._closed:
            return
        match event:
            case Changed():
                self._create = False
                self.changed.emit(event)
            case Began(id, title):
                self.tasks[id] = EngineTask(id, None, title, self._send)
                self.tasks_changed.emit()
            case Advanced(id, progress, pausable) if id in self.tasks:
                self.tasks[id].advance(progress, pausable)
            case Ended() if event.id in self.tasks:
                self._end(event)
            case Refused(reason):
                self._closed = True
                self.refused.emit(reason)
            case Stopped():
                self._restart()

    def _end(self, outcome: Ended) -> None:
        task = self.tasks.pop(outcome.id)
        task.running = False
        if task.writes:
            self.last_write_failed = bool(outcome.error)
        if outcome.error and not task.cancelled:
            task.failed.emit(outcome.error)
            if task.awaited:
                self.awaited_failed.emit()
            if task.reports_failure:
                self.problem.emit(outcome.error)
        elif not outcome.cancelled and not task.cancelled:
            task.succeeded.emit(outcome.result)
        task.ended.emit()
        self.tasks_changed.emit()

    def _restart(self) -> None:
        now = time.monotonic()
        self._restarts = [*(then for then in self._restarts if now - then < 60), now]
        if len(self._restarts) > MAX_RESTARTS_A_MINUTE:
            unsaved = sum(task.writes for task in self.tasks.values())
            fate = (
                f"Your last {counted(unsaved, 'change')} may be lost" if unsaved else "Your labels are saved"
            )
            self._handle(Refused(f"The engine keeps stopping. {fate}; see Help ▸ Open log."))
            return
        self.problem.emit("The engine stopped unexpectedly and was restarted. Your labels are safe.")
        self.engine = Engine(self._path, self._create, preferred_device(), self._received.emit)
        for id, task in list(self.tasks.items()):
            if task.call is None or task.cancelled:
                self._end(Ended(id, cancelled=True))
            # Only once, because the call itself may be what stops the engine.
            elif task.call.operation.repeatable and not task.repeated:
                task.repeated = True
                self._send(Run(id, task.call))
                task.pause(task.paused)
            else:
                what = f"“{task.title}”" if task.title else "your last action"
                self._end(Ended(id, error=f"The engine stopped during {what}; check it and try again."))
