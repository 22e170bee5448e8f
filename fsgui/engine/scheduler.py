"""The work that the engine starts by itself: refreshing, making lost features again, and fitting."""

import itertools
import time
from collections.abc import Callable

from fsgui.engine.messages import Began, Ended, Run
from fsosr.session.operations.operation import Call
from fsosr.session.operations.upkeep import Upkeep
from fsosr.session.snapshot import Snapshot

MIN_REST_SECONDS = 2.0
FIT_SHARE = 0.2
"""While images are being read, fitting runs for at most this share of the time."""


class Scheduler:
    def __init__(
        self,
        announce: Callable[[Began], None],
        begin: Callable[[Run], None],
        cancel: Callable[[int], None],
    ) -> None:
        self._announce = announce
        self._begin = begin
        self._cancel = cancel
        self._ids = itertools.count(-1, -1)
        self._settings: tuple[object, ...] = ()
        self._refreshing = 0
        self._catching_up = 0
        self._fitting = 0
        self._fit_started = 0.0
        self._next_fit = 0.0
        self._fit_checked = -1
        self._refresh_failed_at: object = None
        self._caught_up_at: object = None
        self._fit_failed_at: object = None

    def tend(self, snapshot: Snapshot, reading: bool, working: bool) -> None:
        """Start what this state calls for. Work that failed or was cancelled waits until things change.

        `reading` says that the engine is taking steps, as in a scan, and `working` that a worker has a job.
        """
        settings = (snapshot.method, snapshot.backbone, snapshot.frozen, snapshot.look.choice)
        if settings != self._settings:
            for id in (self._catching_up, self._fitting):
                self._cancel(id)
            self._settings, self._catching_up, self._fitting = settings, 0, 0
            self._caught_up_at = self._fit_failed_at = None
        if (
            snapshot.behind
            and not self._catching_up
            and not reading
            and self._caught_up_at != _backlog(snapshot)
        ):
            self._catching_up = self._start("Catching up", Upkeep.catch_up())
        elif self._fit_is_due(snapshot, reading, working):
            self._fit_checked, self._fit_started = snapshot.revision, time.monotonic()
            self._fitting = self._start("Learning", Upkeep.fit())

    def refresh(self, snapshot: Snapshot) -> None:
        """Go on with a refresh that takes too long to wait for."""
        if not self._refreshing and snapshot.revision != self._refresh_failed_at:
            self._refreshing = self._start("Updating the suggestions", Upkeep.refresh())

    def ended(self, outcome: Ended, snapshot: Snapshot) -> None:
        if outcome.id == self._refreshing:
            self._refreshing, self._refresh_failed_at = 0, snapshot.revision if outcome.error else None
        elif outcome.id == self._catching_up:
            self._catching_up, self._caught_up_at = 0, _backlog(snapshot)
        elif outcome.id == self._fitting:
            self._fitting = 0
            took = time.monotonic() - self._fit_started
            self._next_fit = self._fit_started + max(MIN_REST_SECONDS, took / FIT_SHARE)
            if outcome.error or outcome.cancelled:
                self._fit_failed_at = _material(snapshot)

    def _fit_is_due(self, snapshot: Snapshot, reading: bool, working: bool) -> bool:
        # A refit would take a core and memory from the user's own jobs, so it waits unless the method is new.
        if working and snapshot.answering == snapshot.method:
            return False
        if (
            self._fitting
            or snapshot.outdated
            or snapshot.revision == self._fit_checked
            or self._fit_failed_at == _material(snapshot)
        ):
            return False
        return not reading or time.monotonic() >= self._next_fit

    def _start(self, title: str, call: Call[None]) -> int:
        id = next(self._ids)
        self._announce(Began(id, title))
        self._begin(Run(id, call))
        return id


def _backlog(snapshot: Snapshot) -> object:
    return snapshot.files_revision, snapshot.behind


def _material(snapshot: Snapshot) -> object:
    return snapshot.files_revision, len(snapshot.classes)
