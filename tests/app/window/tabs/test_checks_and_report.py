"""Spot checks, the check before a bulk accept, and the Report tab."""

import json
import shutil

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from fsgui.window.state.query import ViewName
from fsgui.window.tabs.report import MatrixTable
from fsosr.session.operations.spot_check import SpotCheck


def test_a_spot_check_reports_the_share_that_is_right_overall_or_in_one_class(user):
    user.view(ViewName.SPOT_CHECK)
    panel = user.space.review.guide.spot_check
    panel.sample.setValue(10)
    user.push("Draw sample")
    user.until(lambda: len(user.listed) == 10 and "10 to go" in panel.text.text())
    user.press("Right", "Del", "Shift+End", "Return")
    user.until(lambda: "90.0% right (9 of 10" in panel.text.text())
    user.settle()
    fish = [image for image in user.having("suggested") if user.label(image)[1] == "fish"]
    user.choose(panel.scope, "fish")
    user.push("Draw sample")
    user.until(lambda: sorted(user.listed) == fish)


def test_a_bulk_accept_is_checked_first_and_then_states_its_errors(user):
    suggested, panel = user.having("suggested"), user.space.review.guide.spot_check
    user.press("Ctrl+Shift+A")
    user.dialog.slider.setValue(0)
    user.press("Return")
    user.until(lambda: panel.isVisible() and sorted(user.listed) == suggested)
    assert not user.having("accepted")

    # So few suggestions are checked in full, so a smaller sample is drawn to leave some over.
    user.state.send(SpotCheck.draw_above(0, count=5), lambda _: user.space.lister.refresh())
    user.until(lambda: len(user.listed) == 5)
    assert not panel.accept.isVisible()
    user.press("Ctrl+A", "Return")
    user.until(panel.accept.isVisible)
    user.settle()
    assert "are wrong (95% interval)" in panel.text.text()
    offer = panel.accept.text()
    user.push("Accept these")
    user.until(lambda: not panel.accept.isVisible())
    assert offer == f"Accept these {len(user.having('accepted'))}"


def test_a_report_opens_its_cells_and_is_saved(user, job, tmp_path):
    def make(button):
        user.push(button)
        user.settle()
        return next(each for each in reversed(tab.findChildren(MatrixTable)))

    user.press("Ctrl+5")
    user.until(lambda: user.space.tabs.currentWidget().content)
    tab = user.space.tabs.currentWidget().content
    matrix = make("Test on my answers")
    cell = next(cell for cell in tab.report.cells if cell.truth == "fir")
    matrix.setCurrentCell(0, tab.report.matrix().cells[0].index(cell))
    QTest.keyClick(matrix, Qt.Key.Key_Return)
    assert user.listed == cell.ids.tolist()
    assert user.grid.isVisible()

    (tmp_path / "test/fir").mkdir(parents=True)
    for path in job.of("fir")[:3] + job.of("fish")[:2]:
        shutil.copy(path, tmp_path / "test/fir")
    user.press("Ctrl+5")
    user.will_pick(tmp_path / "test")
    matrix = make("Test on a folder")
    user.click_item(matrix, matrix.item(0, 1))
    assert user.dialog.windowTitle() == "Really “fir”, labelled “fish”"
    assert user.dialog.images.count() == 2
    user.push("Close")
    user.will_pick(tmp_path / "r.json")
    user.push("Save")
    user.until(lambda: user.notice == "Saved r.json.")
    assert json.loads((tmp_path / "r.json").read_text())["figures"]["right"]["total"] == 5
