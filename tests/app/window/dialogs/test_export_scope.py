from PySide6.QtCore import Qt

from fsgui.window.state.query import ViewName


def test_an_export_takes_the_view_or_the_selection_and_the_ticked_classes(user, job):
    def counts(text):
        user.until(lambda: f"write {text}" in user.dialog.counts.text())

    user.view(ViewName.ALL)
    fir, fish = (
        next(each for each in user.listed if user.label(each) == ("suggested", name))
        for name in ("fir", "fish")
    )
    user.click(fir)
    user.click(fish, Qt.KeyboardModifier.ControlModifier)
    user.push("Export…")
    user.push("Include the suggestions")
    scope = user.dialog.scope
    user.choose(scope.images, f"The current view ({len(user.listed)})")
    counts(f"{sum(user.label(each)[1] is not None for each in user.listed)} images")
    user.choose(scope.images, "The selection (2)")
    user.push("Leave out duplicates")
    counts("2 images")
    scope.classes.findItems("fir", Qt.MatchFlag.MatchExactly)[0].setCheckState(Qt.CheckState.Unchecked)
    counts("1 image")

    user.push("Export")
    user.settle()

    assert [path.name for path in job.file.parent.glob("job-folders/*/*")] == [user.name(fish)]
