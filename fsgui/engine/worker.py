"""Processes that run jobs, so that the engine stays free and a job can be killed at no cost."""

import contextlib
import logging
import os
import sys
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

from fsgui.engine.log import explain
from fsgui.engine.messages import Advanced, Ended
from fsgui.engine.processes import GRACE_SECONDS, end, spawn
from fsosr.errors import Cancelled
from fsosr.progress import Job, Progress

REPORT_SECONDS = 0.1
KEEP_IDLE_SECONDS = 60
"""An idle worker is kept this long. The next job then starts sooner, but the worker uses memory."""
DIED = "The background work stopped unexpectedly, perhaps for lack of memory. Nothing is lost; try again."


class Workers:
    """One process per running job. `report` is called from other threads with `Advanced` and `Ended`."""

    def __init__(self, report: Callable[[Advanced | Ended], None]) -> None:
        self._report = report
        self._busy: dict[int, _Worker] = {}
        self._spare: _Worker | None = None
        self._spare_since = 0.0

    @property
    def busy(self) -> bool:
        return bool(self._busy)

    def run(self, id: int, job: Job[Any]) -> None:
        worker = self._spare if self._spare and self._spare.process.is_alive() else _Worker()
        self._busy[id], self._spare = worker, None
        threading.Thread(target=worker.run, args=(id, job, self._report), daemon=True).start()

    def release(self, id: int) -> None:
        """Take back the worker of a job that has ended."""
        self._drop_spare()
        self._spare, self._spare_since = self._busy.pop(id), time.monotonic()

    def cancel(self, id: int) -> None:
        if id in self._busy:
            self._busy.pop(id).stop()

    def tidy(self) -> None:
        if time.monotonic() - self._spare_since > KEEP_IDLE_SECONDS:
            self._drop_spare()

    def close(self) -> None:
        for id in list(self._busy):
            self.cancel(id)
        self._drop_spare()

    def _drop_spare(self) -> None:
        if self._spare:
            self._spare.stop()
            self._spare = None


class _Worker:
    def __init__(self) -> None:
        self.process, self._connection = spawn("fsgui.engine.worker:work")
        self._sending = threading.Lock()

    def run(self, id: int, job: Job[Any], report: Callable[[Advanced | Ended], None]) -> None:
        try:
            with self._sending:
                self._connection.send((id, job))
            del job
            while isinstance(event := self._connection.recv(), Advanced):
                report(event)
        except (EOFError, OSError):
            event = Ended(id, error=DIED)
        except Exception as error:
            event = Ended(id, error=explain(error))
        report(event)

    def stop(self) -> None:
        threading.Thread(target=self._ask_to_stop, daemon=True).start()
        threading.Thread(target=end, args=(self.process, GRACE_SECONDS)).start()

    def _ask_to_stop(self) -> None:
        with self._sending, contextlib.suppress(OSError):
            self._connection.send(None)


def work(connection: Connection) -> None:
    """A worker's whole life: run each job that arrives, until None does."""
    # No job compiles anything, yet torch's optimisers would load this compiler, which takes 100 MB.
    sys.modules["triton"] = None  # type: ignore[assignment]
    with contextlib.suppress(EOFError, OSError, Cancelled):
        while order := connection.recv():
            connection.send(_outcome(connection, *order))
            del order
    logging.shutdown()
    # Unloading torch takes a second, and nothing here is worth keeping.
    os._exit(0)


def _outcome(connection: Connection, id: int, job: Job[Any]) -> Ended:
    reported, stage = 0.0, ""

    def on_progress(progress: Progress) -> None:
        nonlocal reported, stage
        if connection.poll():
            raise Cancelled
        if progress.metrics or progress.stage != stage or time.monotonic() - reported > REPORT_SECONDS:
            reported, stage = time.monotonic(), progress.stage
            connection.send(Advanced(id, progress, pausable=False))

    try:
        return Ended(id, job(on_progress))
    except Cancelled:
        raise
    except Exception as error:
        return Ended(id, error=explain(error))
