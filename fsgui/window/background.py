"""Threads for small work that would make the window wait, such as reading or decoding a file.

Such work may use `QImage`. It must not touch a widget or a pixmap, or import a module that uses Qt.
"""

import gc
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import shiboken6
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from fsgui.engine.log import explain

T = TypeVar("T")
_COLLECT_MS = 200


class _Runner(QObject):
    finished = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.threads = ThreadPoolExecutor(4, "background")
        self.waiting: dict[Future[Any], Callable[[], None]] = {}
        self.finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def _deliver(self, future: Future[Any]) -> None:
        self.waiting.pop(future)()


_runner = cache(_Runner)


def in_background(
    owner: QObject, work: Callable[[], T], done: Callable[[T], object], failed: Callable[[str], object]
) -> Future[T]:
    """Run `work` on a thread, then `done` or `failed` on the window's, unless `owner` is gone by then."""

    def deliver() -> None:
        if future.cancelled() or not shiboken6.isValid(owner):
            return
        if error := future.exception():
            failed(explain(error))
        else:
            done(future.result())

    runner = _runner()
    future = runner.threads.submit(work)
    runner.waiting[future] = deliver
    future.add_done_callback(runner.finished.emit)
    return future


def collect_garbage_on_this_thread(owner: QObject) -> None:
    """Replace Python's automatic garbage collection by a timer that lives as long as `owner`.

    Python collects on whichever thread happens to allocate. It would destroy the pixmaps and plot items of a
    closed session there, which Qt allows only on the window's thread.
    """

    def collect() -> None:
        counts, thresholds = gc.get_count(), gc.get_threshold()
        if due := [generation for generation, count in enumerate(counts) if count > thresholds[generation]]:
            gc.collect(max(due))

    gc.disable()
    timer = QTimer(owner, interval=_COLLECT_MS)
    timer.timeout.connect(collect)
    timer.start()
