"""A trail camera's card in the window."""

import pytest
from PySide6.QtCore import QDate

from fsgui.window.state.query import ViewName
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


def test_ordinary_photos_have_none_of_these_controls(user):
    assert not user.space.review.field_bar.isVisible()
