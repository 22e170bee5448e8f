"""The offer of the vision-language model, names and phrases, with a stand-in that knows colours."""

from fsgui.window.state.query import ViewName
from fsosr import Session
from fsosr.results import Status


def test_from_a_folder_and_names_to_labels(colours, newcomer, tmp_path):
    with Session.open(tmp_path / "job.fsgui", create=True) as session:
        session.scan(tmp_path / "colours")
    user = newcomer.launch(tmp_path / "job.fsgui")
    user.menu("Classes from names")
    user.dialog.text.setPlainText("red\ngreen\nK2: blue\ntype_B7")
    user.push("Add")
    user.until(lambda: len(user.state.snapshot.by_name) == 3 and not user.state.snapshot.behind)
    assert "type_B7" in user.notice

    user.view(ViewName.ALL)
    user.space.review.filters.search.setFocus()
    user.type("all yellow")
    user.until(lambda: user.listed and not user.space.lister.busy)
    assert sorted(map(user.name, user.listed[:8])) == [path.name for path in colours["yellow"]]
    user.click(first := user.listed[0])
    user.press("4")
    user.until(lambda: user.label(first) == (Status.CONFIRMED, "type_B7"))


def test_the_offer_waits_for_a_yes_and_remembers_it(second_network, user, job):
    assert "815 MB" in user.space.review.language_offer.text.text()
    assert user.state.snapshot.backbone == "balanced"
    user.push("Use it")
    user.until(lambda: user.state.snapshot.backbone == "thorough" and not user.state.snapshot.behind)
    assert not user.space.review.language_offer.isVisible()
    user.quit()

    job.file.unlink()
    job.start().close()
    user.launch(job.file).until(lambda: user.state.snapshot.backbone == "thorough")
