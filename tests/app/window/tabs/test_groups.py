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


def test_typing_names_a_group_and_moves_on_to_the_whole_next_one(newcomer, groups):
    user = newcomer
    user.type("first")
    user.press("Return")
    assert user.selected == groups[1]
    user.press("Shift+Left")
    user.type("second")
    user.press("Return")
    assert user.selected == groups[2]
    user.settle()
    assert user.having("confirmed") == sorted(groups[0] + groups[1][:-1])
    user.press("Ctrl+Up")
    assert user.selected == groups[1][-1:]
    user.press("Ctrl+Down", "Left", "Del")
    assert user.selected == groups[2][:-2] + groups[2][-1:]


def test_images_that_scroll_out_of_sight_leave_the_selected_group(newcomer, groups):
    user = newcomer
    user.press("Ctrl+Down")
    assert user.selected == groups[0]
    user.grid.scroll_to_top(len(groups[0]))
    assert not user.selected
