from dataclasses import replace

from fsgui.window.dialogs.accept import AcceptDialog
from fsosr.session.operations.subjects import Subjects


def test_nothing_is_accepted_in_bulk_from_whole_images_while_the_close_look_is_due(state, monkeypatch):
    dialog = AcceptDialog(state, None)
    dialog.slider.setValue(0)
    assert dialog.unchecked.isEnabled()

    early = replace(state.snapshot, look=state.snapshot.look._replace(coming=True))
    monkeypatch.setattr(state, "snapshot", early)
    state.changed.emit()
    assert not dialog.go.isEnabled()
    assert not dialog.unchecked.isEnabled()
    assert "close look" in dialog.risk.text()
    dialog.reject()


def test_select_all_and_a_key_accept_no_rough_labels_either(newcomer, card):
    with card.start() as session:
        session.subjects.set_look("whole")
        session.settings.set_closed_set()
    user = newcomer.launch(card.file)
    user.until(lambda: user.having("suggested"))
    with user.busy_engine():
        user.state.send(Subjects.set_look("close"))
        user.press("Ctrl+A", "Shift+Return")
    user.settle()
    assert "accept them once the close look" in user.problem
    assert not user.having("accepted")
