"""A batch of parts in the window."""

import pytest
from PySide6.QtCore import QPoint

from fsgui.window.state.query import Sort
from fsosr.session.operations.subjects import Subjects
from tests.app.window.user import LEFT


@pytest.fixture
def inspector(newcomer, line):
    user = newcomer.launch(line.file)
    user.until(lambda: user.grid.listing.sections)
    return user


def test_the_worst_parts_come_first_and_the_batch_ends_in_its_page(inspector, line):
    user = inspector
    flagged, passed = user.grid.listing.sections
    assert (user.space.lister.query.sort, flagged.title, passed.title) == (Sort.WORST, "Flagged", "Passed")
    assert not any("good" in user.name(image) for image in user.listed[:4])
    assert user.step.startswith(f"Check {len(flagged.ids)} parts")

    user.click(worst := user.listed[0])
    pair = user.space.inspector.same_place.pair
    user.until(lambda: len(pair.tiles) == 2)
    suspect, good = (tile.pictured for tile in pair.tiles)
    assert (suspect.image, user.label(good.image), suspect.part) == (worst, ("confirmed", "good"), good.part)

    while "Check" in user.step:
        user.press("F5")
        user.click(image := user.listed[0])
        user.type(user.name(image).removesuffix(".jpg").partition("-")[2])
        user.press("Return")
        user.settle()
    user.push("Export", user.space.job_bar)
    user.until(user.dialog.go.isEnabled)
    user.push("Export")
    user.until(lambda: "The yield is 60%" in user.notice)
    assert (line.file.parent / "job-inspection.html").exists()


def test_the_end_of_the_close_look_sorts_the_parts_again_although_one_is_selected(inspector):
    user = inspector
    flagged = user.grid.listing.sections[0].ids.tolist()
    user.state.send(Subjects.set_look("whole"))
    user.settle()
    user.press("F5")
    user.click(user.listed[0])
    user.state.send(Subjects.set_look("close"))
    user.settle()
    assert not user.space.lister.stale
    assert user.grid.listing.sections[0].ids.tolist() == flagged


def test_the_pass_line_shows_both_costs_while_it_is_dragged_and_moves_on_release(inspector, qtbot):
    user, chart = inspector, inspector.space.review.pass_line.chart

    def passed():
        return sum(user.label(image) == ("suggested", "good") for image in user.listed)

    user.until(lambda: chart.captions.left)
    promise, first = user.state.snapshot.pass_line, chart.captions
    assert not user.space.review.threshold.isVisible()
    assert first.left.startswith(f"{passed()} pass, with")
    assert first.right.startswith(f"{10 - passed()} to check; flags about")

    qtbot.mousePress(chart, LEFT, pos=QPoint(1, 40))
    strictest = chart.captions
    assert strictest != first
    assert user.state.snapshot.pass_line == promise
    qtbot.mouseRelease(chart, LEFT, pos=QPoint(1, 40))
    user.settle()
    assert user.state.snapshot.pass_line != promise
    assert chart.captions == strictest
    assert strictest.left.startswith(f"{passed()} pass, with")
    user.push("Automatic")
    user.settle()
    assert chart.captions == first
