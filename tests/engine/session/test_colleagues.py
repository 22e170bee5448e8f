"""Images go to a colleague, and their labels come back."""

import shutil

import pytest

from fsosr import Cancelled, Session, UserError
from fsosr.session.operations.importing import Importing


def labels(session, paths):
    """Each image's status, class and source."""
    snapshot, results = session.snapshot(), {result.path: result for result in session.results()}
    sources = dict(zip(session.paths(snapshot.ids), snapshot.source, strict=True))
    return [(results[p].status, results[p].label, snapshot.source_names[sources[p]]) for p in paths]


def test_a_colleague_works_on_a_few_images_and_their_session_comes_back(session, job, tmp_path):
    wrong, new, junk = job.of("fish")[0], job.of("snail")[0], job.of("snail")[1]
    session.confirm([wrong], "fir")
    report = session.share([wrong, new, junk], tmp_path / "for Ana")
    assert sum(report.written.values()) == 3 + 9

    away = shutil.move(tmp_path / "for Ana", tmp_path / "Ana's laptop")
    shutil.copytree(job.cache, away / "for Ana.fsgui-cache")
    theirs = [away / "photos" / path.name for path in (wrong, new, junk)]
    with Session.open(away / "for Ana.fsgui") as ana:
        assert labels(ana, theirs[:1]) == [("confirmed", "fir", "job.fsgui")]
        ana.confirm(theirs[:2], ["fish", "snail"])
        ana.reject(theirs[2])
    returned = shutil.move(away / "for Ana.fsgui", tmp_path / "ana.fsgui")
    shutil.rmtree(away)
    new = new.rename(new.with_name("renamed.jpg"))
    session.scan(job.photos)

    plan = session.import_labels(returned)
    assert (plan.problems, len(plan.disagreements), plan.new_classes) == ([], 1, {"snail": 1})
    taken = [("confirmed", "snail", "ana.fsgui"), ("rejected", "", "ana.fsgui")]
    assert labels(session, [wrong, new, junk]) == [("confirmed", "fir", ""), *taken]
    session.import_labels(returned, overwrite=True)
    assert labels(session, [wrong]) == [("confirmed", "fish", "ana.fsgui")]
    session.undo()
    assert labels(session, [wrong]) == [("confirmed", "fir", "")]


def test_a_hand_over_is_whole_or_absent_and_replaces_nothing(session, job, tmp_path):
    def cancel(progress):
        if progress.stage == "Copying images" and progress.done:
            raise Cancelled

    before = set(tmp_path.iterdir())
    with pytest.raises(Cancelled):
        session.share(job.of("fir"), tmp_path / "out", cancel)
    assert set(tmp_path.iterdir()) == before
    with pytest.raises(UserError, match="already in use"):
        session.share(job.of("fir"), job.support)


def test_a_label_keeps_its_source_until_the_user_gives_it_themselves(session, job, tmp_path):
    image = job.of("fish")[0]
    (tmp_path / "ana.csv").write_text(f"path,label\n{image.name},trout\n")
    session.import_labels(tmp_path / "ana.csv")
    session.classes.merge("trout", "fish")
    copy = shutil.copy(image, image.with_name("copy.jpg"))
    session.scan(job.photos)
    session.close()
    with Session.open(job.file) as session:
        assert labels(session, [image, copy]) == [("confirmed", "fish", "ana.csv")] * 2
        session.confirm([image], "fish")
        assert labels(session, [image, copy]) == [("confirmed", "fish", "")] * 2
        session.undo()
        assert labels(session, [image]) == [("confirmed", "fish", "ana.csv")]


def test_a_label_given_after_the_preview_is_not_overwritten(session, job, tmp_path):
    image = job.of("fish")[0]
    (tmp_path / "ana.csv").write_text(f"path,label\n{image.name},fir\n")
    plan = session.run(Importing.plan(tmp_path / "ana.csv"))
    session.confirm([image], "fish")
    session.run(Importing.apply(plan))
    assert labels(session, [image]) == [("confirmed", "fish", "")]


