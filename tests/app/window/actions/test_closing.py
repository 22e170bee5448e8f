import pytest

from fsosr import Session


@pytest.mark.parametrize("way", ["Quit", "Close session", "New session"])
def test_leaving_waits_for_a_busy_engine_and_says_why(user, job, monkeypatch, way):
    monkeypatch.setattr("fsgui.engine.client.QUIT_SECONDS", 0)
    state = user.state
    user.will_pick(job.file.with_name("other.fsgui"))
    user.click(user.listed[0])
    with user.busy_engine():
        user.type("last")
        user.press("Return", "Del")
        user.menu(way)
        if way == "New session":
            user.push("Guess it")
        user.until(lambda: user.dialog)
        assert "2 changes" in user.dialog.reason.text()
        assert user.state is state
    user.until(lambda: user.state is not state)
    assert user.window.isVisible() == (way != "Quit")
    if way == "New session":
        user.settle()
        assert user.state.path.name == "other.fsgui"
    user.quit()
    with Session.open(job.file) as session:
        answers = [(each.status, each.label) for each in session.results()]
    assert answers.count(("confirmed", "last")) == answers.count(("rejected", "")) == 1


def test_the_user_may_stay_or_give_up_and_a_failed_change_keeps_the_session_open(user):
    state, image = user.state, user.listed[0]
    user.click(image)
    with user.busy_engine():
        user.press("1", "Ctrl+W")
        user.until(lambda: user.dialog)
        user.press("Return")
    user.until(lambda: state.saved)
    assert (user.state, user.label(image)) == (state, ("confirmed", "fir"))

    with user.busy_engine():
        user.menu("New class")
        user.type("fir")
        user.press("Return", "Ctrl+W")
        user.until(lambda: user.dialog)
    user.until(lambda: user.problem)
    assert (user.state, user.dialog) == (state, None)

    with user.busy_engine():
        user.space.labelling.assign("fish")
        user.menu("Close session")
        user.until(lambda: user.dialog)
        user.push("Close without waiting")
        assert user.window.start_page.isVisible()


def test_a_dialog_does_not_outlive_its_session(user):
    user.menu("Subjects and events")
    user.state.link.refused.emit("The engine keeps stopping.")
    assert (user.state, user.dialog) == (None, None)
