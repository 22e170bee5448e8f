"""An engine process started ahead of need, so that it loads its libraries while the window loads its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from fsgui.engine.processes import end, spawn

SERVER = "fsgui.engine.server:serve"
_waiting: list[tuple[BaseProcess, Connection]] = []


@contextmanager
def engine_on_standby() -> Iterator[None]:
    _waiting.append(spawn(SERVER))
    try:
        yield
    finally:
        while _waiting:
            end(_waiting.pop()[0], patience=0)


def idle_engine() -> tuple[BaseProcess, Connection]:
    """A process that waits to be told which session to open."""
    return _waiting.pop() if _waiting else spawn(SERVER)
