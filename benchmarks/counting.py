"""Counts a set in the real window, from no boxes to a table and a COCO file, and tallies the actions.

    python -m benchmarks.counting SET WORK [IMAGES]

SET is a folder that `benchmarks.object_sets` wrote, of which the first IMAGES are counted. A scripted user,
who knows the set's boxes, draws five, corrects and finishes four pictures, and exports.
A drag, a click, a key and a typed name are one action each. Screenshots go in WORK.
"""

import csv
import shutil
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from scipy.optimize import linear_sum_assignment

from benchmarks.finding import BOXES, ENOUGH_OVERLAP, FINISHED, read_set
from fsgui.window.shell.launch import Application, open_window
from fsgui.window.widgets.box_editor import SMALLEST
from fsosr import Session
from fsosr.arrays import Floats
from fsosr.detectors.boxes import centres, overlaps
from fsosr.session.operations.exchange import Exchange, ExportOptions
from fsosr.session.operations.library import Library

LEFT, PLAIN, SHIFT = (
    Qt.MouseButton.LeftButton,
    Qt.KeyboardModifier.NoModifier,
    Qt.KeyboardModifier.ShiftModifier,
)
PAUSE_AFTER = 10
"""How many corrections the user makes before waiting for new proposals."""


class Counting:
    def __init__(self, session: Path, truth: dict[str, Floats]) -> None:
        self.window, self.truth, self.actions = open_window(session), truth, Counter[str]()
        self.window.resize(1400, 860)
        self.until(lambda: self.window.sessions.state and self.window.sessions.state.is_open)
        self.tab = self.window.workspace.pictures
        self.state, self.canvas = self.tab.state, self.tab.canvas

    def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            QApplication.processEvents()
            time.sleep(0.03)

    def settle(self) -> None:
        state = self.state
        self.until(lambda: not (state.link.tasks or state.snapshot.behind or state.snapshot.outdated))

    def await_proposals(self) -> None:
        """In the open picture. The others are still being searched."""
        self.until(lambda: self.state.saved)
        waiting = self.state.snapshot.finding.waiting
        self.until(lambda: self.state.snapshot.finding.waiting < max(waiting, 1))
        self.until(lambda: not self.canvas.picture.isNull())
        self.until(lambda: np.isfinite(self.state.snapshot.unknown[self.state.rows(self.canvas.ids)]).all())

    @property
    def true_boxes(self) -> Floats:
        return self.truth[self.state.files.relative[self.tab.pictures.rows[self.tab.place]]]

    @property
    def shown(self) -> Floats:
        return np.array([box.region for box in self.canvas.editor.boxes]).reshape(-1, 4)

    def point(self, x: float, y: float) -> QPoint:
        frame = self.canvas.frame()
        return (frame.topLeft() + QPointF(x * frame.width(), y * frame.height())).toPoint()

    def draw(self, box: Floats) -> None:
        """A box that is too small to drag takes a turn of the wheel before, and one after."""
        box = box.clip(0.0005, 0.9995)
        diagonal = self.point(*box[2:]) - self.point(*box[:2])
        if is_tiny := min(diagonal.x(), diagonal.y()) <= SMALLEST:
            self.canvas.zoom_by(8, QPointF(self.point(*box[:2])))
        QTest.mousePress(self.canvas.editor, LEFT, SHIFT, self.point(*box[:2]))
        QTest.mouseMove(self.canvas.editor, self.point(*box[2:]))
        QTest.mouseRelease(self.canvas.editor, LEFT, SHIFT, self.point(*box[2:]))
        self.canvas.zoom_by(0)
        self.actions.update(drawing=1, other=2 * is_tiny)

    def remove(self, index: int) -> None:
        middle = self.point(*centres(self.shown)[index])
        if self.canvas.box_at(middle) == index:
            QTest.mouseClick(self.canvas.editor, Qt.MouseButton.RightButton, PLAIN, middle)
            self.actions["removing"] += 1
        else:
            # A box under another is selected first, which would take some aiming.
            self.canvas.editor.chosen.emit(index)
            QTest.keyClick(self.canvas, Qt.Key.Key_Delete)
            self.actions["removing"] += 2

    def name_the_class(self) -> None:
        picker = QApplication.activePopupWidget()
        assert picker is not None
        QTest.keyClicks(picker.focusWidget(), "object\r")
        self.actions["other"] += 1

    def correct(self) -> None:
        """Until what is on screen is right. It removes and draws in turn, and lets the detector catch up."""
        for step in range(1, 4 * (len(self.true_boxes) + len(self.shown)) + 20):
            if step % PAUSE_AFTER == 0:
                self.await_proposals()
            self.until(lambda: self.state.saved)
            overlap = overlaps(self.shown, self.true_boxes)
            rows, columns = linear_sum_assignment(overlap * (overlap >= ENOUGH_OVERLAP), maximize=True)
            is_pair = overlap[rows, columns] >= ENOUGH_OVERLAP
            wrong = np.setdiff1d(range(len(overlap)), rows[is_pair])
            missed = np.setdiff1d(range(len(self.true_boxes)), columns[is_pair])
            if len(wrong) and (step % 2 or not len(missed)):
                self.remove(int(wrong[0]))
            elif len(missed):
                self.draw(self.true_boxes[missed[0]])
            else:
                return
        raise RuntimeError("The picture could not be put right.")

    def finish(self) -> None:
        place = self.tab.place
        QTest.keyClick(self.canvas, Qt.Key.Key_Space)
        self.actions["other"] += 1
        if question := QApplication.activeModalWidget():
            QTest.keyClick(question, Qt.Key.Key_Return)
            self.actions["other"] += 1
        self.until(lambda: self.tab.place != place)


