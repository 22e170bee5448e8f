import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QDrag, QFont, QFontMetrics
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from fsgui.window.state import listing
from fsgui.window.state.query import Sort, ViewName
from fsgui.window.tabs.review.tiles import action_box, two_lines
from fsgui.window.widgets.marks import mark_of
from fsgui.window.widgets.tiles import Tile
from fsosr.session.operations.labelling import Labelling
from fsosr.session.operations.settings import Settings

Modifier, LEFT = Qt.KeyboardModifier, Qt.MouseButton.LeftButton


def test_the_keyboard_labels_and_moves_on_while_the_tiles_stay(user):
    user.choose(user.space.review.filters.sort, Sort.MOST_SURE)
    order = user.listed
    suggestion = user.label(order[0])[1]
    user.press("Right", "Return", "2", "Del")
    user.type("flo")
    user.press("Return")
    user.settle()
    assert [user.label(image) for image in order[:4]] == [
        ("confirmed", suggestion),
        ("confirmed", "fish"),
        ("rejected", None),
        ("confirmed", "flower"),
    ]
    assert (user.listed, user.selected) == (order, [order[4]])

    user.press("Left", "Shift+Del", "Ctrl+Z", "Ctrl+Z", "Ctrl+Z", "Ctrl+Shift+Z")
    user.settle()
    assert user.label(order[2])[0] == "rejected"
    assert user.label(order[3])[0] != "confirmed"

    user.push("Refresh")
    user.settle()
    assert set(user.listed) == set(order[3:])


def test_selecting_by_keys_clicks_and_band_and_dragging_onto_a_class(user, monkeypatch):
    order, columns, area = user.listed, user.grid.places.columns, user.grid.viewport()
    user.click(order[1])
    user.press("Shift+Down")
    assert user.selected == order[1 : columns + 2]
    user.click(order[2], Modifier.ControlModifier)
    assert set(user.selected) == set(order[1 : columns + 2]) - {order[2]}
    user.press("Ctrl+A")
    assert user.selected == order
    user.press("Esc")
    assert user.selected == []

    QTest.mousePress(area, LEFT, pos=QPoint(2, 2))
    QTest.mouseMove(area, user.tile(order[columns + 1]))
    QTest.mouseRelease(area, LEFT, pos=user.tile(order[columns + 1]))
    square = [*order[:2], *order[columns : columns + 2]]
    assert user.selected == square

    monkeypatch.setattr(QDrag, "exec", lambda drag, _: user.drop_on_class("fir", drag.mimeData()))
    QTest.mousePress(area, LEFT, pos=user.tile(order[0]))
    QTest.mouseMove(area, user.tile(order[1]))
    QTest.mouseRelease(area, LEFT, pos=user.tile(order[1]))
    user.settle()
    assert {user.label(image) for image in square} == {("confirmed", "fir")}


def test_filters_and_orders(user):
    filters, snapshot = user.space.review.filters, user.state.snapshot
    user.view(ViewName.ALL)
    assert list(map(user.name, user.listed)) == sorted(user.state.files.relative)
    user.choose(filters.sort, Sort.UNKNOWN)
    assert np.all(np.diff(snapshot.unknown[user.state.rows(user.listed)]) <= 0)
    user.choose(filters.sort, Sort.CLASS)
    assert [section.title for section in user.grid.listing.sections][:3] == user.classes
    user.choose(filters.status, "Confirmed")
    assert sorted(user.listed) == user.having("confirmed")

    user.view(ViewName.TO_REVIEW)
    user.press("Ctrl+F")
    user.type("SNAIL")
    user.press("Return")
    user.settle()
    snails = user.listed
    assert len(snails) == 8
    assert user.state.snapshot.revision == snapshot.revision
    user.click(snails[3])
    user.press("Ctrl+G")
    user.settle()
    assert user.listed[0] == snails[3]
    assert user.listed[1] in snails

    user.click_item(user.space.sidebar.classes, user.space.sidebar.classes.item(1))
    assert {user.label(image)[1] for image in user.listed} == {"fish"}
    assert user.selected == []


