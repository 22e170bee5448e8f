"""How long the map takes, and how it feels, in the real window under a real event loop.

    python -m benchmarks.map WORK [IMAGES ...]

A time runs from the click on the Map tab to the finished picture. A stall is the longest gap between two
ticks of a 1 ms timer on the window's thread. The last row draws the same points with pyqtgraph's own scatter.
"""

import os
import sys
import time
from pathlib import Path

from benchmarks.measuring import Figures, Rehearsal, Script, apart, pause, print_table
from fsosr.session.operations.history import History

SIZES = (100, 10_000, 100_000)


class Visit(Rehearsal):
    """Opens a session, and uses its map."""

    def __init__(self, session: Path) -> None:
        from fsgui.window.shell.launch import open_window

        super().__init__()
        self.session, self.window = session, open_window(session)
        self.window.showNormal()
        self.window.resize(1366, 768)

    def play(self, script: Script) -> Figures:
        from PySide6.QtCore import QEventLoop

        loop = QEventLoop()
        self.begin(script, then=loop.quit)
        loop.exec()
        self.window.close()
        self.window.sessions.finish()
        if self.error:
            raise self.error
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

        from fsgui.window.widgets.plot_saving import save_plot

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
        self.state.send(History.undo())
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


def measure(session: Path) -> Figures:
    """In a process of its own, which like the real window has not loaded the engine."""
    from PySide6.QtWidgets import QApplication

    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ["XDG_CONFIG_HOME"] = str(session.parent)
    application = QApplication([])
    application.setQuitOnLastWindowClosed(False)
    first = Visit(session)
    figures = first.play(first.use())
    second = Visit(session)
    return figures | second.play(second.look("picture on reopening"))


def main(work: Path, sizes: list[int]) -> None:
    from benchmarks.synthetic import MadeUp

    columns = {}
    for size in sizes:
        with MadeUp(work, size).session_copy() as session:
            columns[size] = apart(measure, session)
    print_table(columns)


if __name__ == "__main__":
    main(Path(sys.argv[1]), list(map(int, sys.argv[2:] or SIZES)))
