"""The saved recogniser keeps up with the labels, and a frozen one never changes by itself."""

import shutil
import sqlite3
import threading
from contextlib import closing

import pytest
import safetensors.numpy

from fsosr import Cancelled, Session, UserError
from fsosr.features.cache import CacheLost
from fsosr.methods.auto import Auto
from fsosr.methods.recogniser import Recogniser
from fsosr.research.training.published import Plan, Sources, train_as_published
from fsosr.scoring.judge import Judge
from fsosr.session.operations.upkeep import Upkeep


def test_the_blank_filter_is_saved_as_format_3_has_it(line):
    """A session is read by these names, so a change to them needs a new format and a migration."""
    with closing(sqlite3.connect(line.file)) as database:
        [(saved,)] = database.execute("select safetensors from bundles where name = 'recogniser'")
    names = {name for name in safetensors.numpy.load(saved) if name.startswith("blank_filter.")}
    expected = "head", "centre", "scale", "line_scale", "tables", "examples", "cleared"
    assert names == {f"blank_filter.{name}" for name in expected}


def as_after_a_kill(job, tmp_path):
    """The file as it is on the disk now, with no examples and no cache at hand."""
    (tmp_path / "elsewhere").mkdir()
    shutil.rmtree(job.support)
    return Session.open(shutil.copy(job.file, tmp_path / "elsewhere"), read_only=True)


def scores(session):
    return [score for each in session.results() for score in (each.best_class, each.unknown_score)]


def test_a_new_class_is_in_the_saved_recogniser_when_its_call_returns(session, job, tmp_path):
    session.confirm(job.of("snail")[:3], "snail")
    with as_after_a_kill(job, tmp_path) as copy:
        assert copy.hold() == ""
        assert {r.best_class for r in copy.results() if r.path in job.of("snail")} == {"snail"}


def test_a_saved_recogniser_that_lacks_a_class_is_not_applied(session, job, tmp_path):
    session.settings.use_method("pmal")
    session.settle()
    session.confirm(job.of("snail")[:3], "snail")
    with as_after_a_kill(job, tmp_path) as copy, pytest.raises(UserError, match="not learnt “snail”"):
        copy.hold()


def test_a_recogniser_from_a_scan_that_was_cut_short_says_so(session, strange_batch):
    def cancel(progress):
        if progress.stage == "Scanning":
            raise Cancelled

    with pytest.raises(Cancelled):
        session.scan(strange_batch, cancel)
    assert f"only part of {strange_batch}" in session.hold()


def test_a_frozen_recogniser_says_which_classes_came_after_it(session, job):
    session.settings.freeze()
    session.confirm(job.of("snail")[:3], "snail")
    assert "“snail”" in session.hold()


def test_undoing_an_unfreeze_brings_back_the_very_recogniser(session, job):
    session.settings.freeze()
    before = scores(session)
    session.settings.freeze(False)
    session.settings.use_method("prototype")
    assert scores(session) != before
    session.undo()
    session.undo()
    # The refit has dropped its embedded images, and a graph rounds them a little differently.
    assert scores(session) == pytest.approx(before, abs=1e-5)


def test_a_frozen_recogniser_refuses_other_weights_and_runs_when_its_own_are_back(job, drawn):
    weights = job.file.with_name("weights.safetensors")
    train_as_published(Plan("protonet", {}, "conv4", 16, 32), Sources(job.support), weights)
    with job.start() as session:
        session.use_backbone(str(weights))
        session.settle()
        session.settings.freeze()
        before = scores(session)
    own = weights.read_bytes()
    weights.unlink()
    train_as_published(Plan("protonet", {}, "conv4", 16, 32, seed=1), Sources(job.support), weights)
    shutil.copy(next(drawn.images.glob("*-starfish.jpg")), job.photos / "~new.jpg")
    with Session.open(job.file) as session:
        assert scores(session) == before
        with pytest.raises(UserError, match="no longer those"):
            session.scan(job.photos)
    weights.write_bytes(own)
    moved = job.file.parent.rename(job.file.parent.with_name("moved"))
    with Session.open(moved / job.file.name) as session:
        assert session.scan(moved / "photos").read == 1
        assert set(before) < set(scores(session))


def test_a_class_id_is_never_given_twice(job):
    with job.start() as session:
        session.classes.add("first")
        first = session.snapshot().classes[-1].id
        session.undo()
        session.reject(job.of("snail"))
    with Session.open(job.file) as session:
        session.classes.add("second")
        assert session.snapshot().classes[-1].id > first


def test_a_label_is_saved_while_a_slow_method_is_still_learning(session, job, monkeypatch):
    may_go_on, learn = threading.Event(), Recogniser.learn
    monkeypatch.setattr(Recogniser, "learn", lambda *arguments: may_go_on.wait() and learn(*arguments))

    def label_meanwhile(progress):
        if not may_go_on.is_set():
            session.reject(job.of("snail")[1])
            with Session.open(job.file, read_only=True) as reader:
                may_go_on.set()
                assert sum(result.status == "rejected" for result in reader.results()) == 2

    session.reject(job.of("snail")[0])
    session.run(Upkeep.refresh(), label_meanwhile)
    assert may_go_on.is_set()


def test_a_fit_outlasts_a_refresh_that_finds_the_cache_lost(session, monkeypatch):
    def lose(*arguments):
        raise CacheLost

    session.settings.use_method("prototype")
    session.settle()
    session.settings.use_method("auto")
    with monkeypatch.context() as patch:
        patch.setattr("fsosr.methods.auto.Auto.cross_validate", lose)
        with pytest.raises(CacheLost):
            session.settle()
    assert session.snapshot().answering == "auto"


def test_a_frozen_recogniser_needs_none_of_its_method_s_formulas(session, job, strange_batch, monkeypatch):
    live = [result.unknown_score for result in session.results(job.photos)]
    session.settings.freeze()
    session.close()
    for step in ("embed", "evidence", "directions"):
        monkeypatch.setattr(Auto, step, None)
    monkeypatch.setattr(Judge, "__call__", None)
    with Session.open(job.file) as again:
        again.scan(strange_batch)
        assert [each.unknown_score for each in again.results(job.photos)] == pytest.approx(live, abs=1e-3)
        assert "unknown" in {each.status for each in again.results(strange_batch)}


def test_a_new_version_of_a_method_is_fitted_again(session, monkeypatch):
    stages = []
    session.settle(lambda progress: stages.append(progress.stage))
    assert "Fitting auto" not in stages
    monkeypatch.setattr(Auto, "version", Auto.version + 1)
    session.settle(lambda progress: stages.append(progress.stage))
    assert "Fitting auto" in stages


def test_a_frozen_recogniser_answers_for_one_folder_after_another(job, strange_batch):
    with job.start() as session:
        session.scan(strange_batch)
        session.settings.freeze()
        folders = {folder: session.results(folder) for folder in (job.photos, strange_batch)}
    with Session.open(job.file) as session:
        for folder, before in folders.items():
            session.hold(only=folder)
            assert [each.best_class for each in session.results(folder)] == [
                each.best_class for each in before
            ]
