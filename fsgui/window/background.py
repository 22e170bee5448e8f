"""Small work that would make the window wait: the disk, a decoder, an import."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import shiboken6
from PySide6.QtCore import QObject, Qt, Signal

from fsgui.engine.log import explain

T = TypeVar("T")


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
