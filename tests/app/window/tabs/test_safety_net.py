"""What catches the strangers that the threshold lets through."""

from fsgui.window.state.query import Sort, ViewName


def test_a_stranger_that_was_confirmed_by_mistake_leads_its_class_when_the_oddest_come_first(newcomer, job):
    with job.start() as session:
        session.confirm([*job.of("fish"), job.of("snail")[0]], "fish")
        session.reject(job.of("snail")[1:])
        assert session.oddest("fish")[0] == job.of("snail")[0]
    user = newcomer.launch(job.file)
    fish = next(info.id for info in user.state.snapshot.classes if info.name == "fish")
    user.space.lister.go_to(ViewName.CLASS, fish)
    user.choose(user.space.review.filters.sort, Sort.ODDEST)
    assert user.name(user.listed[0]) == job.of("snail")[0].name


def test_a_frozen_recogniser_says_when_new_images_are_unlike_the_old(newcomer, job, strange_batch):
    with job.start() as session:
        session.settings.freeze()
    user = newcomer.launch(job.file)
    notice = user.space.review.unlike.text
    assert not notice.isVisible()
    user.drop(user.space.review, [strange_batch])
    user.until(lambda: "of 12 images fit no class" in notice.text() and notice.isVisible())
    user.push("Dismiss", within=user.space.review.unlike)
    user.settle()
    assert not notice.isVisible()
