"""A batch of parts in the window."""

import pytest

from fsgui.window.state.query import Sort


@pytest.fixture
def inspector(newcomer, line):
    user = newcomer.launch(line.file)
    user.until(lambda: user.grid.listing.sections)
    return user


def test_the_worst_parts_come_first_and_the_batch_ends_in_its_page(inspector, line):
    user = inspector
    flagged, passed = user.grid.listing.sections
    assert (user.space.lister.query.sort, flagged.title, passed.title) == (Sort.WORST, "Flagged", "Passed")
    assert not any("good" in user.name(image) for image in user.listed[:4])
    assert user.step.startswith(f"Check {len(flagged.ids)} parts")

    user.click(worst := user.listed[0])
    pair = user.space.inspector.same_place.pair
    user.until(lambda: len(pair.tiles) == 2)
    suspect, good = (tile.pictured for tile in pair.tiles)
    assert (suspect.image, user.label(good.image), suspect.part) == (worst, ("confirmed", "good"), good.part)

    while "Check" in user.step:
        user.press("F5")
        user.click(image := user.listed[0])
        user.type(user.name(image).removesuffix(".jpg").partition("-")[2])
        user.press("Return")
        user.settle()
    user.push("Export", user.space.job_bar)
    user.until(user.dialog.go.isEnabled)
    user.push("Export")
    user.until(lambda: "The yield is 60%" in user.notice)
    assert (line.file.parent / "job-inspection.html").exists()
