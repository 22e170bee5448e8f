"""Taking turns with other processes that want to make the same file."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from fsosr.progress import OnProgress, Progress

REPORT_SECONDS = 0.1


@contextmanager
def in_turn(path: Path, waiting: Progress, on_progress: OnProgress) -> Iterator[None]:
    """Wait until no other process is making the file. The wait is reported, and so it can be cancelled."""
    lock = FileLock(path.with_suffix(".lock"))
    while not lock.is_locked:
        on_progress(waiting)
        with suppress(Timeout):
            lock.acquire(timeout=REPORT_SECONDS)
    try:
        yield
    finally:
        lock.release()
