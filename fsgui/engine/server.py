"""The engine's loop: short calls first, then the new state, then one step of the newest long call."""

import contextlib
import gc
import logging
import os
import threading
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass
from multiprocessing.connection import Connection
from operator import attrgetter
from queue import Empty, SimpleQueue
from typing import Any

from fsgui.engine.log import explain
from fsgui.engine.messages import Advanced, Call, Cancel, Changed, Ended, Open, Pause, Quit, Refused, Request
from fsgui.engine.upkeep import Upkeep
from fsgui.engine.worker import REPORT_SECONDS, Workers
from fsosr.progress import Steps
from fsosr.session.intake.watching import WATCHING
from fsosr.session.session import Session
from fsosr.session.snapshot import Snapshot

IDLE_SECONDS = 0.25
PUBLISH_SECONDS = 0.25
PUBLISH_SHARE = 0.15
"""A scan spends at most this share of its time on showing its results."""


@dataclass
class _Running:
    call: Call
    steps: Steps[Any] | None = None
    then: str = ""
    paused: bool = False
    rests_until: float = 0
    reported: float = 0
    stage: str = ""


def serve(connection: Connection) -> None:
    """The engine's whole life."""
    # A large session is many long-lived rows, which collecting at the usual rate walks over and over.
    gc.set_threshold(100_000)
    try:
        order: Open = connection.recv()
    except (EOFError, OSError):
        return
    try:
        session = Session.open(order.path, create=order.create)
    except Exception as error:
        with contextlib.suppress(OSError):
            connection.send(Refused(explain(error)))
        return
    try:
        Server(session, connection).run()
    except Exception:
        logging.exception("The engine failed")
    finally:
        session.close()
    os._exit(0)


class Server:
    def __init__(self, session: Session, connection: Connection) -> None:
        self._session = session
        self._connection = connection
        self._inbox: SimpleQueue[Request | Advanced | Ended] = SimpleQueue()
        self._workers = Workers(self._inbox.put)
        self._upkeep = Upkeep(session, self._send, self._begin, self._cancel)
        self._running: dict[int, _Running] = {}
        self._outcomes: list[Ended] = []
        self._shown: Snapshot | None = None
        self._stepped = False
        self._awaited = False
        self._next_publish = 0.0
        self._quit = False

    def run(self) -> None:
        threading.Thread(target=self._listen, daemon=True).start()
        try:
            self._publish()
            while True:
                self._handle_inbox()
                if self._quit:
                    break
                if self._should_publish():
                    self._publish()
                if self._inbox.empty():
                    assert self._shown is not None
                    self._upkeep.tend(self._shown, self._next_stepper() is not None, self._workers.busy)
                    self._workers.tidy()
                self._step()
        finally:
            for id in list(self._running):
                self._cancel(id)
            self._workers.close()

    def _listen(self) -> None:
        try:
            with contextlib.suppress(EOFError, OSError):
                while True:
                    self._inbox.put(self._connection.recv())
        finally:
            self._inbox.put(Quit())

    def _send(self, event: object) -> None:
        # If the window is gone, the calls that it sent before are still carried out.
        with contextlib.suppress(OSError):
            self._connection.send(event)

    def _handle_inbox(self) -> None:
        messages = []
        with contextlib.suppress(Empty):
            messages.append(self._inbox.get(not (self._next_stepper() or self._outcomes), IDLE_SECONDS))
            while True:
                messages.append(self._inbox.get_nowait())
        withdrawn = {message.id for message in messages if isinstance(message, Cancel)}
        for message in messages:
            match message:
                case Call(id) if id in withdrawn:
                    self._outcomes.append(Ended(id, cancelled=True))
                case Call():
                    self._begin(message)
                case Pause(id, paused) if id in self._running:
                    self._running[id].paused = paused
                case Cancel(id):
                    self._cancel(id)
                case Advanced(id) if id in self._running:
                    self._send(message)
                case Ended(id) if id in self._running:
                    self._job_ended(message)
                case Quit():
                    self._quit = True

    def _begin(self, call: Call) -> None:
        running = self._running[call.id] = _Running(call, then=call.then)
        self._follow(running, lambda: attrgetter(call.name)(self._session)(*call.args))

    def _follow(self, running: _Running, produce: Callable[[], Any]) -> None:
        """Take a call on from its latest result: to steps, to a job, to its `then`, or to its end."""
        id = running.call.id
        try:
            result = produce()
        except Exception as error:
            self._end(Ended(id, error=explain(error)))
            return
        running.steps = result if isinstance(result, Generator) else None
        if running.steps:
            return
        if callable(result):
            self._workers.run(id, result)
        elif running.then and result is not None:
            then, running.then = running.then, ""
            self._follow(running, lambda: attrgetter(then)(self._session)(result))
        else:
            self._end(Ended(id, result))

    def _job_ended(self, outcome: Ended) -> None:
        self._workers.release(outcome.id)
        if outcome.error:
            self._end(outcome)
        else:
            self._follow(self._running[outcome.id], lambda: outcome.result)

    def _cancel(self, id: int) -> None:
        if running := self._running.get(id):
            self._workers.cancel(id)
            if running.steps:
                running.steps.close()
            self._end(Ended(id, cancelled=True))

    def _end(self, outcome: Ended) -> None:
        self._awaited |= self._running.pop(outcome.id).call.writes
        self._outcomes.append(outcome)

    def _next_stepper(self) -> _Running | None:
        now = time.monotonic()
        newest_first = reversed(self._running.values())
        return next((r for r in newest_first if r.steps and not r.paused and r.rests_until <= now), None)

    def _step(self) -> None:
        running = self._next_stepper()
        if running is None or running.steps is None:
            return
        self._stepped = True
        try:
            progress = next(running.steps)
        except StopIteration as end:
            result = end.value
            self._follow(running, lambda: result)
        except Exception as error:
            self._end(Ended(running.call.id, error=explain(error)))
        else:
            now = time.monotonic()
            if progress.stage == WATCHING:
                running.rests_until = now + IDLE_SECONDS
            if progress.stage != running.stage or now - running.reported > REPORT_SECONDS:
                running.stage, running.reported = progress.stage, now
                self._send(Advanced(running.call.id, progress, pausable=True))

    def _should_publish(self) -> bool:
        # Panels ask again after each change, so answering them at once would leave a scan no time.
        is_due = self._awaited or self._next_stepper() is None or time.monotonic() >= self._next_publish
        return is_due and (self._stepped or bool(self._outcomes))

    def _publish(self) -> None:
        started = time.monotonic()
        snapshot, shown = self._session.snapshot(), self._shown
        if shown is None or snapshot.files_revision != shown.files_revision:
            self._send(Changed(snapshot, self._session.files()))
        elif snapshot.revision != shown.revision:
            self._send(Changed(snapshot, None))
        self._shown, self._stepped, self._awaited = snapshot, False, False
        self._next_publish = started + max(PUBLISH_SECONDS, (time.monotonic() - started) / PUBLISH_SHARE)
        outcomes, self._outcomes = self._outcomes, []
        for outcome in outcomes:
            self._upkeep.ended(outcome, snapshot)
            self._send(outcome)
