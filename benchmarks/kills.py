"""Kill the window, the engine and the worker at random moments, and check that nothing is lost or left.

    python -m benchmarks.kills [--rounds 200]

A real window works without pause (see `busy_window`). After each kill, every change that it showed as
saved must be in the file, the file must pass `integrity_check`, and no orphan may stay.
Every 50th kill waits for a random stage of a retraining, or for the adoption of its result.
"""

import argparse
import itertools
import os
import random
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

from benchmarks.busy_window import ADOPTING, facts_in, retraining_order

T = TypeVar("T")
PATIENCE_SECONDS = 900
LONGEST_DELAY_SECONDS = 1.0
KILLS_PER_RETRAINING = 50


@dataclass
class Tally:
    kills: Counter[str] = field(default_factory=Counter)
    retraining_stages: list[int] = field(default_factory=list)
    actions: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)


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
                retraining_order(diary).touch()
                _wait_for(partial(_has_retrained, diary, start, tally.retraining_stages[-1]))
            time.sleep(chance.uniform(0, LONGEST_DELAY_SECONDS))
            _kill(victim, window, engine, chance)
            retraining_order(diary).unlink(missing_ok=True)
            if victim == "window":
                window = None
            tally.kills[victim] += 1
            tally.faults += [f"after killing the {victim}: {fault}" for fault in _faults(session, diary)]
    finally:
        if window:
            window.kill()
            window.wait()
    tally.actions = Counter(line[1].partition("-")[0] for line in _read(diary) if line[0] == "asked")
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
    command = [sys.executable, "-m", "benchmarks.busy_window", str(session), str(photos), str(diary)]
    return subprocess.Popen(command, env=os.environ | own, cwd=Path(__file__).parents[1], process_group=0)


def _faults(session: Path, diary: Path) -> list[str]:
    promised = len(_read(diary))
    with closing(sqlite3.connect(session, timeout=PATIENCE_SECONDS)) as database:
        (verdict,) = database.execute("pragma integrity_check").fetchone()
    stored = facts_in(session)
    allowed = _allowed_values(_read(diary), promised)
    lost = [f"{fact} is {stored.get(fact)}" for fact in allowed if stored.get(fact) not in allowed[fact]]
    return lost + [verdict] * (verdict != "ok")


def _read(diary: Path) -> list[list[str]]:
    return [line.split() for line in diary.read_text().split("\n")[:-1]]


def _allowed_values(lines: list[list[str]], promised: int) -> dict[str, set[str]]:
    """Each fact's last value shown as saved within the first `promised` lines, and any asked for since."""
    allowed: dict[str, set[str]] = {}
    unanswered: dict[str, str] = {}
    for at, line in enumerate(lines):
        match line:
            case ["asked", fact, value]:
                unanswered[fact] = value
                allowed.get(fact, set()).add(value)
            case ["saved", _] if at < promised:
                allowed |= {fact: {value} for fact, value in unanswered.items()}
                unanswered = {}
            case ["launched"]:
                unanswered = {}
    return allowed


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
    options = parser.parse_args()

    from fsgui.demo import draw_sample
    from fsosr import Session

    with tempfile.TemporaryDirectory() as folder:
        sample, path = draw_sample(Path(folder)), Path(folder, "kills.fsgui")
        with Session.open(path, create=True) as session:
            session.add_support(sample.support)
            session.settings.set_job("images")
            session.scan(sample.images)
            session.objects.find()
        tally = torture(path, sample.images, options.rounds, options.seed)
    print(f"kills: {dict(tally.kills)}; changes: {dict(tally.actions)}; faults: {len(tally.faults)}")
    print(f"stages of a retraining at a kill, in per cent: {sorted(tally.retraining_stages)}")
    print(*tally.faults, sep="\n")
    return bool(tally.faults)


if __name__ == "__main__":
    sys.exit(main())
