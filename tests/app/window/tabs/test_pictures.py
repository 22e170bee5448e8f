"""Counting in the Pictures tab, from no boxes to finished pictures."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

from fsosr import Session
from fsosr.session.operations.objects import Objects
from fsosr.session.operations.settings import Settings
from tests.app.window.user import LEFT, PLAIN
from tests.engine.dishes import OBJECTS, Dishes, matches, things


@pytest.fixture
def dishes(tmp_path):
    return Dishes(tmp_path, count=3).draw()


def launch(newcomer, dishes, **scan):
    with Session.open(dishes.file, create=True) as session:
        session.settings.set_job("objects")
        session.scan(dishes.images, **scan)
    return newcomer.launch(dishes.file)


def open_picture(user, place):
    overview = user.space.pictures.overview
    middle = overview.visualRect(overview.model().index(place)).center()
    QTest.mouseClick(overview.viewport(), LEFT, PLAIN, middle)
    user.until(lambda: not user.space.pictures.canvas.picture.isNull())


def point(user, x, y):
    frame = user.space.pictures.canvas.frame()
    return (frame.topLeft() + QPointF(x * frame.width(), y * frame.height())).toPoint()


def drag(user, box):
    editor = user.space.pictures.canvas.editor
    QTest.mousePress(editor, LEFT, PLAIN, point(user, *box[:2]))
    QTest.mouseMove(editor, point(user, *box[2:]))
    QTest.mouseRelease(editor, LEFT, PLAIN, point(user, *box[2:]))


def click(user, box):
    middle = np.reshape(box, (2, 2)).mean(axis=0)
    QTest.mouseClick(user.space.pictures.canvas.editor, LEFT, PLAIN, point(user, *middle))


def on_screen(user):
    return user.space.pictures.canvas.editor.boxes


def test_a_drag_and_two_clicks_bring_proposals_and_space_goes_on_to_the_next_picture(newcomer, dishes):
    user = launch(newcomer, dishes)
    tab, discs = user.space.pictures, [box for kind, box in things(0) if kind == "disc"]
    assert user.space.front is tab
    assert tab.overview.words(0) == ("dish0.png", "", "no boxes yet")
    open_picture(user, 0)
    drag(user, discs[0])
    user.type("disc")
    user.press("Return")
    user.until(lambda: on_screen(user))
    user.settle()
    user.push("Propose boxes")
    user.settle()
    click(user, discs[1])
    click(user, discs[2])
    user.settle()
    assert [user.label(id_) for id_ in tab.canvas.ids] == [("confirmed", "disc")] * 3
    assert np.allclose([box.region for box in on_screen(user)], discs[:3], atol=0.01)

    user.push("Propose boxes")
    user.settle()
    assert matches([box.region for box in on_screen(user) if box.dashed], discs[3:]) == [1] * 4
    seen = len(on_screen(user))
    assert tab.counts.text().startswith(f"{seen} objects: ")
    user.state.send(Settings.set_closed_set())
    user.settle()
    user.press("Space")
    user.until(lambda: tab.place != 0)
    user.settle()
    assert len(on_screen(user)) >= len(discs)
    user.press("Esc")
    assert tab.overview.words(0) == ("dish0.png", str(seen), "finished")
    assert tab.overview.words(2)[2] == "proposed"
    assert "(1 of about 4)" in user.step
    assert user.space.job_bar.done.text() == "33% done"


def test_the_hint_gives_way_to_the_counts_in_a_narrow_window(newcomer, dishes):
    user = launch(newcomer, dishes)
    tab, boxes = user.space.pictures, dict(things(0))
    user.state.send(Objects.draw(int(tab.pictures.ids[0]), boxes["disc"], "red blood cell"))
    user.state.send(Objects.find(False))
    open_picture(user, 0)
    user.window.resize(1000, 700)
    user.settle()
    assert tab.counts.text() == "1 object: 1 red blood cell"
    assert tab.counts.width() >= tab.counts.fontMetrics().horizontalAdvance(tab.counts.text())


@pytest.mark.parametrize(
    ("answer", "label"), [("Accept as", ("accepted", "disc")), ("Leave", ("unknown", None))]
)
def test_finishing_asks_whether_amber_boxes_are_of_the_only_class(newcomer, dishes, answer, label):
    user = launch(newcomer, dishes)
    tab, boxes = user.space.pictures, dict(things(0))
    user.state.send(Objects.draw(int(tab.pictures.ids[0]), boxes["disc"], "disc"))
    user.state.send(Objects.draw(int(tab.pictures.ids[0]), boxes["square"]))
    user.state.send(Objects.find(False))
    user.settle()
    user.state.send(Settings.set_threshold(0))
    open_picture(user, 0)
    user.settle()
    [amber] = user.state.rows(tab.canvas.ids[1:])
    user.press("Space")
    assert user.dialog.windowTitle() == "1 amber box without a class"
    user.push(answer)
    user.until(lambda: tab.place != 0)
    user.settle()
    assert user.label(int(user.state.snapshot.ids[amber])) == label
    assert user.state.snapshot.finished[amber]


def test_keys_remove_relabel_and_step_and_the_slider_thins_the_proposals(newcomer, dishes):
    user = launch(newcomer, dishes, boxes=dishes.coco(0), find=True)
    tab, boxes = user.space.pictures, [box for _, box in things(1)]
    open_picture(user, 0)
    user.press("Right")
    user.until(lambda: not tab.canvas.picture.isNull())
    assert tab.name.text().endswith("dish1.png")

    click(user, boxes[0])
    user.press("2")
    user.settle()
    assert user.label(user.selected[0]) == ("confirmed", "square")
    click(user, boxes[1])
    user.press("Del")
    user.settle()
    assert matches([box.region for box in on_screen(user)], boxes[:3]) == [1, 0, 1]
    assert not user.having("rejected")
    click(user, boxes[0])
    user.press("Del")
    assert user.notice.startswith("Removed 1 answer of yours (“square”)")
    user.settle()
    user.press("Ctrl+Z")
    user.settle()

    tab.slider.setFocus()
    user.press("Home")
    user.until(lambda: user.state.snapshot.finding.least_score == 0.95)
    user.settle()
    assert len(on_screen(user)) < OBJECTS - 1


def test_a_right_click_removes_a_box_and_a_sweep_removes_only_proposals(newcomer, dishes):
    user = launch(newcomer, dishes, boxes=dishes.coco(0), find=True)
    editor, boxes = user.space.pictures.canvas.editor, [box for _, box in things(1)[:OBJECTS]]
    open_picture(user, 1)
    right, control = Qt.MouseButton.RightButton, Qt.KeyboardModifier.ControlModifier
    first, second = (point(user, *np.reshape(box, (2, 2)).mean(axis=0)) for box in boxes[:2])
    # A right drag only moves the picture, even if it ends where it began.
    QTest.mousePress(editor, right, PLAIN, second)
    QTest.mouseMove(editor, second + QPoint(30, 0))
    QTest.mouseRelease(editor, right, PLAIN, second)
    QTest.mouseClick(editor, right, PLAIN, first)
    user.settle()
    assert matches([box.region for box in on_screen(user)], boxes[:2]) == [0, 1]

    click(user, boxes[1])
    user.press("1")
    user.settle()
    QTest.mousePress(editor, LEFT, control, point(user, 0.99, 0.99))
    QTest.mouseMove(editor, point(user, 0.01, 0.01))
    QTest.mouseRelease(editor, LEFT, control, point(user, 0.01, 0.01))
    user.settle()
    assert matches([box.region for box in on_screen(user)], boxes) == [0, 1] + [0] * (OBJECTS - 2)


def test_other_jobs_have_no_pictures_tab(user):
    assert not user.space.tabs.isTabVisible(user.space.pictures_tab)


def test_an_open_export_dialog_counts_again_when_the_search_ends(newcomer, dishes):
    user = launch(newcomer, dishes, boxes=dishes.coco(0))
    user.push("Export…")
    user.until(lambda: "This will write 9 objects" in user.dialog.counts.text())
    user.state.send(Objects.find(True))
    user.settle()
    assert f"This will write {user.state.files.is_object.sum()} objects" in user.dialog.counts.text()
    assert user.state.snapshot.proposed.any()
