"""The engine's suggestions can be newer than the screen. Actions save those on the screen."""

import pytest

from fsgui.window.state.query import Sort, ViewName
from fsosr.session.operations.labelling import Labelling


@pytest.mark.parametrize(
    ("keys", "status"),
    [
        (["Return"], "confirmed"),
        (["Shift+Return"], "accepted"),
        (["Ctrl+Shift+A", "Home"], "accepted"),
    ],
)
def test_an_action_saves_the_suggestions_on_the_screen(user, keys, status):
    shown = {image: user.label(image)[1] for image in user.having("suggested")}
    firs = [image for image in user.having("confirmed") if user.label(image)[1] == "fir"]
    assert "fir" in shown.values()
    user.click(user.listed[0])
    user.state.selection.set(list(shown))
    with user.busy_engine():
        # By the time that the action arrives, the engine would call every fir a tree.
        user.state.send(Labelling.confirm(firs, "tree"))
        user.press(*keys)
        if len(keys) > 1:
            user.push("Accept unchecked", user.dialog)
    user.settle()
    assert {image: user.label(image) for image in shown} == {
        image: (status, name) for image, name in shown.items()
    }


@pytest.mark.parametrize("view", [ViewName.TO_REVIEW, ViewName.ALL])
def test_confirming_a_page_leaves_the_suggestions_that_changed_in_sight(user, view):
    user.view(view)
    user.choose(user.space.review.filters.sort, Sort.NAME)
    user.click(user.listed[0])
    page = [user.listed[position] for position in user.grid.page()]
    firs = [image for image in user.having("confirmed") if user.label(image)[1] == "fir"]
    before = {image: user.label(image) for image in page}
    user.state.send(Labelling.confirm(firs, "tree"))
    user.settle()
    changed = [image for image in page if before[image] != user.label(image) == ("suggested", "tree")]
    assert changed
    user.confirm_page()
    assert "changed while in sight" in user.notice
    user.settle()
    assert {user.label(image)[0] for image in changed} == {"suggested"}
    assert "confirmed" in {user.label(image)[0] for image in page if image not in firs}

    for _ in user.listed:
        if user.label(changed[-1])[0] == "suggested":
            user.look_at_page()
            user.press("Del" if user.label(user.selected[0])[0] == "unknown" else "Ctrl+Return")
            user.settle()
    assert {user.label(image) for image in changed} == {("confirmed", "tree")}


def test_confirming_a_page_leaves_a_tile_that_has_no_picture_yet(user, monkeypatch):
    page = [user.listed[position] for position in user.grid.page()]
    blank, shown = [image for image in page if user.label(image)[0] == "suggested"][:2]
    user.look_at_page()
    get = user.state.thumbnails.get
    monkeypatch.setattr(
        user.state.thumbnails,
        "get",
        lambda image, *more, **named: None if image == blank else get(image, *more, **named),
    )
    user.press("Ctrl+Return")
    assert "1 tile had no picture yet" in user.notice
    user.settle()
    assert (user.label(blank)[0], user.label(shown)[0]) == ("suggested", "confirmed")


def test_confirming_a_page_spares_a_correction_that_is_not_yet_shown(user):
    page = [user.listed[position] for position in user.grid.page()]
    corrected, rejected, undone = [image for image in page if user.label(image)[0] == "suggested"][:3]
    suggestion = user.label(undone)[1]
    user.look_at_page()
    with user.busy_engine():
        user.click(corrected)
        user.type("new")
        user.press("Return")
        user.click(rejected)
        user.press("Del")
        user.click(undone)
        user.press("Del", "Ctrl+Z", "Ctrl+Return")
    user.settle()
    labels = [user.label(image) for image in (corrected, rejected, undone)]
    assert labels == [("confirmed", "new"), ("rejected", None), ("confirmed", suggestion)]
