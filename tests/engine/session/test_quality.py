"""The quality report, and spot checks by class and before a bulk accept."""

import json
import shutil

import pytest
from click.testing import CliRunner

from fsgui.__main__ import cli
from fsosr import Session, UserError

KINDS = "fir", "fish", "flower"


@pytest.fixture
def test_folder(job, tmp_path):
    """The photos, sorted. The snails are of no class."""
    for kind in (*KINDS, "snail"):
        (tmp_path / "test" / kind).mkdir(parents=True)
        for path in job.of(kind):
            shutil.copy(path, tmp_path / "test" / kind)
    return tmp_path / "test"


def confusion(report):
    return {(cell.truth, cell.given): len(cell.names) for cell in report.cells}


def suggested(session):
    return {result.path: result.label for result in session.results() if result.status == "suggested"}


def test_answers_are_judged_without_their_own_labels_and_nothing_changes(session, job):
    for kind in KINDS:
        session.confirm(job.of(kind), kind)
    session.confirm(job.of("fish")[:1], "fir")
    session.reject(job.of("snail"))
    before = session.results(), job.file.read_bytes()
    report = session.report()
    assert (session.results(), job.file.read_bytes()) == before
    [mistake] = [cell for cell in report.cells if job.of("fish")[0].name in cell.names]
    assert mistake.truth == "fir" != mistake.given
    assert job.of("fish")[0] in session.paths(mistake.ids)
    assert mistake.previews[0].thumbnail.startswith(b"\xff\xd8")
    totals = {key: rate.total for key, rate in report.figures.items()}
    assert totals == {"right": 41, "strangers_caught": 8, "hidden_classes_caught": 33, "known_flagged": 33}
    assert report.figures["right"].share > 0.7
    assert report.basis == "answers"
    assert "not a random sample" in str(report)


def test_a_few_examples_are_too_few_to_tell_and_one_cannot_be_tested(session, job):
    session.confirm(job.of("snail")[:1], "snail")
    report = session.report()
    assert "too few images to tell" in report.warnings[0]
    assert "Not tested, for lack of a second scene: “snail”." in report.rests_on


def test_a_frozen_recogniser_is_not_tested_on_what_it_learnt(session, job):
    session.confirm(job.of("fish")[:1], "fir")
    session.settle()
    live = session.report()
    session.settings.freeze()
    assert confusion(session.report()) == confusion(live)
    assert session.snapshot().frozen


def test_a_test_folder_gets_the_labels_that_a_frozen_scan_gives(job, test_folder):
    with Session.open(job.file, create=True) as session:
        session.add_support(job.support)
        report = session.report(test_folder)
        assert len(session.results()) == 9
    with Session.open(job.file, read_only=True) as session:
        session.hold()
        session.scan(test_folder)
        labels = {result.relative: result.label or None for result in session.results(test_folder)}
    assert {name: cell.given for cell in report.cells for name in cell.names} == labels
    assert all(name.startswith(cell.truth or "snail") for cell in report.cells for name in cell.names)
    assert report.basis == "test folder"
    assert "count as novel: “snail”" in str(report)


def test_a_test_folder_is_cleared_of_what_was_learnt_and_of_the_users_labels(session, job, test_folder):
    session.confirm(job.of("fir")[:3], "fir")
    session.labelling.accept(job.of("fish"), "flower")
    (test_folder / "fir" / "broken.jpg").write_bytes(b"no picture")
    report = session.report(test_folder)
    assert report.figures["right"].total == 29
    assert ("fish", "flower") not in confusion(report)
    assert "Left out: 3 images from the same scenes" in str(report)
    assert "Left out: 1 image that could not be read" in str(report)
    assert "has scanned 29 of these images" in str(report)


def test_a_folder_that_can_test_nothing_is_refused(session, job):
    with pytest.raises(UserError, match="the name of a class"):
        session.report(job.photos)
    with pytest.raises(UserError, match="has not learnt from"):
        session.report(job.support)


def test_the_command_saves_beside_an_open_session_and_replaces_only_a_report(session, job, test_folder):
    def report(name):
        out = job.file.with_name(name)
        return CliRunner().invoke(
            cli, ["report", str(job.file), "--test", str(test_folder), "--out", str(out)]
        )

    for name in ("r.json", "r.json", "r.html", "r.html"):
        assert "Right overall: " in report(name).output
    assert json.loads(job.file.with_name("r.json").read_text())["figures"]["right"]["total"] == 32
    job.file.with_name("boxes.json").write_text("{}")
    assert "is not a quality report" in report("boxes.json").output
    assert ".html or .json" in report("r.pdf").output


def test_each_class_keeps_its_own_spot_check_and_the_report_lists_them(session):
    session.accept_above(0)
    session.settings.freeze()
    for name in ("fir", "fish"):
        sample = session.paths(session.spot_check.draw(3, class_name=name))
        assert {result.label for result in session.results() if result.path in sample} == {name}
        session.confirm(sample[:2])
        session.confirm(sample[2:], f"no {name}")
    session.spot_check.draw(5)
    checks = session.report().spot_checks
    found = {check.class_name: (check.overall.right, check.strangers.found, check.stale) for check in checks}
    assert found == {"fir": (2, 1, False), "fish": (2, 1, False)}


def test_what_passes_as_the_background_class_is_counted_as_missed(session, job, test_folder):
    session.settings.set_job("parts")
    session.subjects.set_look("whole")
    session.classes.rename("fir", "good")
    (test_folder / "fir").rename(test_folder / "good")
    for path in sorted((test_folder / "good").iterdir())[:6]:
        path.rename(test_folder / "fish" / path.name)
    report = session.report(test_folder)
    missed = report.figures["missed"]
    assert missed.total == 30
    assert (
        missed.count
        == sum(len(cell.names) for cell in report.cells if cell.given == "good" != cell.truth)
        > 3
    )
    assert "of the images that show something were labelled “good”" in report.warnings[0]

    session.labelling.accept(job.of("fir") + job.of("snail"), "good")
    session.settings.freeze()
    sample = session.paths(session.spot_check.draw(100, class_name="good"))
    session.confirm(job.of("fir"), "good")
    session.reject(set(sample) - set(job.of("fir")))
    assert "Missed: 8 of the images labelled “good” were something else." in str(session.spot_check.report())


def test_a_bulk_check_counts_errors_only_once_answered_and_accepts_what_it_checked(session):
    before = suggested(session)
    sample = session.paths(session.spot_check.draw_above(0, count=6, seed=0))
    session.confirm(sample[:5])
    assert session.spot_check.report().errors is None
    with pytest.raises(UserError, match="answer all of it"):
        session.spot_check.accept()
    session.reject(sample[5:])
    unchanged = {path for path, label in suggested(session).items() if before.get(path) == label}
    check = session.spot_check.report()
    assert (check.population, check.left) == (len(before), len(unchanged))
    assert check.errors.low == 0 < check.errors.high <= check.left
    assert session.spot_check.accept() == check.left
    assert {result.path for result in session.results() if result.status == "accepted"} == unchanged


def test_a_spot_check_does_not_count_a_merged_class_as_wrong(session):
    session.accept_above(0)
    session.confirm(session.paths(session.spot_check.draw(100)))
    session.classes.merge("fir", "flower")
    assert session.spot_check.report() is None
    session.undo()
    overall = session.spot_check.report().overall
    assert overall.right == overall.asked
