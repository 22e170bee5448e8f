"""The job: asking for it, saying a guess, and leading the user from the first drop to the export."""

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QSlider,
    QTabBar,
)

from fsgui.window.panels.sidebar.sidebar import COUNT
from fsgui.window.shell.commands import REDO
from fsgui.window.state.query import ViewName
from fsosr.jobs import JOBS


def controls(window):
    """Each menu, tab and row of a list counts as one."""
    kinds = QAbstractButton, QComboBox, QLineEdit, QSlider
    return (
        len(window.menuBar().actions())
        + sum(each.isVisible() for kind in kinds for each in window.findChildren(kind))
        + sum(each.count() for each in window.findChildren(QTabBar) if each.isVisible())
        + sum(each.model().rowCount() for each in window.findChildren(QAbstractItemView) if each.isVisible())
    )


def test_new_session_asks_for_the_job_and_each_starts_with_at_most_15_controls(newcomer, tmp_path):
    user = newcomer.launch()
    user.will_pick(tmp_path / "new.fsgui")
    user.push("New session")
    user.dialog.cards["cameras"].click()
    user.settle()
    assert user.state.snapshot.job == "cameras"
    first_steps = set()
    for name, job in JOBS.items():
        user.push(user.space.job_bar.job.text())
        user.dialog.cards[name].click()
        user.settle()
        assert user.space.job_bar.job.text() == job.title
        assert controls(user.window) <= 15
        first_steps.add(user.space.review.empty.title.text())
    assert len(first_steps) == len(JOBS)


def test_new_session_neither_proposes_nor_takes_over_an_earlier_one(newcomer, tmp_path, monkeypatch):
    (earlier := tmp_path / "Untitled.fsgui").touch()
    monkeypatch.setattr("fsgui.window.actions.sessions.documents_folder", lambda: tmp_path)
    proposed = []

    def pick_the_earlier(parent, title, proposal, *_, **__):
        proposed.append(proposal)
        return str(earlier), ""

    monkeypatch.setattr(QFileDialog, "getSaveFileName", pick_the_earlier)
    user = newcomer.launch()
    user.push("New session")
    user.dialog.cards["parts"].click()
    assert proposed == [str(tmp_path / "Untitled-2.fsgui")]
    assert (user.problem[:29], user.state) == ("Untitled.fsgui exists already", None)


def test_a_dropped_folder_gets_a_guess_with_its_reason_which_can_be_changed(newcomer, card):
    user = newcomer.launch()
    user.will_pick(card.file)
    user.drop(user.window.start_page, [card.photos])
    user.until(lambda: user.state and user.state.is_open and user.listed)
    user.settle()
    notice = user.space.review.guessed_job
    assert notice.isVisible()
    assert notice.text.text().startswith("The job seems to be “cameras”, because")
    assert "empty frames" in user.step
    user.push("Show a sample")
    user.until(lambda: user.space.lister.query.view is ViewName.CHOSEN and user.listed)
    events = user.state.files.grouping.event
    assert sorted(events[user.state.rows(user.listed)]) == sorted(set(events))
    assert not user.state.shows_subjects
    user.view(ViewName.TO_REVIEW)
    assert user.state.shows_subjects
    user.push("Change…")
    user.dialog.cards["images"].click()
    user.settle()
    assert (user.state.snapshot.job, notice.isVisible()) == ("images", False)


def test_the_top_line_leads_from_the_first_answer_to_the_export(user, monkeypatch):
    monkeypatch.setattr("fsgui.window.state.next_step.FIRST_ANSWERS", 1)
    bar = user.space.job_bar
    assert (user.step[:13], bar.done.text()) == ("Answer a page", "0% done")
    user.click(user.having("suggested")[0])
    user.press("Return")
    user.settle()
    assert (user.step, bar.done.text()) == ("Answer the last 31 images.", "3% done")
    user.press("Ctrl+A", "1")
    user.settle()
    assert bar.done.text() == "100% done"
    user.push("Export", bar)
    user.until(user.dialog.go.isEnabled)
    user.push("Export")
    user.until(lambda: user.step == "Done. The labels were exported to job-folders.")
    user.press("Ctrl+Z")
    user.until(lambda: user.step.startswith("Answer the last"))


@pytest.mark.parametrize(("source", "noun"), [("job", "image"), ("card", "event")])
def test_the_sidebar_the_header_and_the_histogram_count_alike(newcomer, request, source, noun):
    (job := request.getfixturevalue(source)).start().close()
    user = newcomer.launch(job.file)
    review, entries = user.space.review, user.space.sidebar.views.entries

    def in_sidebar(view):
        return int(entries[view].data(COUNT) or 0)

    user.until(lambda: user.listed)
    before = in_sidebar(ViewName.TO_REVIEW)
    assert before == len(user.listed)
    user.click(user.listed[0])
    user.press("Ctrl+L")
    assert QApplication.activePopupWidget().accessibleName() == f"Label 1 {noun} as"
    user.press("Esc", "1")
    user.settle()
    assert in_sidebar(ViewName.TO_REVIEW) == before - 1
    assert review.filters.count.text() == f"{before - 1} {noun}s"
    fitting, unknown = (int(caption.split()[0]) for caption in review.threshold.chart.captions[::2])
    assert (fitting + unknown, unknown) == (before - 1, in_sidebar(ViewName.UNKNOWN))
    user.press("Ctrl+T")
    sides = (int(caption.split()[0]) for caption in review.threshold.chart.captions[::2])
    assert sum(sides) == in_sidebar(ViewName.TO_REVIEW)


def test_a_command_that_does_not_apply_says_why(user):
    user.press("Ctrl+T")
    assert user.notice.startswith("There are no events to stack")
    confirm = next(each for each in user.window.menus.actions.values() if "&Confirm\t" in each.text())
    assert (confirm.isEnabled(), confirm.toolTip()[:24]) == (False, "Select some images first")
    assert user.window.menus.actions[REDO].toolTip() == "There is nothing to redo."
    toast = user.window.notices
    assert toast.x() >= user.space.inspector.mapTo(user.window, user.space.inspector.rect().topLeft()).x()
    user.state.problem.emit("A problem that comes later must not hide the notice.")
    assert not toast.geometry().intersects(user.window.problems.geometry())


def test_help_opens_the_guide_to_the_job_and_follows_its_links(user):
    user.menu("Manual")
    manual = user.dialog
    assert manual.text.toPlainText().startswith("Build a data set")
    manual.text.anchorClicked.emit(QUrl("window.md#map"))
    assert manual.pages.currentItem().text() == "The window"
    assert manual.text.verticalScrollBar().value() > 0
    user.push("Back")
    assert manual.pages.currentItem().text() == "Build a data set"
    user.push("Close")


def test_the_order_follows_a_scan_although_the_drop_left_the_pointer_on_the_grid(user, strange_batch):
    lister, before = user.space.lister, user.listed
    user.grid.setAttribute(Qt.WidgetAttribute.WA_UnderMouse)
    user.drop(user.space.review, [strange_batch])
    user.until(lambda: len(user.listed) == len(before) + 12)
    user.settle()
    user.until(lambda: not lister.stale)
    assert user.listed[: len(before)] != before


def test_the_key_of_another_job_s_tab_says_why_it_does_nothing(user):
    notices = []
    user.state.notice.connect(notices.append)
    user.press("Ctrl+6")
    assert notices[-1].startswith("That is for camera traps.")
