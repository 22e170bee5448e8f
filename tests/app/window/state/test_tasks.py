from types import SimpleNamespace

import pytest

from fsgui.window.state.link import EngineTask
from fsosr.progress import Progress


@pytest.mark.parametrize(("reads_files", "ending"), [(True, " · 10 per s · 8 s left"), (False, "")])
def test_the_time_left_is_given_for_files_but_not_for_a_fit(qapp, monkeypatch, reads_files, ending):
    task = EngineTask(1, None, "Working", lambda request: None)
    for second in range(3):
        monkeypatch.setattr("fsgui.window.state.link.time", SimpleNamespace(monotonic=lambda now=second: now))
        task.advance(Progress("Stage", 10 * second, 100), pausable=reads_files)
    assert task.summary() == f"Stage · 20 / 100{ending}"