def test_a_page_and_all_above_a_confidence_are_one_step_each(user, monkeypatch):
    user.choose(user.space.review.filters.sort, Sort.MOST_SURE)
    examples, suggested = set(user.having("confirmed")), set(user.having("suggested"))
    page = {user.listed[position] for position in user.grid.page()}
    assert 0 < len(page) < len(user.listed)
    user.confirm_page()
    user.settle()
    assert set(user.having("confirmed")) == examples | (page & suggested)
    user.press("Ctrl+Z")
    user.settle()
    assert set(user.having("confirmed")) == examples

    user.push("Accept in bulk")
    user.press("Home")
    assert user.dialog.count.text().startswith(f"{len(suggested)} of {len(suggested)}")
    user.push("Accept")
    user.settle()
    assert set(user.having("accepted")) == suggested
    user.press("Ctrl+Z")
    user.settle()
    assert not user.having("accepted")

    monkeypatch.setattr("fsgui.window.actions.labelling.MAX_SEEN", 5)
    user.view(ViewName.ALL)
    user.press("Ctrl+A", "Return")
    user.push("Accept them unseen")
    user.settle()
    assert (set(user.having("accepted")), set(user.having("confirmed"))) == (suggested, examples)


def test_the_large_view_zooms_steps_and_labels(user):
    order, viewer, inspector = user.listed, user.space.viewer, user.space.inspector
    user.click(order[0])
    user.until(lambda: not inspector.preview.picture.isNull())
    assert inspector.name.text() == user.name(order[0])
    user.press("Space")
    fitted = viewer.view.frame().width()
    user.press("+")
    assert viewer.view.frame().width() > fitted
    user.press("Right", "1")
    assert viewer.view.image == order[2]
    user.press("Ctrl+Return", "Space")
    user.settle()
    assert not viewer.isVisible()
    assert user.label(order[1]) == ("confirmed", "fir")
    assert len(user.having("confirmed")) == 10


def test_a_group_of_unknowns_becomes_a_class_even_with_no_examples(newcomer, job):
    user = newcomer.launch(job.file)
    user.drop(user.space.review, [job.photos])
    user.until(lambda: len(user.listed) == 32)
    user.settle()
    user.view(ViewName.GROUPS)
    group = user.grid.listing.sections[0]
    button = action_box(user.grid.places.header(0), group, user.grid.fontMetrics())
    QTest.mouseClick(user.grid.viewport(), LEFT, pos=button.center())
    user.type("<b>x</b>")
    user.press("Return")
    user.settle()
    assert user.classes == ["<b>x</b>"]
    assert user.having("confirmed") == sorted(group.ids)
    user.press("Ctrl+Z")
    user.settle()
    assert user.classes == []


@pytest.mark.parametrize("side", [160, 280])
def test_groups_follow_a_scan_and_naming_one_confirms_only_what_is_in_sight(newcomer, job, side):
    user = newcomer.launch(job.file)
    user.view(ViewName.GROUPS)
    user.space.review.size_slider.setValue(side)
    user.drop(user.space.review, [job.photos])
    user.until(lambda: len(user.grid.listing.sections) > 1 and not user.space.lister.stale)
    group = user.grid.listing.sections[-1]
    user.grid.section_chosen.emit(group)
    in_sight = set(user.grid.listing.ids[user.grid.page()]) & set(group.ids)
    user.type("new")
    user.press("Return")
    user.settle()
    assert set(user.having("confirmed")) == in_sight
    assert (in_sight == set(group.ids)) == (side == 160)
    if side == 280:
        user.grid.section_chosen.emit(group)
        assert user.selected
        assert set(user.selected) <= set(group.ids) - in_sight
        user.press("Escape")


