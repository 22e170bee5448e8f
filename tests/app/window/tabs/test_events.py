"""A trail camera's card in the window."""

from dataclasses import replace

import pytest
from PySide6.QtCore import QDate, QPoint, Qt
from PySide6.QtTest import QTest

from fsgui.window.state.query import ViewName
from fsgui.window.widgets.marks import mark_of
from fsgui.window.widgets.painting import place_box
from fsosr.images.region import WHOLE
from tests.engine.cards import FRAMES, VISITS


@pytest.fixture
def ecologist(newcomer, card):
    card.start().close()
    user = newcomer.launch(card.file)
    user.until(lambda: user.listed)
    assert len(user.listed) == len(VISITS)
    return user


def frames_of(user, image):
    return user.state.snapshot.ids[user.state.files.grouping.frames(user.state.row(image))].tolist()


def test_one_key_labels_an_event_and_another_corrects_it(ecologist):
    user, image = ecologist, ecologist.listed[0]
    others = [frame for frame in frames_of(user, image) if frame != image]
    assert len(others) == FRAMES - 1
    for key, name in (("3", "flower"), ("2", "fish")):
        user.click(image)
        user.press(key)
        user.settle()
        assert user.label(image) == ("confirmed", name)
        assert {user.label(frame) for frame in others} == {("accepted", name)}
    assert "Handed on from its event" in mark_of(user.state, user.state.row(others[0])).detail
    user.press("Ctrl+T")
    user.until(lambda: len(user.listed) == FRAMES * (len(VISITS) - 1))
    user.click(user.listed[0])
    user.press("1")
    user.settle()
    assert len(user.having("accepted")) == len(others)


def test_the_large_view_steps_through_the_event_and_brightens_it(ecologist):
    user, viewer, order = ecologist, ecologist.space.viewer, ecologist.listed
    user.click(order[1])
    user.press("Space", "Up", "Up", "Down")
    assert viewer.view.image == frames_of(user, order[1])[1]
    user.press("Down", "Right")
    assert viewer.view.image == order[2]

    def lightness():
        return viewer.view.grab().toImage().pixelColor(viewer.view.rect().center()).lightness()

    user.until(lambda: not viewer.view.picture.isNull())
    before = lightness()
    viewer.tones.brightness.setValue(-20)
    assert lightness() < before


def test_the_grid_is_filtered_by_date(ecologist):
    user, days = ecologist, ecologist.space.review.field_bar.days
    user.view(ViewName.ALL)
    days.popup.popup(days.pos())
    days.first.setDate(QDate(2024, 5, 2))
    days.last.setDate(QDate(2024, 5, 2))
    user.push("Show", days.popup)
    assert [user.name(image) for image in user.listed] == [f"north/IMG_{n:04}.JPG" for n in range(6, 12)]
    user.view(ViewName.TO_REVIEW)
    days.popup.popup(days.pos())
    days.first.setDate(QDate(2030, 1, 1))
    user.push("Show", days.popup)
    user.until(lambda: user.space.review.empty.title.text() == "No image matches")


def test_ordinary_photos_have_none_of_these_controls(user):
    assert not user.space.review.field_bar.isVisible()


def test_suggestions_are_called_rough_while_the_close_look_is_coming(ecologist):
    state = ecologist.state
    state.snapshot = replace(state.snapshot, look=state.snapshot.look._replace(close=False, coming=True))
    state.changed.emit()
    assert ecologist.space.review.field_bar.look.text().startswith("Rough until")
    assert not ecologist.space.review.language_offer.isVisible()


def test_tiles_show_the_subject_and_dragging_its_box_corrects_it(ecologist):
    user, state = ecologist, ecologist.state
    image = next(each for each in user.listed if user.name(each) < "north/IMG_0003")
    assert user.space.review.field_bar.look.text() == "Close look"
    user.until(lambda: state.tile(image)[1] != WHOLE)
    user.press("Ctrl+B")
    assert state.tile(image)[1] == WHOLE

    user.click(image)
    user.press("Ctrl+Shift+B")
    view, editor = user.space.viewer.view, user.space.viewer.boxes.editor
    user.push("Anomaly map", user.space.viewer)
    user.until(lambda: not view.overlay.isNull() and not view.picture.isNull())
    found = state.subject_box(state.row(image))
    middle = place_box(found, view.frame()).center().toPoint()
    QTest.mousePress(editor, Qt.MouseButton.LeftButton, pos=middle)
    QTest.mouseMove(editor, middle - QPoint(0, round(view.frame().height() / 5)))
    QTest.mouseRelease(editor, Qt.MouseButton.LeftButton)
    user.settle()
    moved = found._replace(top=found.top - 0.2, bottom=found.bottom - 0.2)
    assert state.subject_box(state.row(image)) == pytest.approx(moved, abs=0.01)
    user.push("Remove box")
    user.settle()
    assert state.subject_box(state.row(image)) == pytest.approx(found)


def test_the_dialog_sets_the_look_the_background_class_and_the_gap(ecologist):
    user = ecologist
    user.menu("Subjects and events")
    user.push("whole")
    user.dialog.background.setCurrentText("flower")
    user.dialog.gap.setValue(0)
    user.push("Apply")
    user.settle()
    snapshot = user.state.snapshot
    assert (snapshot.look.close, user.state.classes[snapshot.background].name) == (False, "flower")
    assert not user.space.review.field_bar.stack.isVisible()
    user.menu("Subjects and events")
    user.until(user.dialog.line.isVisible)
    promise = user.state.snapshot.pass_line
    assert "of empty frames" in user.dialog.line.currentText()
    user.dialog.line.setCurrentIndex(0)
    user.push("Apply")
    user.settle()
    assert user.state.snapshot.pass_line != promise