def test_an_object_goes_with_its_image_and_its_label_comes_back(session, job, tmp_path):
    image = job.of("fish")[0]
    left, right = (session.objects.draw(image, box) for box in [(0, 0, 0.5, 1), (0.5, 0, 1, 1)])
    session.confirm([left], "fir")
    session.share([right], tmp_path / "out")
    shutil.copytree(job.cache, tmp_path / "out" / "out.fsgui-cache")
    with Session.open(tmp_path / "out" / "out.fsgui") as ana:
        first, second = ana.objects.results()
        assert (first.status, first.label) == ("confirmed", "fir")
        ana.confirm([second.object_id], "flower")
    assert not session.import_labels(tmp_path / "out" / "out.fsgui").problems
    assert [(each.status, each.label) for each in session.objects.results()] == [
        ("confirmed", "fir"),
        ("confirmed", "flower"),
    ]

    (tmp_path / "ana.csv").write_text(f"path,label\n{image.name},fish\n")
    session.import_labels(tmp_path / "ana.csv")
    assert [each.label for each in session.objects.results()] == ["fir", "flower"]
    assert [each.label for each in session.results() if each.path == image] == ["fish"]


def test_what_the_user_did_since_the_hand_over_is_not_undone_by_its_return(session, job, tmp_path):
    fish, fir = job.of("fish")[0], job.of("fir")[0]
    session.share([fish, fir], tmp_path / "out")
    corrected, removed, disputed = sorted(job.support.glob("fir/*"))
    session.classes.rename("fish", "trout")
    session.confirm([corrected, disputed], "flower")
    session.unlabel(removed)
    with Session.open(tmp_path / "out" / "out.fsgui") as ana:
        assert not ana.undo()
        ana.confirm(tmp_path / "out" / "photos" / fish.name, "fish")
        ana.confirm(tmp_path / "out" / "support" / "fir" / disputed.name, "fir")

    plan = session.import_labels(tmp_path / "out" / "out.fsgui", overwrite=True)
    assert (plan.problems, plan.new_classes) == ([], {})
    assert "'fish' is taken to be your 'trout'" in plan.notes[0]
    assert "You changed 2 labels" in plan.notes[1]
    assert [each[1] for each in labels(session, [fish, corrected, disputed])] == ["trout", "flower", "fir"]


def test_a_colleagues_merge_comes_back_and_a_third_session_takes_every_label(session, job, tmp_path):
    session.share(job.of("fir")[:1], tmp_path / "out")
    with Session.open(tmp_path / "out" / "out.fsgui") as ana:
        ana.classes.merge("fir", "flower")
    assert len(session.import_labels(tmp_path / "out" / "out.fsgui").disagreements) == 3

    # It has the same name as the session that made the hand-over.
    shutil.copytree(job.cache, tmp_path / "third" / job.cache.name)
    with Session.open(tmp_path / "third" / job.file.name, create=True) as third:
        third.scan(job.support)
        assert third.import_labels(tmp_path / "out" / "out.fsgui").new_classes == {"flower": 6, "fish": 3}


def test_a_hand_over_inside_the_scanned_folder_is_not_scanned(session, job):
    session.share(job.of("fir")[:2], job.photos / "for Ana")
    report = session.scan(job.photos)
    assert (report.found, sum(report.left_out.values())) == (32, 2 + 9)


def test_what_a_colleague_rejected_for_lack_of_a_class_comes_back_for_review(session, job, tmp_path):
    snails = job.of("snail")
    session.share(snails[:3], tmp_path / "out")
    session.confirm(snails[3:6], "snail")
    with Session.open(tmp_path / "out" / "out.fsgui") as ana:
        ana.reject([tmp_path / "out" / "photos" / path.name for path in snails[:3]])
    session.import_labels(tmp_path / "out" / "out.fsgui")
    snapshot = session.snapshot()
    assert set(session.paths(snapshot.ids[snapshot.reopened])) == set(snails[:3])


def test_a_colleagues_new_class_still_shows_people_when_it_comes_back(session, job, tmp_path):
    ranger = job.of("snail")[0]
    session.share([ranger], tmp_path / "out")
    with Session.open(tmp_path / "out" / "out.fsgui") as ana:
        ana.confirm(tmp_path / "out" / "photos" / ranger.name, "ranger")
        ana.classes.mark_people("ranger")
        ana.classes.mark_people("fir")
    session.import_labels(tmp_path / "out" / "out.fsgui")
    snapshot = session.snapshot()
    assert [info.name for info in snapshot.classes if info.id in snapshot.people] == ["ranger"]
