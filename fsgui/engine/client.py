"""The window's end of the line to an engine. Nothing here makes its caller wait, except `join`."""

import contextlib
import io
import pickle
import threading
from collections.abc import Callable
from pathlib import Path
from queue import SimpleQueue

from fsgui.engine.messages import Event, Open, Quit, Request, Stopped
from fsgui.engine.processes import end, idle_engine

QUIT_SECONDS = 10
"""How long an engine may take to close its session before it is killed."""


class Engine:
    """One engine process on one session. `on_event` is called from another thread, last with `Stopped`."""

    def __init__(self, path: Path, create: bool, device: str, on_event: Callable[[Event], None]) -> None:
        self._process, self._connection = idle_engine()
        self._outbox: SimpleQueue[Open | Request] = SimpleQueue()
        self._outbox.put(Open(path, create, device))
        self._on_event: Callable[[Event], None] | None = on_event
        self._delivering = threading.Lock()
        self._sender = threading.Thread(target=self._send_all, name="engine sender", daemon=True)
        self._receiver = threading.Thread(target=self._receive_all, name="engine receiver", daemon=True)
        self._sender.start()
        self._receiver.start()

    @property
    def pid(self) -> int | None:
        return self._process.pid

    def send(self, request: Request) -> None:
        self._outbox.put(request)

    def quit(self) -> None:
        """End the engine. No event comes after this, and a call that has not ended yet may be lost."""
        self.send(Quit())
        with self._delivering:
            self._on_event = None

    def join(self) -> None:
        """Wait until an engine that was told to quit has gone."""
        self._receiver.join()

    def _send_all(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                request = self._outbox.get()
                self._connection.send(request)
                if isinstance(request, Quit):
                    break
        end(self._process, QUIT_SECONDS)

    def _receive_all(self) -> None:
        try:
            with contextlib.suppress(EOFError, OSError):
                while True:
                    self._deliver(pickle.load(_Interruptible(self._connection.recv_bytes())))
        finally:
            self.send(Quit())
            self._sender.join()
            self._connection.close()
            self._deliver(Stopped())

    def _deliver(self, event: Event) -> None:
        with self._delivering:
            if self._on_event:
                self._on_event(event)


class _Interruptible:
    """A stream with methods in Python. Each call lets the window's thread run during a long unpickling."""

    def __init__(self, data: bytes) -> None:
        self._stream = io.BytesIO(data)

    def read(self, size: int) -> bytes:
        return self._stream.read(size)

    def readline(self) -> bytes:
        return self._stream.readline()
