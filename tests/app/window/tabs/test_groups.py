"""Naming groups of unknowns by keyboard."""

import pytest

from fsgui.window.state.query import ViewName


@pytest.fixture
def groups(newcomer, job):
    user = newcomer.launch(job.file)
    user.drop(user.space.review, [job.photos])
    user.until(lambda: len(user.listed) == 32)
    user.settle()
    user.view(ViewName.GROUPS)
    user.grid.setFocus()
    return [section.ids.tolist() for section in user.grid.listing.sections]


def test_typing_names_one_group_after_another_and_a_digit_between_them_labels_nothing(newcomer, groups):
    user = newcomer
    user.type("first")
    user.press("Return")
    user.settle()
    user.press("1")
    assert not user.selected
    user.press("Ctrl+Down", "Shift+Left")
    user.type("second")
    user.press("Return")
    user.settle()
    assert user.having("confirmed") == sorted(groups[0] + groups[1][:-1])
    user.type("t")
    assert user.selected == groups[2]
    user.press("Esc", "Ctrl+Up")
    assert user.selected == groups[1][-1:]


def test_digits_label_one_tile_each_and_a_name_for_the_group_spares_those_answers(newcomer, groups):
    user, group = newcomer, groups[0]
    user.click(group[0])
    user.type("first")
    user.press("Return")
    user.settle()
    user.press("1", "Del")
    assert user.selected == group[3:4]
    user.settle()
    user.press("Esc")
    user.type("second")
    user.press("Return")
    user.settle()
    answers = [("confirmed", "first")] * 2 + [("rejected", None)]
    assert list(map(user.label, group)) == answers + [("confirmed", "second")] * len(group[3:])


def test_images_that_scroll_out_of_sight_leave_the_selected_group(newcomer, groups):
    user = newcomer
    user.press("Ctrl+Down")
    assert user.selected == groups[0]
    user.grid.scroll_to_top(len(groups[0]))
    assert not user.selected
