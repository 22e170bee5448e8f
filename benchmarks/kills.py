"""Kill the window, the engine and the worker at random moments, and check that nothing is lost or left.

    python -m benchmarks.kills [--rounds 200]

A real window labels images without pause while it scans and fits. After each kill, every label that it
showed as saved must be in the file, the file must pass `integrity_check`, and no orphan may stay.
Every 50th kill waits for a random stage of a retraining, or for the adoption of its result.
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

from fsosr.progress import Progress
from fsosr.session.operations.library import Library
from fsosr.session.operations.retraining import Retraining
from fsosr.session.operations.review import Review
from fsosr.session.reports import Retrained, TunedBackbone

T = TypeVar("T")
PATIENCE_SECONDS = 900
LONGEST_DELAY_SECONDS = 1.0
REJECTED = "-"
KILLS_PER_RETRAINING = 50
ADOPTING = 101
"""The stage of a retraining that follows its 100 per cent."""


@dataclass
class Tally:
    kills: Counter[str] = field(default_factory=Counter)
    retraining_stages: list[int] = field(default_factory=list)
    actions: int = 0
    faults: list[str] = field(default_factory=list)


def work_until_killed(session: Path, photos: Path, diary: Path) -> None:
    """The window's process. Its diary says "asked IMAGE CLASS" before each action, and "saved" when shown.

    While the file of `_retraining_order` exists it retrains, and says "retraining STAGE".
    """
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from fsgui.window.shell.launch import open_window

    def act() -> None:
        if os.getppid() != parent:
            window.close()
        state = window.sessions.state
        if state is None or not state.is_open:
            return
        if window.workspace.status.saved.text() == "Saved":
            print("saved", state.link.engine.pid, file=notes)
        elif random.random() < 0.8:
            return
        if not _retraining_order(diary).exists():
            label()
            scan_and_compare()
            return
        # The engine serves the newest call first, so a retraining would wait for ever behind all those.
        if random.random() < 0.02:
            label()
        if not state.calls_of(Retraining.retrain, Retraining.adopt):
            state.send(Retraining.retrain(), done=adopt).advanced.connect(report)

    def label() -> None:
        state, labelling = window.sessions.state, window.workspace.labelling
        image = int(random.choice(state.snapshot.ids[:30]))
        name = random.choice([REJECTED, *(info.name for info in state.snapshot.classes)])
        print("asked", image, name, file=notes)
        state.open_image("To label", [image], image)
        if name == REJECTED:
            labelling.reject()
        else:
            labelling.assign(name)
        state.selection.clear()

    def scan_and_compare() -> None:
        state = window.sessions.state
        if not state.calls_of(Library.scan) and random.random() < 0.1:
            shutil.copy(random.choice(originals), photos / f"{random.getrandbits(64)}.jpg")
            window.workspace.library.scan(photos)
        if not state.calls_of(Review.duplicates):
            state.send(Review.duplicates())

    def report(progress: Progress) -> None:
        if progress.total == 100:
            print("retraining", progress.done, file=notes)

    def adopt(retrained: Retrained | TunedBackbone) -> None:
        print("retraining", ADOPTING, file=notes)
        window.sessions.state.send(Retraining.adopt(retrained))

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
        for number, victim in enumerate(victims, 1):
            start = len(_read(diary))
            window = window or _launch(session, photos, diary)
            engine = _wait_for(partial(_acknowledging_engine, diary, start))
            if number % KILLS_PER_RETRAINING == 0:
                tally.retraining_stages.append(min(chance.randrange(130), ADOPTING))
                _retraining_order(diary).touch()
                _wait_for(partial(_has_retrained, diary, start, tally.retraining_stages[-1]))
            time.sleep(chance.uniform(0, LONGEST_DELAY_SECONDS))
            _kill(victim, window, engine, chance)
            _retraining_order(diary).unlink(missing_ok=True)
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


def _retraining_order(diary: Path) -> Path:
    return diary.with_name("retrain")


def _has_retrained(diary: Path, start: int, stage: int) -> bool:
    return any(line[0] == "retraining" and int(line[1]) >= stage for line in _read(diary)[start:])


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
    print(f"stages of a retraining at a kill, in per cent: {sorted(tally.retraining_stages)}")
    print(*tally.faults, sep="\n")
    return bool(tally.faults)


if __name__ == "__main__":
    sys.exit(main())
