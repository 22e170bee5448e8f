"""The tiles that have no suggestion to agree to: unknown images, and rejections that a new class reopens."""

from dataclasses import replace

from fsgui.window.state.query import ViewName
from fsgui.window.widgets.marks import mark_of
from fsosr.session.operations.settings import Settings


def mark(user, image):
    return mark_of(user.state, user.state.row(image))


def test_one_key_gives_each_unknown_the_class_that_its_tile_names(user):
    user.state.send(Settings.set_threshold(0.0))
    user.view(ViewName.UNKNOWN)
    user.click(user.listed[-3])
    user.press("Shift+Right", "Shift+Right")
    named = {image: ("confirmed", mark(user, image).nearest) for image in user.selected}
    user.press(".")
    user.settle()
    assert len(named) == 3
    assert {image: user.label(image) for image in named} == named


def test_that_key_never_passes_an_image_as_background(user):
    user.click(image := user.having("unknown")[0])
    snapshot = user.state.snapshot
    user.state.snapshot = replace(snapshot, background=int(snapshot.best[user.state.row(image)]))
    user.press(".")
    assert user.state.saved
    user.press("Esc")


def test_confirm_page_stays_until_its_amber_tiles_are_answered(user):
    user.space.review.size_slider.setValue(160)
    bar = user.grid.verticalScrollBar()
    amber = [user.listed[at] for at in user.grid.page() if user.label(user.listed[at])[0] == "unknown"]
    user.press("Ctrl+Return")
    assert (bar.value(), user.selected) == (0, amber[:1])
    with user.busy_engine():
        for image in amber:
            user.state.selection.set([image])
            user.press("Del")
        bar.setValue(0)
        user.press("Ctrl+Return")
        assert bar.value() > 0


def test_a_rejected_image_comes_up_again_once_its_class_exists(newcomer, job):
    snails = job.of("snail")
    with job.start() as session:
        session.reject(snails[:2])
        session.confirm(snails[2:], "snail")
        session.settings.set_threshold(0.9)
    user = newcomer.launch(job.file)
    first, second = user.listed[:2]
    assert {user.name(first), user.name(second)} == {path.name for path in snails[:2]}
    assert (mark(user, first).caption, user.step[:22]) == ("near snail", "Look again at 2 images")
    user.click(first)
    user.press(".")
    assert "in place of 1 answer of yours" in user.notice
    user.press("Del")
    user.settle()
    assert (user.label(first), user.label(second)) == (("confirmed", "snail"), ("rejected", None))
    assert not user.state.snapshot.reopened.any()
