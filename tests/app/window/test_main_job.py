from fsgui.window.state.query import ViewName


def test_from_the_start_page_to_an_export(newcomer, job):
    user = newcomer.launch()
    user.will_pick(job.file)
    user.push("New session")
    user.dialog.cards["images"].click()
    user.settle()
    assert user.space.review.empty.title.text() == "Start with a few examples"

    user.drop(user.space.sidebar, [job.support])
    user.until(lambda: user.classes == ["fir", "fish", "flower"])
    user.drop(user.space.review, [job.photos])
    user.until(lambda: len(user.listed) == 32)
    user.settle()
    snail = next(image for image in user.listed if "snail" in user.name(image))
    user.click(snail)
    user.type("snail")
    user.press("Return")
    assert user.space.status.saved.text() == "Saving…"
    user.until(lambda: user.space.status.saved.text() == "Saved")
    user.view(ViewName.ALL)
    user.quit()

    user.launch()
    user.click_item(user.window.start_page.recent, user.window.start_page.recent.item(0))
    user.settle()
    assert user.space.lister.query.view is ViewName.ALL
    assert user.label(snail) == ("confirmed", "snail")
    user.press("Ctrl+E")
    user.until(lambda: "10 images" in user.dialog.counts.text() and user.dialog.go.isEnabled())
    user.push("Export")
    user.until(lambda: user.notice.startswith("Exported"))
    counts = {folder.name: len(list(folder.iterdir())) for folder in job.file.parent.glob("job-folders/*/")}
    assert counts == {"fir": 3, "fish": 3, "flower": 3, "snail": 1}

    user.press("Ctrl+Z")
    user.until(lambda: "snail" not in user.classes)


def test_a_file_that_is_no_session_is_refused_in_a_sentence(newcomer, tmp_path):
    (tmp_path / "notes.fsgui").write_text("not a session")
    user = newcomer.launch()
    user.drop(user.window.start_page, [tmp_path / "notes.fsgui"])
    user.until(lambda: user.problem)
    assert "notes.fsgui" in user.problem
    assert user.window.start_page.isVisible()
    assert (tmp_path / "notes.fsgui").read_text() == "not a session"
