from dataclasses import replace

from fsgui.window.dialogs.accept import AcceptDialog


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
