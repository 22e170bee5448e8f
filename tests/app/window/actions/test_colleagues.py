"""Importing labels with a preview, settling disagreements, and handing images over."""

from fsgui.window.widgets.marks import mark_of


def test_an_import_is_previewed_and_disagreements_are_settled_one_by_one(user, job, tmp_path):
    examples, new = user.having("confirmed")[:3], user.having("suggested")[0]
    before = [user.label(image) for image in examples]
    paths = [user.state.present_path(image) for image in (*examples, new)] + ["absent.jpg"]
    (tmp_path / "ana.csv").write_text("file,species,second\n" + "".join(f"{p},ant,bee\n" for p in paths))
    user.will_pick(tmp_path / "ana.csv")
    user.press("Ctrl+I")
    user.until(lambda: user.dialog and user.dialog.go.isEnabled())
    user.choose(user.dialog.labels, "second")
    assert "New classes: bee (1).\n\nLine 6: 'absent.jpg'" in user.dialog.details.toPlainText()
    assert "bee" not in user.classes

    user.push("Compare")
    assert (user.dialog.picture.image, user.dialog.theirs.name.text()) == (examples[0], "bee")
    user.press("Right", "Backspace", "Left")
    user.push("Take theirs for the rest")
    user.push("Import")
    user.settle()
    assert not user.dialog
    assert [user.label(image) for image in (*examples, new)] == [before[0], *[("confirmed", "bee")] * 3]
    details = [mark_of(user.state, user.state.row(image)).detail for image in examples[:2]]
    assert details == ["Confirmed by you", "From ana.csv"]

    user.state.selection.set([new])
    user.will_pick(tmp_path / "for Ana")
    user.menu("Hand over")
    user.until(lambda: "Send the whole folder" in user.notice)
    assert (tmp_path / "for Ana" / "for Ana.fsgui").is_file()
    assert (tmp_path / "for Ana" / "photos" / user.name(new)).is_file()
