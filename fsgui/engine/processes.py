"""Child processes that never outlive their parent, however it ends."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pkgutil import resolve_name

from fsgui.engine.log import start_logging

GRACE_SECONDS = 2.0
"""How long a process that should end may take to tidy up, such as removing half an export."""
SERVER = "fsgui.engine.server:serve"
_waiting: list[tuple[BaseProcess, Connection]] = []


def spawn(location: str) -> tuple[BaseProcess, Connection]:
    """Run `module:function` on one end of a pipe in a new process; return the process and the other end.

    The function is named, not passed, so that only the child imports it.
    """
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    name = location.partition(":")[0].rpartition(".")[2]
    process = context.Process(target=_run, args=(location, theirs), name=name)
    process.start()
    theirs.close()
    return process, ours


def end(process: BaseProcess, patience: float = GRACE_SECONDS) -> None:
    """Wait for a process that was asked to end, and kill it if it does not."""
    process.join(patience)
    process.kill()
    process.join()


def _run(location: str, connection: Connection) -> None:
    # Ctrl+C in a terminal reaches the whole group, but only the window decides when to stop.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_follow_parent, daemon=True).start()
    # The engine gives way to the window, and its workers to both.
    if hasattr(os, "nice"):
        os.nice(5)
    start_logging()
    resolve_name(location)(connection)


def _follow_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    time.sleep(GRACE_SECONDS)
    os._exit(1)


@contextmanager
def engine_on_standby() -> Iterator[None]:
    """Start an engine ahead of need, so that it loads its libraries while the window loads its own."""
    _waiting.append(spawn(SERVER))
    try:
        yield
    finally:
        while _waiting:
            end(_waiting.pop()[0], patience=0)


def idle_engine() -> tuple[BaseProcess, Connection]:
    """A process that waits to be told which session to open."""
    return _waiting.pop() if _waiting else spawn(SERVER)