def test_accepting_in_bulk_says_how_many_and_takes_them_off_the_list(user):
    suggested = user.having("suggested")
    user.click(suggested[0])
    user.press("Ctrl+Shift+A")
    user.dialog.slider.setValue(0)
    assert "The recogniser expects" in user.dialog.risk.text()
    user.push("Accept unchecked")
    user.until(lambda: not set(suggested) & set(user.listed))
    assert user.having("accepted") == suggested
    assert user.window.notices.text.text() == f"Accepted {len(suggested)} suggestions."


def test_unknowns_show_their_nearest_class_and_a_group_is_offered_the_commonest(user):
    fir = next(image for image in user.listed if "fir" in user.name(image))
    fish = [image for image in user.listed if "fish" in user.name(image)][:3]
    user.state.send(Settings.set_threshold(0))
    user.settle()
    assert mark_of(user.state, user.state.row(fir)).caption == "near fir"
    user.state.selection.set([fir, *fish])
    user.push("Label as")
    picker = QApplication.activePopupWidget()
    assert any("3 of 4 are nearest to fish" in each.text() for each in picker.findChildren(QLabel))
    shown = [user.label(tile.pictured.image) for tile in picker.findChildren(Tile)]
    assert shown == [("confirmed", "fish")] * 3
    user.press("Return")
    assert picker.isVisible()
    user.press("Down", "Return")
    user.settle()
    assert {user.label(image) for image in (fir, *fish)} == {("confirmed", "fish")}


@pytest.mark.parametrize(
    "name", ["fir", "None of these", "HerbaceousVegetation", "a bcdefghijklmnop", "🐟 big fish"]
)
def test_a_small_tile_keeps_a_name_whole_on_two_lines(qapp, name):
    font = QFont()
    advance = QFontMetrics(font).horizontalAdvance
    width = round(0.65 * advance(name)) + advance("m")
    lines = two_lines(name, font, width)
    assert "".join(lines).replace(" ", "") == name.replace(" ", "")
    assert max(map(advance, lines)) <= width


def test_a_large_group_shows_more_than_its_core_but_not_its_outliers():
    shown = listing.unknown_groups([np.arange(100, 200)], lambda image: "").ids
    assert (len(shown), shown[0], shown[-1]) == (12, 100, 179)


def test_doubtful_labels_are_listed_until_called_right_and_so_are_duplicates(user, job):
    fish = [image for image in user.listed if "fish" in user.name(image)]
    user.state.send(Labelling.confirm(fish, ["fir"] + ["fish"] * 7))
    user.view(ViewName.DOUBTFUL)
    assert user.listed[0] == fish[0]
    assert user.grid.listing.sections[0][:2] == ("Labelled fir", "looks more like fish")
    user.click(fish[0])
    user.push("Label is right")
    user.settle()
    assert fish[0] not in user.listed + user.selected
    assert user.label(fish[0]) == ("confirmed", "fir")
    user.press("Ctrl+Z")
    user.settle()
    user.push("Refresh")
    user.settle()
    user.click(fish[0])
    user.press("Return")
    user.settle()
    user.view(ViewName.ALL)
    user.view(ViewName.DOUBTFUL)
    assert fish[0] not in user.listed

    original = job.of("snail")[0]
    (job.photos / "copy.jpg").write_bytes(original.read_bytes())
    user.press("Ctrl+R")
    user.settle()
    user.view(ViewName.DUPLICATES)
    groups = [set(map(user.name, section.ids)) for section in user.grid.listing.sections]
    assert any({"copy.jpg", original.name} <= group for group in groups)


def test_sorting_by_similarity_holds_while_a_scan_adds_images(user, job, drawn, tmp_path):
    more = shutil.copytree(drawn.images, tmp_path / "more")
    snail = next(image for image in user.listed if "snail" in user.name(image))
    user.click(snail)
    user.space.library.scan(more)
    user.until(lambda: len(user.state.snapshot.ids) > 41)
    with user.qtbot.waitSignal(user.space.lister.reordered, timeout=120_000):
        user.press("Ctrl+G")
    assert all("snail" in user.name(image) for image in user.listed[:4])
