import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QImage, QPolygonF, QWheelEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit
from scipy.spatial import ConvexHull

from fsgui.window.tabs.map.marks import prototype_places
from fsgui.window.tabs.map.tab import MapTab
from fsgui.window.tabs.map.view import inside
from fsgui.window.widgets.plot_saving import save_plot
from fsgui.window.widgets.theme import DARK, theme
from fsosr.session.operations.labelling import Labelling
from fsosr.session.operations.library import Library

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
PLAIN, SHIFT = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def tab(show, wait):
    tab = show(MapTab)
    wait(lambda: tab.view.isVisible() and tab.view.cloud.settled)
    return tab


def drag(qtbot, view, corners, button=LEFT, modifier=PLAIN):
    qtbot.mousePress(view.viewport(), button, modifier, corners[0])
    for corner in corners[1:]:
        qtbot.mouseMove(view.viewport(), corner)
    qtbot.mouseRelease(view.viewport(), button, modifier, corners[-1])


def around(view, images):
    places = np.array([view.place_of(image).toTuple() for image in images])
    spread = (places[:, None] + [(-3, -3), (3, -3), (3, 3), (-3, 3)]).reshape(-1, 2)
    return [QPointF(*corner).toPoint() for corner in spread[ConvexHull(spread).vertices]]


def colours_at(view, image):
    picture, at = view.grab().toImage(), view.place_of(image).toPoint()
    return {picture.pixelColor(at + QPoint(x, y)).name() for x in range(-3, 4) for y in range(-3, 4)}


def test_a_lasso_selects_and_shift_adds_and_the_selection_can_be_labelled(qtbot, state, tab, photos):
    drag(qtbot, tab.view, around(tab.view, photos("snail")))
    assert set(state.selection.ids) == set(photos("snail"))
    assert tab.status.text() == "8 images selected"
    drag(qtbot, tab.view, around(tab.view, [*photos("fir"), 0]), modifier=SHIFT)
    assert set(state.selection.ids) >= {*photos("snail"), *photos("fir")}
    assert "already confirmed" in tab.status.text()
    with qtbot.waitSignal(state.label_menu_requested):
        qtbot.mouseClick(tab.label_button, LEFT)
    with qtbot.waitSignal(state.show_images):
        qtbot.mouseClick(tab.review_button, LEFT)
    qtbot.mouseClick(tab.view.viewport(), LEFT, pos=QPoint(2, 2))
    assert not state.selection


def test_a_lasso_follows_a_hollow_outline_and_takes_nothing_outside_the_view(tab):
    hook = QPolygonF([QPointF(*at) for at in ((-50, 0), (90, 0), (90, 90), (60, 90), (60, 30), (-50, 30))])
    points = np.array([(10, 10), (75, 80), (30, 60), (-20, 10), (5000, 10)])
    assert inside(hook, points, tab.view.size()).tolist() == [True, True, False, False, False]


def test_the_star_of_a_class_in_two_clusters_lies_in_one_of_them(state, wait, photos):
    state.send(Labelling.confirm(photos("snail")[:4], "snail"))
    wait(lambda: state.saved)
    points = np.array([(0, 0), (1, 1), (50, 50), (51, 51)], np.float32)
    (star,) = prototype_places(state.snapshot, state.rows(photos("snail")[:4]), points).values()
    assert star.tolist() in points.tolist()


def test_a_star_lies_among_the_images_of_its_class_though_the_examples_lie_apart(state):
    snapshot = state.snapshot
    rows = np.flatnonzero(snapshot.label == snapshot.classes[0].id)
    points = np.where(snapshot.has("confirmed")[rows, None], (50.0, 50.0), (0.0, 0.0))
    assert prototype_places(snapshot, rows, points)[snapshot.classes[0].id].tolist() == [0, 0]


def test_hovering_shows_the_image_and_clicking_selects_it(qtbot, state, tab, photos):
    image = photos("fish")[0]
    at = tab.view.place_of(image).toPoint()
    qtbot.mouseMove(tab.view.viewport(), at)
    assert tab.view.peek.isVisible()
    assert tab.view.peek.images == [image]
    assert tab.view.peek.lines[-1].endswith("-fish.jpg")
    with qtbot.waitSignal(state.label_menu_requested):
        qtbot.mouseClick(tab.view.viewport(), RIGHT, pos=at)
    assert state.selection.ids.tolist() == [image]


