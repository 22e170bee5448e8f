"""The work that the engine starts by itself: making lost features again, and fitting the method."""

import itertools
import time
from collections.abc import Callable

from fsosr.session.session import Session

from fsgui.engine.messages import Began, Call, Ended
from fsosr.session.snapshot import Snapshot

MIN_REST_SECONDS = 2.0
FIT_SHARE = 0.2
"""While images are being read, fitting runs for at most this share of the time."""


class Upkeep:
    def __init__(
        self,
        session: Session,
        announce: Callable[[Began], None],
        begin: Callable[[Call], None],
        cancel: Callable[[int], None],
    ) -> None:
        self._session = session
        self._announce = announce
        self._begin = begin
        self._cancel = cancel
        self._ids = itertools.count(-1, -1)
        self._settings: tuple[object, ...] = ()
        self._catching_up = 0
        self._fitting = 0
        self._fit_started = 0.0
        self._next_fit = 0.0
        self._fit_checked = -1
        self._given_up: dict[str, int] = {}

    def tend(self, snapshot: Snapshot, reading: bool) -> None:
        """Start what this state calls for. Work that failed or was cancelled waits for new files."""
        settings = (snapshot.method, snapshot.backbone, snapshot.frozen)
        if settings != self._settings:
            self._settings = settings
            self._given_up.clear()
            for id in (self._catching_up, self._fitting):
                self._cancel(id)
            self._catching_up = self._fitting = 0
        self._files_revision = snapshot.files_revision
        if snapshot.behind and not self._catching_up and not reading and self._may_try("catch up"):
            self._catching_up = self._start("Reading images again", "library.catch_up")
        elif self._fit_is_due(snapshot, reading):
            self._fit_checked, self._fit_started = snapshot.revision, time.monotonic()
            self._fitting = self._start("Learning", "recognition.pending_fit", "recognition.adopt")

    def ended(self, outcome: Ended) -> None:
        if outcome.id == self._catching_up:
            self._catching_up = 0
            # Even after success: images that are still behind are on a drive that is not there.
            self._given_up["catch up"] = self._files_revision
        elif outcome.id == self._fitting:
            self._fitting = 0
            took = time.monotonic() - self._fit_started
            self._next_fit = self._fit_started + max(MIN_REST_SECONDS, took / FIT_SHARE)
            if outcome.error or outcome.cancelled:
                self._given_up["fit"] = self._files_revision

    def _may_try(self, work: str) -> bool:
        return self._given_up.get(work) != self._files_revision

    def _fit_is_due(self, snapshot: Snapshot, reading: bool) -> bool:
        if self._fitting or snapshot.revision == self._fit_checked or not self._may_try("fit"):
            return False
        return not reading or time.monotonic() >= self._next_fit

    def _start(self, title: str, name: str, then: str = "") -> int:
        id = next(self._ids)
        self._announce(Began(id, title))
        self._begin(Call(id, name, then=then))
        return id
