"""The application's tests draw offscreen, and keep their settings and log away from the user's."""

import os

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

PATIENCE_MS = 120_000


@pytest.fixture(scope="session", autouse=True)
def own_settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture
def open_state(qtbot):
    """Opens a session file in a real engine process, and gives the window's state once it is there."""
    from fsgui.window.state import State

    states = []

    def open_(path, create=False):
        states.append(state := State(path, create))
        qtbot.waitUntil(lambda: state.is_open, timeout=PATIENCE_MS)
        return state

    yield open_
    for state in states:
        state.close()
        state.link.engine.join()