def test_the_view_pans_and_zooms_by_mouse_and_keys(qtbot, state, tab, photos):
    view, images = tab.view, (photos("fish")[0], photos("fir")[0])

    def gap():
        return (view.place_of(images[0]) - view.place_of(images[1])).manhattanLength()

    home, home_gap = view.place_of(images[0]), gap()
    drag(qtbot, view, [QPoint(100, 100), QPoint(140, 130)], RIGHT)
    qtbot.mouseClick(tab.lasso, LEFT)
    drag(qtbot, view, [QPoint(100, 100), QPoint(110, 100)])
    assert (view.place_of(images[0]) - home).toPoint() == QPoint(50, 30)
    assert not state.selection

    no_button, phase = Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
    at = view.viewport().mapToGlobal(home)
    QApplication.sendEvent(
        view.viewport(), QWheelEvent(home, at, QPoint(), QPoint(0, 240), no_button, PLAIN, phase, False)
    )
    zoomed = gap()
    assert zoomed > 1.2 * home_gap
    qtbot.keyClick(view, Qt.Key.Key_PageDown)
    state.changed.emit()
    assert gap() == pytest.approx(0.8 * zoomed)
    qtbot.keyClick(view, Qt.Key.Key_Home)
    assert (view.place_of(images[0]) - home).manhattanLength() < 1


def test_zooming_in_shows_pictures_that_do_not_overlap_and_can_be_clicked(qtbot, state, tab, photos):
    view = tab.view
    assert not view.pictured
    centre = view.cloud.points[view.ids == photos("fish")[0]][0]
    view.box.scaleBy((0.1, 0.1), center=QPointF(*centre))
    qtbot.keyClick(view, Qt.Key.Key_PageUp)
    (image, box), *others = view.pictured.items()
    assert others
    assert not any(box.intersects(other) for _, other in others)
    qtbot.mouseClick(view.viewport(), LEFT, pos=box.center().toPoint() + QPoint(20, 20))
    assert state.selection.ids.tolist() == [image]


def test_marks_take_the_colour_of_their_class_or_score_in_either_theme(qtbot, state, tab, wait, photos):
    image, fir = photos("snail")[0], state.snapshot.classes[0]
    assert fir.colour not in colours_at(tab.view, image)
    state.send(Labelling.confirm([image], fir.name))
    wait(lambda: state.saved and tab.view.cloud.settled)
    assert fir.colour in colours_at(tab.view, image)
    qtbot.keyClick(tab.colouring, Qt.Key.Key_Down)
    theme().use("dark")
    try:
        wait(lambda: tab.view.cloud.settled)
        assert DARK.accent in colours_at(tab.view, image)
        assert tab.view.grab().toImage().pixelColor(1, 1).name() == DARK.base
    finally:
        theme().use("system")


def test_the_map_saves_as_png_and_svg(qtbot, state, tab, tmp_path):
    for name in ("map.png", "map.svg"):
        qtbot.mouseClick(tab.save, LEFT)
        dialog = next(each for each in tab.findChildren(QFileDialog) if each.isVisible())
        dialog.findChild(QLineEdit).setText(str(tmp_path / name))
        with qtbot.waitSignal(state.notice):
            dialog.accept()
    assert QImage(tmp_path / "map.png").size() == 2 * tab.view.size()
    drawing = ElementTree.parse(tmp_path / "map.svg")
    assert {"fir", "fish", "Unknown"} <= {text.text for text in drawing.iterfind(".//{*}text")}
    assert len(drawing.findall(".//{*}circle")) > 30
    for path, advice in (
        (tmp_path / "map.gif", ".png or .svg"),
        (tmp_path / "no" / "map.png", "another folder"),
    ):
        with qtbot.waitSignal(state.problem) as problem:
            save_plot(state, tab.view, path)
        assert advice in problem.args[0]


def test_other_features_give_another_map_and_a_cancelled_one_waits_to_be_asked(qtbot, state, tab, wait):
    first = tab.view.cloud.points

    def cancel_drawing():
        for task in state.link.tasks.values():
            if task.title == "Drawing the map":
                task.cancel()

    state.link.tasks_changed.connect(cancel_drawing)
    qtbot.keyClick(tab.space, Qt.Key.Key_Down)
    wait(tab.placeholder.retry.isVisible)
    state.link.tasks_changed.disconnect(cancel_drawing)
    state.changed.emit()
    assert not state.link.tasks
    qtbot.mouseClick(tab.placeholder.retry, LEFT)
    wait(tab.view.isVisible)
    assert not np.array_equal(tab.view.cloud.points, first)
    qtbot.keyClick(tab.space, Qt.Key.Key_Up)
    wait(tab.view.isVisible)
    assert np.array_equal(tab.view.cloud.points, first)


def test_new_images_join_and_nothing_moves_until_the_map_is_redrawn(
    qtbot, state, tab, wait, shared_job, drawn
):
    before = tab.view.cloud.points
    for path in [path for path in drawn.images.iterdir() if not (shared_job.photos / path.name).exists()][:6]:
        shutil.copy(path, shared_job.photos)
    state.send(Library.scan(shared_job.photos))
    wait(lambda: len(tab.view.ids) == len(before) + 6)
    assert np.array_equal(tab.view.cloud.points[: len(before)], before)
    qtbot.mouseClick(tab.redraw, LEFT)
    wait(lambda: not np.array_equal(tab.view.cloud.points[: len(before)], before))
    assert tab.view.shows_all()
