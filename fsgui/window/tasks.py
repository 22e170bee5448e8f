"""Calls to the engine that have not ended yet."""

import time
from collections import deque
from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from fsgui.engine.messages import Call, Cancel, Pause, Request
from fsosr.progress import Progress

RATE_WINDOW_SECONDS = 20


class Task(QObject):
    """One call. One with a title is shown in the status bar, with progress, time left and Cancel."""

    advanced = Signal(object)
    """With the new `Progress`."""
    succeeded = Signal(object)
    """With the result."""
    failed = Signal(str)
    ended = Signal()
    """Last, whether it succeeded, failed or was cancelled."""

    def __init__(self, call: Call, title: str, send: Callable[[Request], None]) -> None:
        super().__init__()
        self.call = call
        self.title = title
        self.progress = Progress(title)
        self.began = time.monotonic()
        self.pausable = False
        self.paused = False
        self.cancelled = False
        self.running = True
        self.reports_failure = True
        self.repeated = False
        self._send = send
        self._history: deque[tuple[float, int]] = deque()

    def cancel(self) -> None:
        if self.running and not self.cancelled:
            self.cancelled = True
            self._send(Cancel(self.call.id))

    def pause(self, paused: bool) -> None:
        self.paused = paused
        self._history.clear()
        self._send(Pause(self.call.id, paused))

    def advance(self, progress: Progress, pausable: bool) -> None:
        if progress.stage != self.progress.stage or progress.done < self.progress.done:
            self._history.clear()
        now = time.monotonic()
        self._history.append((now, progress.done))
        while len(self._history) > 2 and now - self._history[0][0] > RATE_WINDOW_SECONDS:
            self._history.popleft()
        self.progress, self.pausable = progress, pausable
        self.advanced.emit(progress)

    @property
    def rate(self) -> float:
        """Units a second of late, or 0 until a second has shown it."""
        if not self._history:
            return 0
        (start, first), (now, last) = self._history[0], self._history[-1]
        return (last - first) / (now - start) if now - start >= 1 else 0

    @property
    def seconds_left(self) -> float | None:
        if not self.rate or not self.progress.total:
            return None
        return (self.progress.total - self.progress.done) / self.rate
