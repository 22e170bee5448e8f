"""Calls to the engine that have not ended yet."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Signal

from fsgui.engine.messages import Cancel, Pause, Request
from fsgui.window.wording import duration
from fsosr.progress import Progress
from fsosr.session.operations.operation import Call

RATE_WINDOW_SECONDS = 20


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
        """Whether the user is asked before the session is closed on it."""
        self.steady: bool | None = None
        """Whether its pace tells the time left. If None, it does while pausable, as in reading files."""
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
        # A fit has stages of unlike lengths, and does not know how many.
        steady = self.pausable if self.steady is None else self.steady
        if self.paused:
            parts.append("paused")
        elif steady and progress.total and (rate := self._rate()):
            if self.pausable and rate >= 1:
                parts.append(f"{rate:,.0f} per s")
            parts.append(f"{duration((progress.total - progress.done) / rate)} left")
        return " · ".join(parts)

    def _rate(self) -> float:
        """Units a second of late, or 0 until a second has shown it."""
        if not self._history:
            return 0
        (start, first), (now, last) = self._history[0], self._history[-1]
        return (last - first) / (now - start) if now - start >= 1 else 0
