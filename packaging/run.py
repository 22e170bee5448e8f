"""Runs fsgui from a clone, with nothing installed but Python. All that it sets up goes in `.venv`.

python3 packaging/run.py demo    the demo; any other arguments go to fsgui too
python3 packaging/run.py test    the tests; further arguments go to pytest
"""

import hashlib
import importlib.util
import os
import subprocess
import sys
import venv
from pathlib import Path

import debian_packages
import qt_libraries
import torch_build

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
SCRIPTS = VENV / ("Scripts" if sys.platform == "win32" else "bin")
PYTHON = SCRIPTS / ("python.exe" if sys.platform == "win32" else "python")
OLDEST_PYTHON = (3, 11)


def main() -> None:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("fsgui needs Python {}.{} or newer; run this again with one.".format(*OLDEST_PYTHON))
    arguments = sys.argv[1:]
    testing = arguments[:1] == ["test"]
    try:
        install(with_tools=testing)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"The installation stopped ({error}); check the network and the free space, and try again.")
    environment = {**os.environ, **qt_libraries.provide(VENV / "system")}
    if testing:
        os.chdir(ROOT)
        hand_over([str(PYTHON), "-m", "pytest", *arguments[1:]], environment)
    else:
        hand_over([str(SCRIPTS / "fsgui"), *arguments], environment)


def install(with_tools: bool) -> None:
    """Install the project, unless that was done from this place with this `pyproject.toml`."""
    recipe = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp, wanted = VENV / "installed.txt", f"{recipe} dev" if with_tools else recipe
    if PYTHON.exists() and stamp.exists() and stamp.read_text().startswith(wanted):
        return
    if refusal := torch_build.refusal():
        sys.exit(refusal)
    print(f"Installing fsgui in {VENV}. The first time takes some minutes.", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(VENV, symlinks=sys.platform != "win32")
    if not any(SCRIPTS.glob("pip*")):
        install_pip()
    if index := torch_build.better_index():
        install_torch(index)
    run_python("-m", "pip", "install", "--editable", f"{ROOT}[dev]" if with_tools else str(ROOT))
    stamp.write_text(wanted)


def install_pip() -> None:
    if importlib.util.find_spec("ensurepip"):
        run_python("-m", "ensurepip", "--default-pip")
    else:
        # Debian and Ubuntu keep pip out of their Python.
        debian_packages.unpack(["python3-pip-whl"], VENV / "system")
        wheel = max(VENV.glob("system/usr/share/python-wheels/pip-*.whl"))
        run_python(str(wheel / "pip"), "install", str(wheel))


def install_torch(index: str) -> None:
    """If this fails, the project's own installation takes torch from the default index."""
    # Imported here so that an older Python, which lacks it, gets as far as being told so.
    import tomllib

    needs = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    torch = [need for need in needs if need.startswith("torch")]
    try:
        run_python("-m", "pip", "install", "--retries", "0", "--index-url", index, *torch)
    except subprocess.CalledProcessError:
        print(f"Torch could not be had from {index}, so it comes from the default index.", file=sys.stderr)


def run_python(*arguments: str) -> None:
    # Standard output is kept for fsgui's own, which may be a CSV.
    subprocess.run([PYTHON, *arguments], stdout=sys.stderr, check=True)


def hand_over(command: list[str], environment: dict[str, str]) -> None:
    """Become the command where the system can, so that signals reach it."""
    if sys.platform == "win32":
        sys.exit(subprocess.call(command, env=environment))
    os.execve(command[0], command, environment)


if __name__ == "__main__":
    main()
