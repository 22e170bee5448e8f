"""Opening and closing sessions. At most one is open."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QStandardPaths, Signal
from PySide6.QtWidgets import QWidget

from fsgui.engine.client import Engine
from fsgui.window.actions.exchange import ExchangeActions
from fsgui.window.actions.library import LibraryActions
from fsgui.window.background import in_background
from fsgui.window.dialogs import places
from fsgui.window.dialogs.job import JobDialog
from fsgui.window.dialogs.saving import SavingDialog
from fsgui.window.state.preferences import preferences, preferred_device, remember_session
from fsgui.window.state.state import State
from fsosr.jobs import AUTO
from fsosr.session.operations.settings import Settings

FirstStep = Callable[[LibraryActions], object]
"""What to bring into a session as soon as it is open."""


class SessionActions(QObject):
    opening = Signal(str)
    """With a sentence on what is being waited for."""
    opened = Signal(State)
    closed = Signal()
    problem = Signal(str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.state: State | None = None
        self.is_demo = False
        self._widget = parent
        self._ending: list[Engine] = []
        self._demo_folders: list[tempfile.TemporaryDirectory[str]] = []
        self._wish = object()
        self._saving: SavingDialog | None = None

    def choose_job(self) -> None:
        dialog = JobDialog(self._widget, "It sets the defaults, and you can change it at any time.")
        dialog.chosen.connect(lambda job: self.choose_new(job=job))
        dialog.open()

    def choose_new(self, scan: Path | None = None, job: str = AUTO) -> None:
        def begin(library: LibraryActions) -> None:
            assert self.state is not None
            self.state.send(Settings.set_job(job))
            library.drop_on_images([scan] if scan else [])

        proposal = documents_folder() / f"{scan.name if scan else 'Untitled'}{places.SUFFIX}"
        path = places.choose_new_session(self._widget, "Choose where to keep the new session", proposal)
        if path and path.exists():
            self.problem.emit(f"{path.name} exists already. Choose another name, or use File ▸ Open session.")
        elif path:
            self.open(path, create=True, then=begin)

    def choose_existing(self) -> None:
        if path := places.choose_file(self._widget, "Open a session", places.SESSIONS):
            self.open(path)

    def open(self, path: Path, create: bool = False, then: FirstStep | None = None) -> None:
        def start() -> None:
            self._begin(f"Opening {path.name}…")
            self._start(path.absolute(), create, then)

        self.close(start)

    def open_demo(self, name: str) -> None:
        self.close(partial(self._start_demo, name))

    def use_device(self, device: str) -> None:
        """An engine keeps its device for life, so an open session is opened again."""

        def reopen(path: Path) -> None:
            self._begin(f"Opening {path.name}…", self.is_demo)
            self._start(path, create=False, then=None)

        if device != preferred_device():
            preferences().setValue("device", device)
            if self.state:
                self.close(partial(reopen, self.state.path))

    def close(self, then: Callable[[], object] = bool) -> None:
        """Close the session once the user's changes are saved, and only then go on."""

        def leave() -> None:
            self._shut()
            then()

        self._stop_waiting()
        if self.state and self.state.awaited():
            self._saving = SavingDialog(self.state, self._widget, leave)
        else:
            leave()

    def finish(self) -> None:
        """Wait for the engines to end, once there is no window left to stall."""
        _join(self._ending)
        for folder in self._demo_folders:
            folder.cleanup()

    def _start_demo(self, name: str) -> None:
        def draw() -> tuple[Path, Path]:
            from fsgui.demo import SAMPLES

            return SAMPLES[name](folder)

        def fill(library: LibraryActions, support: Path, images: Path) -> None:
            library.add_support(support).succeeded.connect(lambda _: library.scan(images))

        def start(sample: tuple[Path, Path]) -> None:
            if wish is self._wish:
                self._start(folder / f"demo{places.SUFFIX}", True, lambda library: fill(library, *sample))

        wish = self._begin("Drawing the demo's images…", demo=True)
        self._demo_folders.append(
            tempfile.TemporaryDirectory(prefix="fsgui-demo-", ignore_cleanup_errors=True)
        )
        folder = Path(self._demo_folders[-1].name)
        in_background(self, draw, start, self._refuse)

    def _stop_waiting(self) -> None:
        if self._saving and self._saving.waiting:
            self._saving.reject()

    def _shut(self) -> None:
        self._stop_waiting()
        self._wish = object()
        self.closed.emit()
        if self.state:
            self.state.close()
            self._ending.append(self.state.link.engine)
            self.state.deleteLater()
            self.state = None

    def _begin(self, sentence: str, demo: bool = False) -> object:
        self.is_demo = demo
        self.opening.emit(sentence)
        return self._wish

    def _start(self, path: Path, create: bool, then: FirstStep | None) -> None:
        def announce() -> None:
            assert self.state is not None
            if not self.is_demo:
                remember_session(path)
            self.opened.emit(self.state)
            if then:
                then(LibraryActions(self.state, ExchangeActions(self.state, self._widget), self._widget))

        def start(_: object = None) -> None:
            if wish is self._wish:
                self.state = State(path, create, self)
                self.state.opened.connect(announce)
                self.state.link.refused.connect(self._refuse)

        wish, ending = self._wish, list(self._ending)
        if ending:
            # An engine that is still closing may hold this very session's lock.
            in_background(self, lambda: _join(ending), start, self._refuse)
        else:
            start()

    def _refuse(self, reason: str) -> None:
        self._shut()
        self.problem.emit(reason)


def _join(engines: list[Engine]) -> None:
    for engine in engines:
        engine.join()


def documents_folder() -> Path:
    return Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation))
