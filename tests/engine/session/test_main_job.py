"""Examples in, a folder scanned, answers given, a labelled set out."""

import shutil
import subprocess
import sys

import pytest

from fsgui.demo import kind_of
from fsosr import Cancelled, Session, UserError
from fsosr.session.operations.upkeep import Upkeep


def by_path(session):
    return {result.path: result for result in session.results()}


@pytest.mark.parametrize("method", ["auto", "prototype"])
def test_a_scan_labels_the_known_and_flags_the_rest(session, job, method):
    session.settings.use_method(method)
    results = session.results(job.photos)
    known = [result for result in results if kind_of(result.path) != "snail"]
    snails = [result for result in results if kind_of(result.path) == "snail"]
    assert all(result.best_class == kind_of(result.path) for result in known)
    assert sum(result.status == "suggested" for result in known) >= 18
    assert sum(result.status == "unknown" and result.label == "" for result in snails) >= 6
    assert all(0 <= result.confidence <= 1 and 0 <= result.unknown_score <= 1 for result in results)
    assert session.snapshot().answering == method


def test_confirming_a_new_class_changes_the_suggestions_at_once_and_undo_takes_it_back(session, job):
    before = by_path(session)
    session.confirm(job.of("snail")[:3], "snail")
    after = by_path(session)
    assert [after[path].status for path in job.of("snail")[:3]] == ["confirmed"] * 3
    assert {after[path].best_class for path in job.of("snail")} == {"snail"}
    assert session.undo()
    assert by_path(session) == before
    assert session.classes.names() == ["fir", "fish", "flower"]


def test_reopening_restores_results_and_history(job):
    with job.start() as session:
        session.reject(job.of("snail")[:2])
        session.confirm(job.of("fish")[0], "fir")
        session.undo()
        before = session.results()
    with Session.open(job.file) as session:
        assert session.results() == before
        assert session.redo()
        assert by_path(session)[job.of("fish")[0]].label == "fir"


def test_accepted_labels_stay_but_teach_nothing(session, job):
    before = by_path(session)
    session.accept_above(0)
    after = by_path(session)
    accepted = [path for path, result in before.items() if result.status == "suggested"]
    assert {after[path].status for path in accepted} == {"accepted"}
    assert [result.unknown_score for result in after.values()] == [r.unknown_score for r in before.values()]
    session.confirm(job.of("fish")[:6], "trout")
    left = set(accepted) - set(job.of("fish")[:6])
    assert all(by_path(session)[path].label == before[path].label for path in left)


def test_accepting_never_touches_what_the_user_said(session, job):
    fish, snail = job.of("fish")[0], job.of("snail")[0]
    session.confirm(fish, "fir")
    session.reject(snail)
    session.accept([fish, snail])
    results = by_path(session)
    assert (results[fish].status, results[fish].label, results[snail].status) == (
        "confirmed",
        "fir",
        "rejected",
    )


def test_a_cancelled_scan_resumes_and_ends_as_an_unbroken_one(job, tmp_path):
    def cancel(progress):
        if progress.stage == "Scanning" and progress.done:
            raise Cancelled

    with job.start() as session:
        expected = session.results()
    with Session.open(tmp_path / "split.fsgui", create=True) as session, pytest.raises(Cancelled):
        session.scan(job.photos, cancel)
    with Session.open(tmp_path / "split.fsgui") as session:
        assert session.snapshot().folders[0].unfinished
        assert session.scan(job.photos).read < 32
        assert not session.snapshot().folders[0].unfinished
        session.add_support(job.support)
        results = session.results()
    assert [(r.path, r.status, r.label) for r in results] == [(r.path, r.status, r.label) for r in expected]
    assert [r.unknown_score for r in results] == pytest.approx([r.unknown_score for r in expected], abs=1e-4)


def test_a_label_given_in_the_middle_of_a_scan_counts(job):
    with Session.open(job.file, create=True) as session:

        def label_once(progress):
            if progress.stage == "Scanning" and not session.classes.names():
                session.add_examples("snail", job.of("snail")[-2:])

        session.scan(job.photos, label_once)
        results = session.results()
    assert len(results) == 32
    assert [result.path for result in results if result.status == "confirmed"] == job.of("snail")[-2:]


def test_a_second_scan_reads_only_what_changed(session, job, drawn):
    assert session.scan(job.photos).read == 0
    shutil.copy(next(drawn.images.glob("*-starfish.jpg")), job.photos / "new.jpg")
    report = session.scan(job.photos)
    assert (report.found, report.read) == (33, 1)


