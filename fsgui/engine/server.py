"""The engine's loop: short calls first, then the new state, then one step of the newest long call."""

import contextlib
import gc
import logging
import os
import threading
import time
from dataclasses import dataclass
from multiprocessing.connection import Connection
from queue import Empty, SimpleQueue
from typing import Any

from fsgui.engine.log import explain
from fsgui.engine.messages import Advanced, Cancel, Changed, Ended, Open, Pause, Quit, Refused, Request, Run
from fsgui.engine.scheduler import Scheduler
from fsgui.engine.worker import REPORT_SECONDS, Workers
from fsosr.progress import Handover, Steps
from fsosr.session.operations.library import Library
from fsosr.session.operations.support import Support
from fsosr.session.project import Project
from fsosr.session.snapshot import Snapshot

IDLE_SECONDS = 0.25
REFRESH_SECONDS, FIRST_REFRESH_SECONDS = 0.3, 5.0
PUBLISH_SECONDS = 0.25
PUBLISH_SHARE = 0.15
"""A scan spends at most this share of its time on showing its results."""
_ADDING_EXAMPLES, _SCANNING = (Support.add, Support.add_folder), (Library.scan, Library.watch)


@dataclass
class _Running:
    request: Run
    steps: Steps[Any]
    has_job: bool = False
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
        project = Project(order.path, order.create, device=order.device)
    except Exception as error:
        with contextlib.suppress(OSError):
            connection.send(Refused(explain(error)))
        return
    try:
        Server(project, connection).run()
    except Exception:
        logging.exception("The engine failed")
    finally:
        project.close()
    os._exit(0)


class Server:
    def __init__(self, project: Project, connection: Connection) -> None:
        self._project = project
        self._connection = connection
        self._inbox: SimpleQueue[Request | Advanced | Ended] = SimpleQueue()
        self._workers = Workers(self._inbox.put)
        self._scheduler = Scheduler(self._send, self._begin, self._cancel)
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
                    self._scheduler.tend(self._shown, self._next_stepper() is not None, self._workers.busy)
                    self._workers.tidy()
                if running := self._next_stepper():
                    self._step(running)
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
                case Run(id) if id in withdrawn:
                    self._outcomes.append(Ended(id, cancelled=True))
                case Run():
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

    def _begin(self, request: Run) -> None:
        self._running[request.id] = running = _Running(request, request.call.steps(self._project))
        self._step(running)

    def _step(self, running: _Running, answer: object = None) -> None:
        """Take a call one step on: to its next progress, to a job for a worker, or to its end."""
        id, running.has_job = running.request.id, False
        try:
            progress = running.steps.send(answer)
        except StopIteration as end:
            self._end(Ended(id, end.value))
            return
        except Exception as error:
            self._end(Ended(id, error=explain(error)))
            return
        self._stepped, now = True, time.monotonic()
        if isinstance(progress, Handover):
            running.has_job = True
            self._workers.run(id, progress.job)
            return
        if progress.idle:
            running.rests_until = now + IDLE_SECONDS
        if progress.stage != running.stage or now - running.reported > REPORT_SECONDS:
            running.stage, running.reported = progress.stage, now
            self._send(Advanced(id, progress, pausable=True))

    def _job_ended(self, outcome: Ended) -> None:
        self._workers.release(outcome.id)
        if outcome.error:
            self._end(outcome)
        else:
            self._step(self._running[outcome.id], outcome.result)

    def _cancel(self, id: int) -> None:
        if id in self._running:
            self._workers.cancel(id)
            self._end(Ended(id, cancelled=True))

    def _end(self, outcome: Ended) -> None:
        running = self._running.pop(outcome.id)
        running.steps.close()
        self._awaited |= running.request.call.operation.writes
        self._outcomes.append(outcome)

    def _next_stepper(self) -> _Running | None:
        now = time.monotonic()
        ready = [r for r in self._running.values() if not (r.has_job or r.paused) and r.rests_until <= now]
        # Examples are read in the order given. Scans wait for them, so that they start with all the classes.
        if first := next((r for r in ready if r.request.call.operation in _ADDING_EXAMPLES), None):
            queued = _ADDING_EXAMPLES + _SCANNING
            ready = [r for r in ready if r is first or r.request.call.operation not in queued]
        return ready[-1] if ready else None

    def _should_publish(self) -> bool:
        # Each snapshot brings new questions from the panels. Answering at once would leave a scan no time.
        is_due = self._awaited or self._next_stepper() is None or time.monotonic() >= self._next_publish
        return is_due and (self._stepped or bool(self._outcomes))

    def _publish(self) -> None:
        started = time.monotonic()
        self._refresh(until=started + (REFRESH_SECONDS if self._shown else FIRST_REFRESH_SECONDS))
        snapshot, shown = self._project.presenter.snapshot(), self._shown
        if shown is None or snapshot.files_revision != shown.files_revision:
            self._send(Changed(snapshot, self._project.presenter.files()))
        elif snapshot.revision != shown.revision:
            self._send(Changed(snapshot, None))
        self._shown, self._stepped, self._awaited = snapshot, False, False
        self._next_publish = started + max(PUBLISH_SECONDS, (time.monotonic() - started) / PUBLISH_SHARE)
        outcomes, self._outcomes = self._outcomes, []
        for outcome in outcomes:
            self._scheduler.ended(outcome, snapshot)
        if snapshot.outdated:
            self._scheduler.refresh(snapshot)
        for outcome in outcomes:
            self._send(outcome)

    def _refresh(self, until: float) -> None:
        """Wait a little for the suggestions, so that a label and what follows from it show together."""
        # After a failure the snapshot stays outdated, so the scheduler tries again and reports the error.
        with contextlib.suppress(Exception):
            for _ in self._project.recognition.refresh():
                if time.monotonic() > until or not self._inbox.empty():
                    return
