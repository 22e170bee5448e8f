"""Spreading files over this computer's cores or a Dask cluster's, and taking the results in order."""

import os
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from fsosr.errors import UserError

T = TypeVar("T")
FileT = TypeVar("FileT")

_BATCH_SECONDS = 0.1
_CONNECT_SECONDS = 10
# A core gains nothing from batches, whereas a GPU needs them and a cluster pays for each task.
_SMALL_CHUNK = 4
_LARGE_CHUNK = 32
_FILES_AHEAD_PER_THREAD = 64


class Placement(NamedTuple):
    """Where the work runs: on the cluster at this address, or else on a thread for each core."""

    cluster: str | None
    on_gpu: bool


class _Pool(NamedTuple):
    """`chunk` is the most files in one task."""

    executor: Executor
    threads: int
    chunk: int


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order(
    work: Callable[[Sequence[FileT]], T], files: Sequence[FileT], placement: Placement
) -> Generator[list[T], None, None]:
    """Call `work` on runs of files, and yield ten times a second the results that are next in order.

    Only a bounded number of runs is started ahead of the consumer, who can thus pause the work. Each call
    has a pool of its own, so a short job never queues behind a long one.
    """
    with _pool(placement) as pool:
        pending: deque[tuple[Future[T], int]] = deque()
        started = done = done_before = 0
        while pending or started < len(files):
            results: list[T] = []
            deadline = time.monotonic() + _BATCH_SECONDS
            # Cached files take so little time that the cost of a run itself begins to count.
            chunk = _LARGE_CHUNK if done - done_before > pool.threads * _LARGE_CHUNK else pool.chunk
            done_before = done
            while True:
                while started < len(files) and started - done < pool.threads * _FILES_AHEAD_PER_THREAD:
                    # Shorter runs towards the end let all the threads finish together.
                    size = max(1, min(chunk, (len(files) - started) // (2 * pool.threads)))
                    pending.append(
                        (pool.executor.submit(work, files[started : started + size]), started + size)
                    )
                    started += size
                time_left = deadline - time.monotonic()
                if not pending or time_left <= 0 or not wait([pending[0][0]], time_left).done:
                    break
                future, done = pending.popleft()
                results.append(future.result())
            yield results


@contextmanager
def _pool(placement: Placement) -> Iterator[_Pool]:
    if placement.cluster:
        with _cluster_executor(placement.cluster) as (remote, threads):
            yield _Pool(remote, threads, _LARGE_CHUNK)
        return
    # Decoders and runtimes release the GIL, and threads need no main guard in the user's script.
    threads = core_count()
    executor = ThreadPoolExecutor(threads, thread_name_prefix="fsosr-reader")
    try:
        yield _Pool(executor, threads, _LARGE_CHUNK if placement.on_gpu else _SMALL_CHUNK)
    finally:
        executor.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _cluster_executor(address: str) -> Iterator[tuple[Executor, int]]:
    """The executor, and how many threads it has. The scheduler reruns the tasks of a worker that dies."""
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise UserError("A cluster needs Dask; install it with `pip install distributed`.") from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {address}; check the address.") from error
    with client:
        threads = sum(client.nthreads().values())
        if not threads:
            raise UserError(f"The cluster at {address} has no workers; start some with `dask worker`.")
        try:
            yield client.get_executor(pure=False), threads
        except KilledWorker as error:
            raise UserError(f"The workers at {address} keep dying; give them more memory.") from error
        except CancelledError as error:
            raise UserError(f"The scheduler at {address} was lost; scan again to continue.") from error
