"""Whatever keys and clicks come, only what is highlighted gets a label, and no answer is replaced unsaid."""

import random

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from fsgui.window.actions.labelling import OUT_OF_SIGHT
from fsgui.window.state.query import ViewName
from fsosr.session.operations.settings import Settings

LABELLING = ["1", "2", "3", "1", "2", "Return", ".", "Del", "Shift+Del", "Shift+Return"]
SELECTING = ["Right", "Down", "Shift+Right", "Shift+Down", "Ctrl+Down", "Ctrl+A", "Esc"]
TURNING = ["Space", "Space", "Ctrl+1", "Ctrl+4", "F5"]
STEPS = 100


def stored(user):
    return {
        image: label
        for image in user.state.snapshot.ids.tolist()
        if (label := user.label(image))[0] in ("confirmed", "accepted", "rejected")
    }


def highlighted(user):
    """What the window draws as selected, provided that some of it is on the screen."""
    grid = user.grid
    if user.space.viewer.isVisible():
        return {user.space.viewer.view.image}
    positions = grid.selected.nonzero()[0].tolist()
    on_screen = any(grid.places.tile(at).intersects(grid.in_sight()) for at in positions)
    return {user.listed[at] for at in positions} if grid.isVisible() and on_screen else set()


def look_around(user, rng):
    """Do something that must not change a label."""
    examples = [tile for tile in user.space.inspector.why.nearest.tiles if tile.isVisible()]
    match rng.choice(
        ["key", "click"] * 4 + ["turn", "turn", "scroll", "example", "example", "view", "elsewhere"]
    ):
        case "key":
            user.press(rng.choice(SELECTING))
        case "turn":
            user.press(rng.choice(TURNING))
        case "click":
            user.press("Ctrl+1")
            if not user.listed:
                user.view(ViewName.ALL)
            modifiers = [Qt.KeyboardModifier.NoModifier] * 2 + [Qt.KeyboardModifier.ControlModifier]
            user.click(rng.choice(user.listed), rng.choice(modifiers))
        case "scroll":
            bar = user.grid.verticalScrollBar()
            bar.setValue(rng.randint(0, bar.maximum()))
        case "example" if examples:
            selected = user.selected
            QTest.mouseClick(rng.choice(examples), Qt.MouseButton.LeftButton)
            user.until(lambda: user.dialog)
            user.press("1", "Right", "Esc")
            assert user.selected == selected
        case "view":
            user.view(rng.choice([ViewName.ALL, ViewName.GROUPS, ViewName.GROUPS, ViewName.TO_REVIEW]))
        case "elsewhere":
            # The map can select images that the grid does not list.
            user.press("Ctrl+4")
            user.state.selection.set(rng.sample(user.state.snapshot.ids.tolist(), 5))
            user.press("Ctrl+1")


@pytest.mark.parametrize("seed", [0, 1])
def test_random_keys_and_clicks_label_only_what_is_highlighted(user, seed):
    rng, notices, labelled, replaced = random.Random(seed), [], 0, 0
    user.state.notice.connect(notices.append)
    user.state.send(Settings.set_threshold(0.0 if seed else None))
    user.space.review.size_slider.setValue(200)
    user.view(ViewName.GROUPS if seed else ViewName.ALL)
    for _ in range(STEPS):
        before, shown, selected = stored(user), highlighted(user), user.selected
        notices.clear()
        if rng.random() < 0.5:
            look_around(user, rng)
            shown = set()
        else:
            user.press(rng.choice(LABELLING))
            if QApplication.activePopupWidget():
                user.press("Down", "Return")
            assert len(user.selected) <= len(selected)
        user.settle()
        after = stored(user)
        changed = {image for image in before | after if before.get(image) != after.get(image)}
        assert changed <= shown
        labelled += bool(changed)
        if any(before.get(image, ("",))[0] in ("confirmed", "rejected") for image in changed):
            replaced += 1
            assert any(" of yours " in notice for notice in notices)
    assert labelled > replaced > 0


def test_a_key_first_shows_a_selection_that_was_scrolled_away(user):
    user.space.review.size_slider.setValue(280)
    image = user.listed[0]
    user.click(image)
    user.grid.scroll_to_top(len(user.listed) - 1)
    user.press("2")
    assert (user.notice, user.state.saved, highlighted(user)) == (OUT_OF_SIGHT, True, {image})
    with user.busy_engine():
        user.press("2", "Left", "1")
    assert user.notice.startswith("Replaced 1 answer of yours (“fish”) with “fir”.")