def test_one_example_an_empty_class_and_three_images(job):
    tiny = job.photos.parent / "tiny"
    tiny.mkdir()
    for path in [*job.of("fish")[:2], job.of("snail")[0]]:
        shutil.copy(path, tiny)
    with Session.open(job.file, create=True) as session:
        assert (session.results(), session.next_to_review(), session.unknown_groups()) == ([], [], [])
        session.scan(tiny)
        assert {result.status for result in session.results()} == {"unknown"}
        session.add_examples("empty", [])
        session.add_examples("fish", job.of("fish")[-1])
        results = session.results(tiny)
        assert session.classes.names() == ["empty", "fish"]
    assert {result.best_class for result in results} == {"fish"}
    assert kind_of(max(results, key=lambda result: result.unknown_score).path) == "snail"


def test_repeating_the_support_folder_adds_nothing_and_undoes_no_correction(session, job):
    example = next((job.support / "fish").iterdir())
    session.confirm(example, "fir")
    session.classes.rename("flower", "daisy")
    assert session.add_support(job.support).added == 0
    assert session.add_examples("fish", job.support / "fish").kept == 1
    assert by_path(session)[example].label == "fir"
    assert session.classes.names() == ["fir", "fish", "daisy"]


def test_removing_an_example_removes_it_from_the_session(session, job):
    example = next((job.support / "fish").iterdir())
    session.unlabel(example)
    assert example not in by_path(session)


def test_a_threshold_set_by_hand_decides_until_it_is_given_back(session, job):
    automatic = session.results()
    session.settings.set_threshold(0)
    assert {result.status for result in session.results(job.photos)} == {"unknown"}
    session.settings.set_threshold(None)
    assert session.results() == automatic


def test_another_backbone_keeps_the_labels_and_an_unknown_one_changes_nothing(session, job):
    session.reject(job.of("snail")[0])
    before = by_path(session)
    with pytest.raises(UserError, match="no backbone"):
        session.use_backbone("no such thing")
    assert session.snapshot().backbone == "balanced"
    session.use_backbone("fast")
    after = by_path(session)
    own = [path for path, result in before.items() if result.status in ("confirmed", "rejected")]
    assert [(after[p].status, after[p].label) for p in own] == [
        (before[p].status, before[p].label) for p in own
    ]
    assert after[job.of("fir")[0]].unknown_score != before[job.of("fir")[0]].unknown_score


def test_the_previous_method_answers_until_the_new_one_is_fitted(session, job):
    session.settings.use_method("pmal")
    meanwhile = []

    def label_once(progress):
        if progress.stage == "Fitting pmal":
            session.confirm(job.of("snail")[:2], "snail")
            meanwhile.append((session.snapshot().method, session.snapshot().answering))

    session.run(Upkeep.fit(), label_once)
    assert meanwhile == [("pmal", "auto")]
    snapshot = session.snapshot()
    assert snapshot.answering == "pmal"
    assert (snapshot.best == snapshot.classes[-1].id).sum() >= 6


def test_mistakes_are_named(session, job, tmp_path):
    (tmp_path / "broken.jpg").write_bytes(b"not a picture")
    with pytest.raises(UserError, match="not in this session"):
        session.confirm(tmp_path / "other.jpg", "fish")
    with pytest.raises(UserError, match=r"broken\.jpg cannot be read"):
        session.add_examples("new", [tmp_path / "broken.jpg"])
    with pytest.raises(UserError, match="needs a name"):
        session.confirm(job.of("fish"), " ")
    with pytest.raises(UserError, match="no subfolders"):
        session.add_support(job.photos)
    assert session.classes.names() == ["fir", "fish", "flower"]


def test_a_script_needs_no_main_guard_no_torch_and_no_network(job):
    script = job.photos.parent / "script.py"
    script.write_text(
        "import sys\n"
        "network = 'socket.connect', 'socket.getaddrinfo'\n"
        "sys.addaudithook(lambda event, _: event in network and print(event))\n"
        "from fsosr import Session\n"
        "with Session.open('script.fsgui', create=True) as session:\n"
        "    session.add_support('support')\n"
        "    session.scan('photos')\n"
        "    print(len(session.results()), 'torch' in sys.modules)\n"
    )
    done = subprocess.run(
        [sys.executable, script], cwd=script.parent, capture_output=True, text=True, check=True
    )
    assert done.stdout == "41 False\n"
