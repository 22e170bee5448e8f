"""A `user` of the whole window, or a `state` on which to `show` one tab or panel alone."""

import gc
import shutil

import numpy as np
import pytest
from PySide6.QtCore import QEventLoop, QObject, QTimer

from fsgui.window.background import collect_garbage_on_this_thread
from fsgui.window.state.preferences import preferences
from fsgui.window.state.state import State
from fsosr.session.operations.history import History
from fsosr.session.snapshot import CODE
from tests.app.window.user import User
from tests.conftest import Job

PATIENCE_MS = 120_000


@pytest.fixture(scope="module", autouse=True)
def garbage_collection(qapp):
    """Panels that are tested without a window need its collector too. Other tests get Python's back."""
    collect_garbage_on_this_thread(owner := QObject())
    yield
    del owner
    gc.collect()
    gc.enable()


@pytest.fixture(scope="module")
def shared_job(job_template, tmp_path_factory):
    job = Job.under(shutil.copytree(job_template, tmp_path_factory.mktemp("shared") / "job"))
    job.start().close()
    return job


@pytest.fixture(scope="module")
def shared_state(qapp, shared_job):
    """One engine for each module, because its worker then loads torch or t-SNE only once."""
    state = State(shared_job.file)
    opening = QEventLoop()
    state.opened.connect(opening.quit)
    QTimer.singleShot(PATIENCE_MS, opening, opening.quit)
    opening.exec()
    yield state
    state.close()
    state.link.engine.join()


@pytest.fixture
def wait(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)


@pytest.fixture
def state(shared_state, wait):
    """The shared state. What a test does to the session is undone after it."""
    state = shared_state
    wait(lambda: not (state.link.tasks or state.snapshot.behind or state.snapshot.outdated))
    last_step = state.snapshot.undo
    yield state
    state.selection.clear()
    wait(lambda: state.saved)
    while state.snapshot.undo != last_step:
        state.send(History.undo())
        wait(lambda: state.saved)


@pytest.fixture
def show(qtbot, state):
    kept_alive = []

    def show_(make, width=800, height=600):
        qtbot.addWidget(widget := make(state))
        kept_alive.append(widget)
        widget.resize(width, height)
        with qtbot.waitExposed(widget):
            widget.show()
        return widget

    yield show_
    for widget in kept_alive:
        widget.hide()


@pytest.fixture
def photos(state):
    """The ids of the scanned images of a kind, or of those among them that have a status."""

    def of(kind, status=None):
        chosen = np.array([name.endswith(f"-{kind}.jpg") for name in state.files.relative])
        scanned = [folder.id for folder in state.snapshot.folders if folder.scanned]
        chosen &= np.isin(state.files.folder, scanned)
        return state.files.ids[chosen if status is None else chosen & (state.snapshot.status == CODE[status])]

    return of


@pytest.fixture
def newcomer(qtbot, monkeypatch):
    """A user who has yet to launch the application."""
    preferences().clear()
    user = User(qtbot, monkeypatch)
    yield user
    if user.window:
        user.quit()
    # A yes to the vision-language model would make a later test download it.
    preferences().clear()


@pytest.fixture
def user(newcomer, job):
    """A user with the job's examples added and its photos scanned."""
    job.start().close()
    return newcomer.launch(job.file)
