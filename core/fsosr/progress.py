"""How long calls report their progress, and how they are stopped."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, field
from threading import Event
from typing import Any, TypeVar

from fsosr.errors import Cancelled

T = TypeVar("T")


@dataclass(frozen=True)
class Progress:
    """How far one stage of a long call has come. `total` is 0 while it is not known.

    `idle` says that there is nothing to do for now, so whoever runs the steps should rest a little.
    """

    stage: str
    done: int = 0
    total: int = 0
    metrics: Mapping[str, float] = field(default_factory=dict)
    idle: bool = False


OnProgress = Callable[[Progress], None]
"""Called often during a long call. It cancels the call by raising `Cancelled`."""

Steps = Generator[Progress, Any, T]
"""Work that runs a little on each `next`, so that its caller can pause it or do other things between."""

Job = Callable[[OnProgress], T]
"""Picklable work on a snapshot. It writes nothing to the session, so any process may run it or be killed."""


@dataclass(frozen=True, kw_only=True)
class Handover(Progress):
    """Yielded by steps that need a job run. They go on when they are sent its result."""

    job: Job[Any]


def hand_over(job: Job[T]) -> Steps[T]:
    """Have the job run wherever suits the caller: at once in a script, in another process for the window."""
    result: T = yield Handover("", job=job)
    return result


def silent(progress: Progress) -> None:
    """The progress callback of a caller who does not care."""


def repeating(progress: Progress, on_progress: OnProgress) -> OnProgress:
    """A callback for an inner call: it can be cancelled at each of its steps, but shows as one step."""
    return lambda _: on_progress(progress)


def tracked(
    stage: str, items: Iterable[T], on_progress: OnProgress, total: int, every: int = 1
) -> Iterator[T]:
    """The items, with progress reported, and so a chance to cancel, along the way and at the end."""
    for done, item in enumerate(items):
        if done % every == 0:
            on_progress(Progress(stage, done, total))
        yield item
    on_progress(Progress(stage, total, total))


def finish(steps: Steps[T], on_progress: OnProgress = silent) -> T:
    """Run the steps to their end and return their result."""
    try:
        answer = None
        while True:
            step, answer = steps.send(answer), None
            if isinstance(step, Handover):
                answer = step.job(on_progress)
            else:
                on_progress(step)
    except StopIteration as end:
        result: T = end.value
        return result
    finally:
        steps.close()


def until_changed(value: Callable[[], object], steps: Steps[None]) -> Steps[None]:
    """Run the steps, but abandon them as soon as `value()` differs from what it was at the start."""
    first = value()
    with closing(steps):
        for step in steps:
            yield step
            if value() != first:
                return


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
