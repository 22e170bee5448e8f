"""The tiles that have no suggestion to agree to: unknown images, and rejections that a new class reopens."""

from dataclasses import replace
from itertools import groupby

import numpy as np
from PySide6.QtCore import Qt

from fsgui.window.state.query import Sort, ViewName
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


def test_most_sure_first_ends_with_the_amber_tiles_in_runs_of_one_class(user):
    user.state.send(Settings.set_threshold(float(np.nanmedian(user.state.snapshot.unknown))))
    user.settle()
    user.choose(user.space.review.filters.sort, Sort.MOST_SURE)
    rows, snapshot = user.state.rows(user.listed), user.state.snapshot
    is_amber = snapshot.is_amber[rows]
    runs = [best for best, _ in groupby(snapshot.best[rows[is_amber]])]
    assert is_amber.tolist() == sorted(is_amber)
    assert 1 < len(runs) == len(set(runs))


def test_that_key_never_passes_an_image_as_background(user):
    user.click(image := user.having("unknown")[0])
    snapshot = user.state.snapshot
    user.state.snapshot = replace(snapshot, background=int(snapshot.best[user.state.row(image)]))
    user.press(".")
    assert user.state.saved
    user.press("Esc")


def test_an_enter_that_stays_down_answers_no_question_that_it_raised(user, monkeypatch):
    user.click(user.having("unknown")[0])
    user.press("Return")
    user.hold(Qt.Key.Key_Return)
    assert user.state.saved
    user.press("Esc", "Ctrl+A")
    monkeypatch.setattr("fsgui.window.actions.labelling.MAX_SEEN", 1)
    user.press("Return")
    user.hold(Qt.Key.Key_Return)
    assert (user.dialog.windowTitle()[:18], user.state.saved) == ("Have you looked at", True)
    user.press("Return")
    assert not user.state.saved


def test_one_key_labels_very_many_images_only_after_a_question(user, monkeypatch):
    monkeypatch.setattr("fsgui.window.actions.labelling.MAX_SEEN", 5)
    listed = set(user.listed)
    user.press("Ctrl+A", "Del")
    assert user.state.saved
    user.push("Label them")
    user.settle()
    assert set(user.having("rejected")) == listed


def test_confirm_page_stays_until_its_amber_tiles_are_answered(user):
    user.space.review.size_slider.setValue(160)
    bar = user.grid.verticalScrollBar()
    amber = [user.listed[at] for at in user.grid.page() if mark(user, user.listed[at]).is_amber]
    user.confirm_page()
    assert (bar.value(), user.selected) == (0, amber[:1])
    with user.busy_engine():
        for image in amber:
            assert (bar.value(), user.selected) == (0, [image])
            user.press("Del")
        assert bar.value() > 0


def test_a_weak_suggestion_is_amber_and_is_confirmed_only_by_itself(user):
    snapshot = user.state.snapshot
    weak, plain = [user.listed[at] for at in user.grid.page() if not mark(user, user.listed[at]).is_amber][:2]
    name, confidence = user.label(weak)[1], snapshot.confidence.copy()
    confidence[user.state.row(weak)] = 0.09
    user.look_at_page()
    with user.busy_engine():
        user.state.snapshot = replace(snapshot, confidence=confidence)
        assert (mark(user, weak).caption, mark(user, weak).is_amber) == (f"{name}?", True)
        user.click(plain)
        user.state.selection.set([weak, plain])
        user.press("Return", "Ctrl+Return")
    user.settle()
    assert (user.label(plain)[0], user.label(weak)) == ("confirmed", ("suggested", name))
    user.state.snapshot = replace(user.state.snapshot, confidence=confidence)
    user.state.selection.set([weak])
    user.press("Return")
    user.settle()
    assert user.label(weak) == ("confirmed", name)


def test_a_rejected_image_comes_up_again_once_its_class_exists(newcomer, job):
    snails = job.of("snail")
    with job.start() as session:
        session.reject(snails[:2])
        session.confirm(snails[2:], "snail")
        session.settings.set_threshold(0.9)
    user = newcomer.launch(job.file)
    first, second = user.listed[:2]
    assert {user.name(first), user.name(second)} == {path.name for path in snails[:2]}
    user.space.lister.change(sort=Sort.NAME)
    user.settle()
    user.push("Show them")
    user.settle()
    assert set(user.listed[:2]) == {first, second}
    assert (mark(user, first).caption, user.step[:22]) == ("near snail", "Look again at 2 images")
    user.click(first)
    user.press(".")
    assert "in place of 1 answer of yours" in user.notice
    user.press("Del")
    user.settle()
    assert (user.label(first), user.label(second)) == (("confirmed", "snail"), ("rejected", None))
    assert not user.state.snapshot.reopened.any()
