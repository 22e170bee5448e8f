"""Kill the window, the engine and the worker at random moments, and check that nothing is lost or left.

    python -m benchmarks.kills [--rounds 200]

A real window labels images without pause while it scans and fits. After each kill, every label that it
showed as saved must be in the file, the file must pass `integrity_check`, and no orphan may stay.
"""

import argparse
import itertools
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

import psutil

from fsosr.session.operations.library import Library
from fsosr.session.operations.review import Review

T = TypeVar("T")
PATIENCE_SECONDS = 300
LONGEST_DELAY_SECONDS = 1.0
REJECTED = "-"


@dataclass
class Tally:
    kills: Counter[str] = field(default_factory=Counter)
    actions: int = 0
    faults: list[str] = field(default_factory=list)


def work_until_killed(session: Path, photos: Path, diary: Path) -> None:
    """The window's process. Its diary says "asked IMAGE CLASS" before each action, and "saved" when shown."""
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from fsgui.window.shell.launch import open_window

    def act() -> None:
        if os.getppid() != parent:
            window.close()
        state = window.sessions.state
        if state is None or not state.is_open:
            return
        space = window.workspace
        if space.status.saved.text() == "Saved":
            print("saved", state.link.engine.pid, file=notes)
        elif random.random() < 0.8:
            return
        image = int(random.choice(state.snapshot.ids[:30]))
        name = random.choice([REJECTED, *(info.name for info in state.snapshot.classes)])
        print("asked", image, name, file=notes)
        state.selection.set([image])
        if name == REJECTED:
            space.labelling.reject()
        else:
            space.labelling.assign(name)
        state.selection.clear()
        if not state.calls_of(Library.scan) and random.random() < 0.1:
            shutil.copy(random.choice(originals), photos / f"{random.getrandbits(64)}.jpg")
            space.library.scan(photos)
        if not state.calls_of(Review.duplicates):
            state.send(Review.duplicates())

    parent = os.getppid()
    originals = sorted(photos.glob("*-*.jpg"))
    application = QApplication([])
    window = open_window(session)
    with diary.open("a", buffering=1) as notes:
        print("launched", file=notes)
        clock = QTimer(interval=30)
        clock.timeout.connect(act)
        clock.start()
        application.exec()


def torture(session: Path, photos: Path, rounds: int, seed: int) -> Tally:
    chance, tally = random.Random(seed), Tally()
    diary = session.with_name("diary.txt")
    diary.touch()
    # Backwards from the window, whose death is the last check for orphans.
    victims = list(itertools.islice(itertools.cycle(["window", "engine", "worker"]), rounds))[::-1]
    window = None
    try:
        for victim in victims:
            start = len(_read(diary))
            window = window or _launch(session, photos, diary)
            engine = _wait_for(partial(_acknowledging_engine, diary, start))
            time.sleep(chance.uniform(0, LONGEST_DELAY_SECONDS))
            _kill(victim, window, engine, chance)
            if victim == "window":
                window = None
            tally.kills[victim] += 1
            tally.faults += [f"after killing the {victim}: {fault}" for fault in _faults(session, diary)]
    finally:
        if window:
            window.kill()
            window.wait()
    tally.actions = sum(line[0] == "asked" for line in _read(diary))
    return tally


def _kill(
    victim: str, window: "subprocess.Popen[bytes]", engine: psutil.Process, chance: random.Random
) -> None:
    """Kill one process, and wait for those that depend on it to follow."""
    if victim == "window":
        family = psutil.Process(window.pid).children(recursive=True)
        window.kill()
        window.wait()
        _wait_for(lambda: not any(map(_is_alive, family)) and not _in_group_of(window.pid))
    elif victim == "engine":
        family = [engine, *engine.children()]
        engine.kill()
        _wait_for(lambda: not any(map(_is_alive, family)))
    else:
        _wait_for(lambda: _kill_a_worker(engine, chance))


