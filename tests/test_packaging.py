"""What the first command installs, with pip and the computer made up."""

import subprocess
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture
def set_up(monkeypatch, tmp_path):
    """Runs the installation as on some computer, and returns the arguments of each call of pip."""
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "packaging")
    run, calls = import_module("run"), []
    (tmp_path / "pip").touch()
    for name, value in {"VENV": tmp_path, "SCRIPTS": tmp_path, "PYTHON": tmp_path / "pip"}.items():
        monkeypatch.setattr(run, name, value)

    def install(system, machine="x86_64", nvidia=False, macos="15.1", reachable=True):
        def pip(*arguments):
            calls.append(" ".join(arguments))
            if "--index-url" in arguments and not reachable:
                raise subprocess.CalledProcessError(1, "pip")

        monkeypatch.setattr(run, "run_python", pip)
        monkeypatch.setattr("platform.system", lambda: system)
        monkeypatch.setattr("platform.machine", lambda: machine)
        monkeypatch.setattr("platform.mac_ver", lambda: (macos, (), machine))
        monkeypatch.setattr("shutil.which", lambda name: name if nvidia else None)
        monkeypatch.setattr("subprocess.run", lambda *_, **__: SimpleNamespace(stdout=f"{nvidia}\n"))
        run.install(with_tools=False)
        return calls

    return install


@pytest.mark.parametrize(
    ("system", "nvidia", "build"),
    [
        ("Linux", False, "whl/cpu"),
        ("Linux", "6.1", "whl/cpu"),
        ("Windows", "8.6", "whl/cu"),
        ("Linux", "7.5", None),
        ("Windows", False, None),
    ],
)
def test_torch_comes_from_its_own_index_only_where_that_is_better(set_up, system, nvidia, build):
    *first, project = set_up(system, nvidia=nvidia)
    assert [build in call and "torch>=" in call for call in first] == ([True] if build else [])
    assert "--index-url" not in project


def test_the_default_index_serves_when_torch_s_own_is_out_of_reach(set_up):
    assert "--editable" in set_up("Linux", reachable=False)[-1]


@pytest.mark.parametrize(
    ("machine", "macos", "cause"), [("x86_64", "15.1", "Intel"), ("arm64", "13.6", "14")]
)
def test_a_mac_without_a_torch_build_is_refused_before_any_download(set_up, machine, macos, cause):
    with pytest.raises(SystemExit, match=cause):
        set_up("Darwin", machine, macos=macos)
