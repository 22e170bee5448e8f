"""The engine's suggestions can be newer than the screen. Actions save those on the screen."""

import pytest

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


def test_confirming_a_page_spares_a_correction_that_is_not_yet_shown(user):
    page = [user.listed[position] for position in user.grid.page()]
    corrected, rejected, undone = [image for image in page if user.label(image)[0] == "suggested"][:3]
    suggestion = user.label(undone)[1]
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
