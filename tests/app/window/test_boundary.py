"""What holds between the window's process and the engine's."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]
LOAD_THE_WINDOW = """
import importlib, pkgutil, sys
import fsgui.window.shell.launch

assert not {"pyqtgraph", "scipy"} & sys.modules.keys(), "the window waits for these to open"
for module in pkgutil.walk_packages(fsgui.window.__path__, "fsgui.window."):
    importlib.import_module(module.name)
print(*sys.modules)
"""
CALLS = """
from fsgui.window.state.state import State
from fsosr.session.operations.classes import Classes
from fsosr.session.operations.history import History

def take_bool(result: bool) -> None: ...
def take_text(result: str) -> None: ...

def panel(state: State) -> None:
    state.send(Classes.rename("fir", "pine"))
    state.send(Classes.rename("fir", 3))  # wrong
    state.send(Classes.rename("fir"))  # wrong
    state.send(Classes.remane("fir", "pine"))  # wrong
    state.send(History.undo(), done=take_bool)
    state.send(History.undo(), done=take_text)  # wrong
"""


def test_no_part_of_the_window_loads_a_model_or_a_database():
    loaded = set(subprocess.check_output([sys.executable, "-c", LOAD_THE_WINDOW], text=True).split())
    assert "fsgui.window.tabs.map.tab" in loaded
    assert not loaded & {"torch", "onnxruntime", "sklearn", "sqlalchemy"}


def test_mypy_rejects_a_wrong_argument_and_a_wrong_callback(tmp_path):
    (panel := tmp_path / "panel.py").write_text(CALLS)
    operations = [f"core/fsosr/session/operations/{name}.py" for name in ("operation", "classes", "history")]
    # Only the files that type these calls are read, which takes seconds where the project takes minutes.
    files = [panel, "fsgui/window/state/state.py", "core/fsosr/progress.py", *operations]
    options = ["--follow-imports=skip", "--no-site-packages", f"--cache-dir={tmp_path}"]
    run = subprocess.run(
        [sys.executable, "-m", "mypy", *options, *files], cwd=ROOT, capture_output=True, text=True
    )
    rejected = {int(line) for line in re.findall(r"panel\.py:(\d+): error", run.stdout)}
    assert rejected == {number for number, line in enumerate(CALLS.splitlines(), 1) if line.endswith("wrong")}
