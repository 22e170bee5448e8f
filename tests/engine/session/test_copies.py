"""A picture has one label and counts once, however often it is copied, and wherever the project goes."""

import shutil

import pytest

from fsosr import Session, UserError


def confirmed(session):
    return {result.path: result.label for result in session.results() if result.status == "confirmed"}


@pytest.mark.parametrize("original", ["stays", "goes"])
@pytest.mark.parametrize("way", ["copy", "zip"])
def test_a_project_works_wherever_it_is_copied_or_unzipped(job, tmp_path, way, original):
    name, there = job.of("snail")[0].name, tmp_path / "elsewhere" / "project"
    with job.start() as session:
        session.confirm(job.photos / name, "snail")
        before = [(result.relative, result.status, result.label) for result in session.results()]
    if way == "copy":
        shutil.copytree(job.file.parent, there)
    else:
        shutil.unpack_archive(shutil.make_archive(tmp_path / "project", "zip", job.file.parent), there)
    if original == "goes":
        shutil.rmtree(job.file.parent)
    for read_only in (True, False, False):
        with Session.open(there / job.file.name, read_only=read_only) as session:
            session.scan(there / "photos")
            results = session.results()
            assert [(result.relative, result.status, result.label) for result in results] == before
            assert all(result.path.is_relative_to(there) and not result.missing for result in results)


def test_a_session_file_moved_beside_other_pictures_keeps_to_its_own(job, tmp_path):
    with job.start() as session:
        session.confirm(job.of("snail")[0], "snail")
        before = confirmed(session)
    (tmp_path / "other" / "photos").mkdir(parents=True)
    shutil.copy(job.of("fir")[0], tmp_path / "other" / "photos" / job.of("snail")[0].name)
    with Session.open(shutil.move(job.file, tmp_path / "other")) as session:
        assert confirmed(session) == before


@pytest.mark.parametrize("first", ["examples", "scan"])
def test_an_example_copied_from_the_scanned_folder_counts_once(job, tmp_path, first):
    original = job.of("snail")[0]
    (job.support / "snail").mkdir()
    example = shutil.copy(original, job.support / "snail" / "mine.jpg")
    with Session.open(job.file, create=True) as session:
        if first == "scan":
            session.scan(job.photos)
        session.add_support(job.support)
        session.scan(job.photos)
        assert [path for path, label in confirmed(session).items() if label == "snail"] == [original]
        assert original not in session.next_to_review(100)
        session.export(tmp_path / "set", "folders")
        assert [path.name for path in (tmp_path / "set" / "snail").iterdir()] == [original.name]

        session.confirm(original, "slug")
        original.unlink()
        session.scan(job.photos)
        assert confirmed(session)[example] == "slug"


def test_copies_share_each_change_of_label(session, job):
    original = job.of("snail")[0]
    session.confirm(original, "snail")
    copy = shutil.copy(original, job.photos / "copy.jpg")
    session.scan(job.photos)
    assert confirmed(session)[copy] == "snail"
    session.confirm(copy, "slug")
    assert confirmed(session)[original] == "slug"
    with pytest.raises(UserError, match="different classes"):
        session.confirm([original, copy], ["a", "b"])
    session.unlabel(copy)
    assert original not in confirmed(session)
    session.undo()
    assert (confirmed(session)[original], confirmed(session)[copy]) == ("slug", "slug")


def test_one_picture_given_to_two_classes_is_reported(job, tmp_path):
    fir = next((job.support / "fir").iterdir())
    twin = shutil.copy(fir, job.support / "fish" / "twin.jpg")
    with Session.open(job.file, create=True) as session:
        report = session.add_support(job.support)
        assert (report.added, report.conflicts) == (8, {fir: ["fir", "fish"], twin: ["fir", "fish"]})
        assert "two classes" in str(report)
        twin.rename(tmp_path / "twin.jpg")
        assert session.add_support(job.support).added == 1
        report = session.add_examples("flower", tmp_path / "twin.jpg")
        assert (report.added, list(report.conflicts.values())) == (0, [["fir", "flower"]])
        assert confirmed(session)[fir] == "fir"


def test_repeating_a_folder_of_examples_undoes_nothing(job):
    (job.support / "spare").mkdir()
    removed = next((job.support / "fir").iterdir())
    with job.start() as session:
        session.unlabel(removed)
        session.classes.delete("flower")
        session.classes.delete("spare")
        session.classes.rename("fish", "trout")
        before = confirmed(session)
    added = shutil.copy(job.of("fish")[0], job.support / "fish" / "one more.jpg")
    job.of("fish")[0].unlink()
    with Session.open(job.file) as session:
        report = session.add_support(job.support)
        assert (report.added, report.removed) == (1, 4)
        assert confirmed(session) == before | {added: "trout"}
        assert session.classes.names() == ["fir", "trout"]
        session.classes.merge("trout", "fir")
        shutil.move(job.of("fish")[0], job.support / "fish")
        assert (session.add_support(job.support).added, session.classes.names()) == (1, ["fir"])


def test_an_example_moved_to_another_folder_changes_class_unless_the_user_relabelled_it(session, job):
    misfiled, relabelled, _ = sorted(job.support.glob("fir/*"))
    session.confirm(relabelled, "flower")
    moved = [path.rename(job.support / "fish" / path.name) for path in (misfiled, relabelled)]
    report = session.add_support(job.support)
    assert (report.added, report.moved, report.kept) == (0, 1, 1)
    assert [confirmed(session)[path] for path in moved] == ["fish", "flower"]
    session.confirm(moved[0], "fir")
    assert session.add_support(job.support).moved == 0


def test_a_renamed_folder_of_examples_stays_one_class(session, job):
    session.unlabel(next(job.support.glob("fish/*")))
    session.confirm(job.of("fish")[0], "fish")
    session.classes.rename("fir", "spruce")
    (job.support / "fish").rename(job.support / "trout")
    (job.support / "fir").rename(job.support / "tree")
    for _ in range(2):
        report = session.add_support(job.support)
        assert (report.added, report.moved, report.kept, report.removed) == (0, 0, 0, 1)
        assert session.classes.names() == ["spruce", "trout", "flower"]
    assert confirmed(session)[job.of("fish")[0]] == "trout"


def test_a_folder_of_examples_that_was_split_renames_nothing(session, job):
    session.confirm(job.of("fish")[0], "fish")
    (job.support / "carp").mkdir()
    shutil.move(next(job.support.glob("fish/*")), job.support / "carp")
    (job.support / "fish").rename(job.support / "trout")
    assert session.add_support(job.support).moved == 3
    assert confirmed(session)[job.of("fish")[0]] == "fish"


def test_a_folder_of_examples_can_be_added_again_after_undoing_it(job):
    with Session.open(job.file, create=True) as session:
        session.add_support(job.support)
        session.undo()
        assert session.add_support(job.support).added == 9
