"""How long calls report their progress, and how they are stopped."""

from collections.abc import Callable, Generator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from threading import Event
from typing import TypeVar

from fsosr.errors import Cancelled

T = TypeVar("T")


@dataclass(frozen=True)
class Progress:
    """How far one stage of a long call has come. `total` is 0 while it is not known."""

    stage: str
    done: int = 0
    total: int = 0
    metrics: Mapping[str, float] = field(default_factory=dict)


OnProgress = Callable[[Progress], None]
"""Called often during a long call. It cancels the call by raising `Cancelled`."""

Steps = Generator[Progress, None, T]
"""Work that runs a little on each `next`, so that its caller can pause it or do other things between."""

Job = Callable[[OnProgress], T]
"""Picklable work on a snapshot. It writes nothing to the session, so any process may run it or be killed."""


def silent(progress: Progress) -> None:
    """The progress callback of a caller who does not care."""


def finish(steps: Steps[T], on_progress: OnProgress = silent) -> T:
    """Run the steps to their end and return their result."""
    try:
        while True:
            on_progress(next(steps))
    except StopIteration as end:
        result: T = end.value
        return result
    finally:
        steps.close()


def in_steps(stage: str, job: Job[T]) -> Steps[T]:
    """Run a blocking call on a thread, and give the caller a turn every few hundredths of a second."""
    latest, abandoned = Progress(stage), Event()

    def note(progress: Progress) -> None:
        nonlocal latest
        if abandoned.is_set():
            raise Cancelled
        latest = progress

    pool = ThreadPoolExecutor(1)
    try:
        future = pool.submit(job, note)
        while not wait([future], timeout=0.03).done:
            yield latest
        return future.result()
    finally:
        abandoned.set()
        pool.shutdown(wait=False)
