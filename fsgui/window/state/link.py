"""The window's line to the engine: it matches answers to calls, and restarts an engine that dies."""

import itertools
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from fsgui.engine.client import Engine
from fsgui.engine.messages import (
    Advanced,
    Began,
    Cancel,
    Changed,
    Ended,
    Event,
    Pause,
    Refused,
    Request,
    Run,
    Stopped,
)
from fsgui.window.state.preferences import preferred_device
from fsgui.window.wording import counted, duration
from fsosr.progress import Progress
from fsosr.session.operations.operation import Call

RATE_WINDOW_SECONDS = 20
MAX_RESTARTS_A_MINUTE = 3


class EngineTask(QObject):
    """One call. One with a title is shown in the status bar, with its progress and Cancel."""

    advanced = Signal(object)
    """With the new `Progress`."""
    succeeded = Signal(object)
    """With the result."""
    failed = Signal(str)
    ended = Signal()
    """Last, whether it succeeded, failed or was cancelled."""

    def __init__(self, id: int, call: Call[Any] | None, title: str, send: Callable[[Request], None]) -> None:
        """`call` is None for work that the engine began by itself."""
        super().__init__()
        self.id, self.call = id, call
        self.writes = call is not None and call.operation.writes
        self.title = title
        self.progress = Progress(title)
        self.began = time.monotonic()
        self.pausable = False
        self.paused = False
        self.cancelled = False
        self.running = True
        self.reports_failure = True
        self.repeated = False
        self.awaited = self.writes
        """Whether closing the session waits for this call."""
        self.steady: bool | None = None
        """Whether its pace is even enough to estimate the time left. None means: while it can be paused."""
        self._send = send
        self._history: deque[tuple[float, int]] = deque()

    def cancel(self) -> None:
        if self.running and not self.cancelled:
            self.cancelled = True
            self._send(Cancel(self.id))

    def pause(self, paused: bool) -> None:
        self.paused = paused
        self._history.clear()
        self._send(Pause(self.id, paused))

    def advance(self, progress: Progress, pausable: bool) -> None:
        if progress.stage != self.progress.stage or progress.done < self.progress.done:
            self._history.clear()
        now = time.monotonic()
        self._history.append((now, progress.done))
        while len(self._history) > 2 and now - self._history[0][0] > RATE_WINDOW_SECONDS:
            self._history.popleft()
        self.progress, self.pausable = progress, pausable
        self.advanced.emit(progress)

    def summary(self) -> str:
        """The stage, how far it has come, and the time left if that can be told."""
        progress = self.progress
        parts = [self.title if self.title.startswith(progress.stage) else progress.stage]
        if progress.total:
            parts.append(f"{progress.done:,} / {progress.total:,}")
        elif progress.done:
            parts.append(f"{progress.done:,}")
        # A fit cannot be paused, and gets no estimate because its stages differ in length.
        steady = self.pausable if self.steady is None else self.steady
        if self.paused:
            parts.append("paused")
        elif steady and progress.total and (rate := self._rate()):
            if self.pausable and rate >= 1:
                parts.append(f"{rate:,.0f} per s")
            parts.append(f"{duration((progress.total - progress.done) / rate)} left")
        return " · ".join(parts)

    def _rate(self) -> float:
        """The recent progress per second, or 0 during the first second."""
        if not self._history:
            return 0
        (start, first), (now, last) = self._history[0], self._history[-1]
        return (last - first) / (now - start) if now - start >= 1 else 0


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
