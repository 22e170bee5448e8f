"""How long the map takes, and how it feels, in the real window under a real event loop.

    python -m benchmarks.map [--sizes 10000 100000] [--keep FOLDER]

A time runs from the click on the Map tab to the finished picture. A stall is the longest gap between two
ticks of a 1 ms timer on the window's thread. The last row draws the same points with pyqtgraph's own scatter.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

CLASSES = 50
Script = Iterator[Callable[[], object]]
"""What a user does. It yields each condition that it waits for."""


def pause(seconds: float) -> Callable[[], bool]:
    end = time.perf_counter() + seconds
    return lambda: time.perf_counter() >= end


class Visit:
    """Opens a session, uses its map, and keeps the figures."""

    def __init__(self, session: Path) -> None:
        from fsgui.window.launch import open_window

        self.session, self.window = session, open_window(session)
        self.window.showNormal()
        self.window.resize(1366, 768)
        self.figures: dict[str, float] = {}
        self.phase = ""

    def play(self, script: Script) -> dict[str, float]:
        from PySide6.QtCore import QEventLoop, Qt, QTimer

        loop, waiting_for, last_tick = QEventLoop(), next(script), time.perf_counter()

        def tick() -> None:
            nonlocal waiting_for, last_tick
            now = time.perf_counter()
            if self.phase:
                name = f"stall, {self.phase} (ms)"
                self.figures[name] = max(self.figures.get(name, 0), 1000 * (now - last_tick))
            last_tick = now
            if waiting_for():
                waiting_for = next(script, loop.quit)

        clock = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
        clock.timeout.connect(tick)
        clock.start()
        loop.exec()
        clock.stop()
        self.window.close()
        self.window.sessions.finish()
        return self.figures

    def look(self, title: str) -> Script:
        yield lambda: self.window.sessions.state and self.window.sessions.state.is_open
        self.state, page = self.window.workspace.state, self.window.workspace.tabs.widget(1)
        yield pause(0.5)
        yield lambda: not self.state.link.tasks and not self.state.snapshot.behind
        self.phase, started = title, time.perf_counter()
        self.window.workspace.show_tab(1)
        yield lambda: page.content and page.content.view.isVisible() and page.content.view.cloud.settled
        self.figures[f"{title} (s)"] = time.perf_counter() - started
        self.tab, self.view = page.content, page.content.view
        yield pause(0.1)

    def use(self) -> Script:
        from PySide6.QtCore import QPoint, Qt
        from PySide6.QtTest import QTest

        from fsgui.window.plots.saving import save_plot

        yield from self.look("first picture")
        surface, keys = self.view.viewport(), Qt.Key
        self.phase = "hovering, zooming and panning"
        for step in range(60):
            QTest.mouseMove(surface, QPoint(100 + 10 * step, 50 + 7 * step))
            yield pause(0.016)
        for key in [keys.Key_PageUp] * 12 + [keys.Key_Left] * 12 + [keys.Key_PageDown] * 12 + [keys.Key_Home]:
            QTest.keyClick(self.view, key)
            yield pause(0.03)
        self.phase = "lasso of half, labelling, recolouring"
        QTest.mousePress(surface, Qt.MouseButton.LeftButton, pos=QPoint(1, 1))
        for corner in (QPoint(surface.width() // 2, 1), QPoint(surface.width() // 2, 900), QPoint(1, 900)):
            QTest.mouseMove(surface, corner)
            yield pause(0.016)
        QTest.mouseRelease(surface, Qt.MouseButton.LeftButton, pos=QPoint(1, 900))
        yield pause(0.3)
        self.window.workspace.labelling.accept()
        yield lambda: self.state.saved and self.view.cloud.settled
        self.state.act("undo")
        self.tab.colouring.setCurrentIndex(1)
        yield lambda: self.state.saved and self.view.cloud.settled
        self.phase = "saving as PNG and SVG"
        for suffix in (".png", ".svg"):
            save_plot(self.state, self.view, self.session.with_suffix(suffix))
            yield pause(0.5)
        self.phase = ""
        self.figures["one frame of pyqtgraph's scatter (ms)"] = 1000 * self._scatter_seconds()

    def _scatter_seconds(self) -> float:
        import pyqtgraph as pg

        brushes = [pg.mkBrush(info.colour) for info in self.state.snapshot.classes]
        each = [brushes[best] for best in self.state.snapshot.best.tolist()]
        started = time.perf_counter()
        self.view.box.addItem(pg.ScatterPlotItem(pos=self.view.cloud.points, brush=each, pen=None, size=4))
        self.view.viewport().repaint()
        return time.perf_counter() - started


def measure(session: Path) -> dict[str, float]:
    for kept in Path(f"{session}-cache").glob("map-*"):
        kept.unlink()
    first = Visit(session)
    figures = first.play(first.use())
    second = Visit(session)
    return second.play(second.look("picture on reopening")) | figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", nargs="+", type=int, default=[10_000, 100_000])
    parser.add_argument("--keep", type=Path, help="make the synthetic sessions here, or use those there")
    options = parser.parse_args()

    from PySide6.QtWidgets import QApplication

    columns = []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        os.environ["XDG_CONFIG_HOME"] = scratch
        application = QApplication([])
        application.setQuitOnLastWindowClosed(False)
        for size in options.sizes:
            session = (options.keep or Path(scratch)) / str(size) / "s.fsgui"
            if not session.exists():
                session.parent.mkdir(parents=True)
                make = [sys.executable, "-m", "benchmarks.synthetic", session, str(size), str(CLASSES)]
                subprocess.run(make, check=True)
            columns.append(measure(session))
    print("| images |", " | ".join(f"{size:,}" for size in options.sizes), "|")
    print("|---" * (1 + len(columns)) + "|")
    for name in columns[0]:
        digits = 2 if name.endswith("(s)") else 0
        print("|", name, "|", " | ".join(f"{column[name]:,.{digits}f}" for column in columns), "|")


if __name__ == "__main__":
    main()
