"""What the speed benchmarks share: timing a call or a command, rehearsing in the window, and tables."""

import multiprocessing
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import psutil

Figures = dict[str, float]
"""By name, which ends in the unit in brackets."""

Script = Iterator[Callable[[], object]]
"""What a user does. It yields each condition that it waits for."""

PATIENCE_SECONDS = 600
"""How long anything is waited for, so that a fault ends a run and does not hang it."""
_SAMPLE_SECONDS = 0.05


class Cost(NamedTuple):
    """The wall time, and the peak of the resident sets of a command and its children together."""

    seconds: float
    gigabytes: float


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def apart(measure: Callable[[Path], Figures], session: Path) -> Figures:
    """Measure in a new process, which gains nothing from what this one has imported."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, session).result()


def fsgui(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "fsgui", *map(str, arguments)]


def cost(command: Sequence[object], environment: Mapping[str, str] = {}) -> Cost:
    line, start, peak, next_sample = list(map(str, command)), time.perf_counter(), 0, 0.0
    with TemporaryFile("w+") as errors:
        process = psutil.Popen(line, env=os.environ | environment, stdout=subprocess.DEVNULL, stderr=errors)
        while process.poll() is None:
            if time.perf_counter() > next_sample:
                next_sample = time.perf_counter() + _SAMPLE_SECONDS
                with suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.005)
        if process.returncode:
            errors.seek(0)
            raise RuntimeError(f"{' '.join(line)} failed:\n{errors.read()[-2000:]}")
    return Cost(time.perf_counter() - start, peak / 1e9)


def pause(length: float) -> Callable[[], bool]:
    end = time.perf_counter() + length
    return lambda: time.perf_counter() >= end


class Rehearsal:
    """Plays a script from a 1 ms timer in the window. A stall is the longest gap between two ticks."""

    def __init__(self) -> None:
        self.figures: Figures = {}
        self.phase = ""
        self.error: BaseException | None = None

    def begin(self, script: Script, then: Callable[[], object]) -> None:
        from PySide6.QtCore import Qt, QTimer

        self._script, self._then, self._waiting_for = script, then, pause(0)
        self._last_tick = self._waiting_since = time.perf_counter()
        self._clock = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
        self._clock.timeout.connect(self._tick)
        self._clock.start()

    def _tick(self) -> None:
        now = time.perf_counter()
        if self.phase:
            name = f"stall, {self.phase} (ms)"
            self.figures[name] = max(self.figures.get(name, 0), 1000 * (now - self._last_tick))
        self._last_tick = now
        try:
            if self._waiting_for():
                self._waiting_for, self._waiting_since = next(self._script), now
            elif now - self._waiting_since > PATIENCE_SECONDS:
                raise TimeoutError(f"The window never finished {self.phase or 'opening'}.")
        except Exception as error:
            self.error = None if isinstance(error, StopIteration) else error
            self._clock.stop()
            self._then()


def print_table(columns: Mapping[int, Figures], counted: str = "images") -> None:
    """A column for each size."""
    print(f"| {counted} |", " | ".join(f"{size:,}" for size in columns), "|")
    print("|---" * (1 + len(columns)) + "|")
    for name in dict.fromkeys(name for column in columns.values() for name in column):
        digits = 0 if name.endswith("(ms)") else 2
        cells = (f"{column[name]:,.{digits}f}" if name in column else "" for column in columns.values())
        print("|", name, "|", " | ".join(cells), "|")
    print(flush=True)
