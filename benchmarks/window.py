"""How the window feels at each size, under a real event loop.

    python -m benchmarks.window [--sizes 100 10000 ...] [--keep FOLDER]

A stall is the longest gap between two ticks of a 1 ms timer on the window's thread. Times to open count
from the launch of the process. Memory is the peak of the proportional set sizes of all processes together.
"""

import argparse
import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fsgui.window.main_window import MainWindow

CLASSES = 50
LABELS_TIMED = 9
BUSY_SECONDS = 15
Script = Iterator[Callable[[], object]]
"""What a user does. It yields each condition that it waits for."""


class Rehearsal:
    """Plays a script from a timer, and keeps the figures."""

    def __init__(self, window: "MainWindow", launched: float, photos: Path) -> None:
        self.window, self.launched, self.photos = window, launched, photos
        self.figures: dict[str, float] = {}
        self._phase = ""
        self._last_tick = time.perf_counter()
        self._script = self._play()
        self._waiting_for: Callable[[], object] = lambda: True

    def tick(self) -> None:
        now = time.perf_counter()
        if self._phase:
            name = f"stall, {self._phase} (ms)"
            self.figures[name] = max(self.figures.get(name, 0), 1000 * (now - self._last_tick))
        self._last_tick = now
        if self._waiting_for():
            self._waiting_for = next(self._script, lambda: False)

    def _play(self) -> Script:
        window = self.window
        try:
            yield window.windowHandle().isExposed
            self.figures["window up (s)"] = time.time() - self.launched
            yield lambda: window.sessions.state and window.sessions.state.is_open
            self.space, self.state = window.workspace, window.workspace.state
            grid = self.space.review.grid
            yield lambda: len(grid.listing.ids) and grid.isVisible()
            grid.viewport().repaint()
            self.figures["grid shown (s)"] = time.time() - self.launched
            for phase, scene in {
                "after opening": self._settle,
                "scrolling": self._scroll,
                "filtering and sorting": self._filter,
                "labelling": self._label,
                "selecting all, accepting half": self._accept,
            }.items():
                self._phase = phase
                yield from scene()
            print(flush=True)
            self._phase = "scanning, training and mapping"
            yield from self._all_at_once()
        finally:
            self._phase = ""
            window.close()

    def _settle(self) -> Script:
        yield lambda: not self.state.link.tasks and not self.state.snapshot.behind
        yield _pause(0.1)

    def _scroll(self) -> Script:
        bar = self.space.review.grid.verticalScrollBar()
        for place in [*range(0, 6000, 60), *range(0, bar.maximum(), bar.maximum() // 60 + 1)]:
            bar.setValue(place)
            yield _pause(0.016)

    def _filter(self) -> Script:
        from fsgui.window.review.query import Sort, View
        from fsosr.results import Status

        lister = self.space.lister
        lister.go_to(View.ALL)
        changes: list[dict[str, object]] = [
            {"sort": sort, "similar_to": lister.listing.ids[0]} for sort in Sort
        ]
        changes += [{"text": "1"}, {"text": "12"}, {"text": ""}, {"status": Status.SUGGESTED}]
        for change in changes:
            yield from self._settle()
            lister.change(**change)
        yield from self._settle()
        lister.go_to(View.TO_REVIEW)
        lister.change(sort=Sort.USEFUL)
        yield from self._settle()

    def _label(self) -> Script:
        to_order = []
        for position in range(LABELS_TIMED):
            self.space.review.grid.go_to(0)
            yield from self._settle()
            started = time.perf_counter()
            self.space.labelling.assign_nth(position)
            self.space.lister.refresh()
            yield lambda: not self.space.lister.busy
            to_order.append(time.perf_counter() - started)
        self.figures["label to suggestions and review order, median (ms)"] = 1000 * statistics.median(
            to_order
        )

    def _accept(self) -> Script:
        grid = self.space.review.grid
        grid.select_all()
        yield from self._settle()
        suggested = self.state.snapshot.ids[self.state.snapshot.label >= 0]
        self.state.selection.set(suggested[: len(self.state.snapshot.ids) // 2])
        yield from self._settle()
        started = time.perf_counter()
        self.space.labelling.accept()
        yield lambda: self.state.saved
        self.figures["accepting half, until saved (ms)"] = 1000 * (time.perf_counter() - started)
        self.space.labelling.undo()
        yield from self._settle()

    def _all_at_once(self) -> Script:
        self.space.library.scan(self.photos)
        self.state.ask("retraining.job", None, done=id, title="Retraining")
        self.space.show_tab(1)
        yield _pause(BUSY_SECONDS)
        yield lambda: not any(task.call.name == "insight.map" for task in self.state.link.tasks.values())
        self.space.show_tab(0)
        yield from self._scroll()
        assert not self.window.problems.isVisible(), self.window.problems.text.text()
        print(json.dumps(self.figures))


def _pause(seconds: float) -> Callable[[], bool]:
    end = time.perf_counter() + seconds
    return lambda: time.perf_counter() >= end


def rehearse(session: Path, photos: Path, launched: float) -> None:
    """The window's process."""
    from fsgui.window.app import run

    def begin(window: "MainWindow") -> None:
        from PySide6.QtCore import Qt, QTimer

        rehearsal = Rehearsal(window, launched, photos)
        clock = QTimer(window, interval=1, timerType=Qt.TimerType.PreciseTimer)
        clock.timeout.connect(lambda: rehearsal.tick())
        clock.start()

    run(session, on_shown=begin)


def measure(session: Path, photos: Path) -> dict[str, float]:
    import psutil

    with tempfile.TemporaryDirectory() as own, Path(own, "output").open("w+") as output:
        copy = shutil.copy(session, own)
        shutil.copytree(f"{session}-cache", f"{copy}-cache")
        command = [sys.executable, "-m", "benchmarks.window", "--window", copy, photos, str(time.time())]
        environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ, "XDG_CONFIG_HOME": own}
        window = psutil.Popen(command, stdout=output, env=environment)
        peaks = {"memory, reviewing (MB)": 0.0, "memory, all at once (MB)": 0.0}
        while window.poll() is None:
            time.sleep(0.5)
            # The window prints a line when the last scene begins.
            name = list(peaks)[Path(output.name).stat().st_size > 0]
            with suppress(psutil.Error):
                used = sum(each.memory_full_info().pss for each in [window, *window.children(recursive=True)])
                peaks[name] = max(peaks[name], used / 1e6)
        return json.loads(Path(output.name).read_text()) | peaks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", nargs="+", type=int, default=[100, 10_000, 20_000, 100_000])
    parser.add_argument("--keep", type=Path, help="make the synthetic sessions here, or use those there")
    parser.add_argument("--window", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.window:
        session, photos, launched = options.window
        rehearse(Path(session), Path(photos), float(launched))
        return

    from benchmarks.synthetic import make_session
    from fsgui.demo import draw_sample

    columns = []
    with tempfile.TemporaryDirectory() as scratch:
        photos = _many_photos(draw_sample(Path(scratch)).images)
        for size in options.sizes:
            session = (options.keep or Path(scratch)) / str(size) / "s.fsgui"
            if not session.exists():
                session.parent.mkdir(parents=True)
                make_session(session, size, min(CLASSES, size // 20))
            columns.append(measure(session, photos))
    print("| images |", " | ".join(f"{size:,}" for size in options.sizes), "|")
    print("|---" * (1 + len(columns)) + "|")
    for name in columns[0]:
        digits = 2 if name.endswith("(s)") else 0
        print("|", name, "|", " | ".join(f"{column[name]:,.{digits}f}" for column in columns), "|")


def _many_photos(folder: Path) -> Path:
    """Enough distinct files to keep a scan going through the last scene."""
    for path in sorted(folder.iterdir()):
        for number in range(10):
            path.with_stem(f"{number}-{path.stem}").write_bytes(path.read_bytes() + bytes([number]))
    return folder


if __name__ == "__main__":
    main()