def count(source: Path, work: Path, images: int) -> None:
    examples = read_set(source)[:images]
    (folder := work / "images").mkdir(parents=True)
    for each in examples:
        shutil.copy(each.frame.path, folder)
    with Session.open(work / "count.fsgui", create=True) as session:
        session.settings.set_job("objects")
    user = Counting(work / "count.fsgui", {each.frame.path.name: each.objects for each in examples})

    def screenshot(name: str) -> None:
        user.window.grab().save(str(work / f"{name}.png"))

    user.state.send(Library.scan(folder))
    user.settle()
    first = next(place for place, each in enumerate(examples) if len(each.objects) > BOXES)
    cell = user.tab.overview.visualRect(user.tab.overview.model().index(first, 0))
    QTest.mouseClick(user.tab.overview.viewport(), LEFT, PLAIN, cell.center())
    user.actions["other"] += 1
    user.until(lambda: not user.canvas.picture.isNull())
    for number, box in enumerate(np.random.default_rng(0).permutation(user.true_boxes)[:BOXES]):
        user.draw(box)
        if not number:
            user.name_the_class()
    boxed = 0
    for number in range(FINISHED):
        user.await_proposals()
        screenshot(f"proposed-{number}")
        user.correct()
        boxed += len(user.true_boxes)
        user.finish()
    user.settle()
    user.tab.show_all()
    user.state.send(Exchange.export(work / "counts.csv", "counts"), print)
    user.state.send(Exchange.export(work / "coco", "coco", ExportOptions("all")), print)
    user.settle()
    screenshot("counted")
    user.window.close()
    user.window.sessions.finish()

    with (work / "counts.csv").open(encoding="utf-8-sig") as file:
        rest = [row for row in csv.DictReader(file) if row["finished"] == "FALSE"]
    true = np.array([len(user.truth[row["path"]]) for row in rest])
    error = np.abs(true - [int(row["total"]) for row in rest]).sum() / true.sum()
    print(f"{user.actions.total()} actions ({dict(user.actions)}) for {boxed} boxes in the finished pictures")
    print(f"{boxed + true.sum()} boxes in all; the other {len(rest)} pictures' counts are off by {error:.0%}")


if __name__ == "__main__":
    application = Application([])
    count(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 30)