def _launch(session: Path, photos: Path, diary: Path) -> "subprocess.Popen[bytes]":
    own = {"QT_QPA_PLATFORM": "offscreen"} | dict.fromkeys(
        ["XDG_CONFIG_HOME", "XDG_STATE_HOME"], str(diary.parent)
    )
    command = [sys.executable, "-m", "benchmarks.kills", "--window", str(session), str(photos), str(diary)]
    return subprocess.Popen(command, env=os.environ | own, cwd=Path(__file__).parents[1], process_group=0)


def _faults(session: Path, diary: Path) -> list[str]:
    from fsosr import Session
    from fsosr.results import Status
    from fsosr.session.snapshot import STATUSES

    promised = len(_read(diary))
    with closing(sqlite3.connect(session, timeout=PATIENCE_SECONDS)) as database:
        (verdict,) = database.execute("pragma integrity_check").fetchone()
    with Session.open(session, read_only=True) as reader:
        snapshot = reader.snapshot()
    allowed = _allowed_labels(_read(diary), promised)
    names = {info.id: info.name for info in snapshot.classes}
    stored = {
        image: names.get(label, REJECTED)
        for image, status, label in zip(snapshot.ids, snapshot.status, snapshot.label, strict=True)
        if STATUSES[status] in (Status.CONFIRMED, Status.REJECTED)
    }
    lost = [f"image {image} lost its label" for image in allowed if stored.get(image) not in allowed[image]]
    return lost + [verdict] * (verdict != "ok")


def _read(diary: Path) -> list[list[str]]:
    return [line.split() for line in diary.read_text().split("\n")[:-1]]


def _allowed_labels(lines: list[list[str]], promised: int) -> dict[int, set[str]]:
    """Each image's last label shown as saved within the first `promised` lines, and any asked for since."""
    allowed: dict[int, set[str]] = {}
    unanswered: dict[int, str] = {}
    for at, line in enumerate(lines):
        match line:
            case ["asked", image, name]:
                unanswered[int(image)] = name
                allowed.get(int(image), set()).add(name)
            case ["saved", _] if at < promised:
                allowed |= {image: {name} for image, name in unanswered.items()}
                unanswered = {}
            case ["launched"]:
                unanswered = {}
    return allowed


def _acknowledging_engine(diary: Path, start: int) -> psutil.Process | None:
    pids = [int(line[1]) for line in _read(diary)[start:] if line[0] == "saved"]
    with suppress(psutil.NoSuchProcess):
        if len(pids) > 1 and _is_alive(engine := psutil.Process(pids[-1])):
            return engine
    return None


def _kill_a_worker(engine: psutil.Process, chance: random.Random) -> bool:
    with suppress(psutil.NoSuchProcess, IndexError):
        chance.choice(list(filter(_is_alive, engine.children()))).kill()
        return True
    return False


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _in_group_of(leader: int) -> list[psutil.Process]:
    """With those that began just as their parent was killed. Windows has no such groups."""
    members = []
    for process in psutil.process_iter() if hasattr(os, "getpgid") else ():
        with suppress(OSError):
            if os.getpgid(process.pid) == leader and _is_alive(process):
                members.append(process)
    return members


def _wait_for(condition: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError("A process outlived its parent, or the window stopped saving.")
        time.sleep(0.05)
    return result


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--window", nargs=3, type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.window:
        work_until_killed(*options.window)
        return 0

    from fsgui.demo import draw_sample
    from fsosr import Session

    with tempfile.TemporaryDirectory() as folder:
        sample, path = draw_sample(Path(folder)), Path(folder, "kills.fsgui")
        with Session.open(path, create=True) as session:
            session.add_support(sample.support)
            session.scan(sample.images)
        tally = torture(path, sample.images, options.rounds, options.seed)
    print(f"kills: {dict(tally.kills)}; labels given: {tally.actions:,}; faults: {len(tally.faults)}")
    print(*tally.faults, sep="\n")
    return bool(tally.faults)


if __name__ == "__main__":
    sys.exit(main())
