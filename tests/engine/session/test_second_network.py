"""The thorough preset, names and search, with a stand-in for the second network that knows colours."""

import shutil
from contextlib import suppress

import numpy as np
import pytest

from fsosr import Session
from fsosr.errors import Cancelled, UserError
from fsosr.results import FROM_NAME, Status
from fsosr.session.operations.library import Library
from fsosr.session.operations.upkeep import Upkeep
from fsosr.session.operations.words import Words

NAMES = ["red", "green", "blue"]


@pytest.fixture
def named(colours, tmp_path):
    with Session.open(tmp_path / "named.fsgui", create=True) as session:
        assert session.add_names(NAMES) == []
        session.scan(tmp_path / "colours")
        yield session


def results_of(session, paths):
    by_name = {result.relative: result for result in session.results()}
    return [by_name[path.name] for path in paths]


def scores(session, folder=None):
    return np.array([(each.confidence, each.unknown_score) for each in session.results(folder)])


def stop_after(count):
    def on_progress(progress):
        if "second network" in progress.stage and progress.done >= count:
            raise Cancelled

    return on_progress


def test_names_alone_label_a_folder(named, colours):
    for name in NAMES:
        results = results_of(named, colours[name])
        assert {each.best_class for each in results} == {name}
        assert {each.note for each in results if each.label} == {FROM_NAME}


@pytest.mark.xfail(reason="The network takes yellow for another look of red.", strict=True)
def test_names_alone_flag_the_rest(named, colours):
    assert {each.status for each in results_of(named, colours["yellow"])} == {Status.UNKNOWN}


def test_review_starts_with_a_candidate_for_each_name_and_an_example_takes_over(named, colours):
    colour_of = {path: name for name, paths in colours.items() for path in paths}
    assert sorted(colour_of[path] for path in named.next_to_review(3)) == sorted(NAMES)
    named.confirm(colours["red"][:1], "red")
    assert {each.note for each in results_of(named, colours["red"])} == {""}
    assert sorted(colour_of[path] for path in named.next_to_review(2)) == ["blue", "green"]


def test_examples_overrule_a_misleading_name(named, colours):
    named.confirm(colours["red"][:4], "green")
    named.confirm(colours["green"][:4], "red")
    assert {each.best_class for each in results_of(named, colours["red"])} == {"green"}


def test_a_code_changes_nothing_until_it_is_described(named, colours):
    before = scores(named)
    assert named.add_names(["type_B7"]) == ["type_B7"]
    assert np.array_equal(scores(named), before)
    named.classes.describe("type_B7", "yellow")
    assert {each.best_class for each in results_of(named, colours["yellow"])} == {"type_B7"}
    named.undo()
    assert np.array_equal(scores(named), before)


def test_a_recogniser_of_names_applies_elsewhere_without_its_cache(named, colours, tmp_path):
    named.settings.freeze()
    expected = scores(named)
    named.save_copy(tmp_path / "copy.fsgui")
    folder = shutil.copytree(tmp_path / "colours", tmp_path / "elsewhere")
    with Session.open(tmp_path / "copy.fsgui", read_only=True) as copy:
        copy.hold()
        # Verdicts from before the second network has read an image must not stay.
        copy.run(Library.scan(folder))
        assert copy.snapshot().second.waiting
        assert np.allclose(scores(copy, folder), expected, atol=1e-4)


def test_search_gives_file_names_first_and_then_what_fits(named, colours):
    assert sorted(named.search("something blue", 8)) == colours["blue"]
    assert named.search("003.png") == colours["yellow"][:1]
    called_blue = colours["red"][0].rename(colours["red"][0].with_name("blue.png"))
    named.scan(called_blue.parent)
    first, *rest = named.search("blue", 9)
    assert (first, sorted(rest)) == (called_blue, colours["blue"])


def test_a_group_is_offered_the_unused_name_that_fits(named, colours):
    named.confirm(colours["red"][:1], "red")
    ids = named.snapshot().ids
    group = ids[np.isin(named.paths(ids), colours["blue"])]
    assert [info.name for info in named.run(Words.names_for(group))] == ["blue"]


def test_without_the_network_a_phrase_says_what_to_do(session, job):
    assert session.search("-snail") == job.of("snail")
    with pytest.raises(UserError, match="--backbone thorough"):
        session.search("a tree at night")
    assert session.snapshot().second.chosen is None


def test_thorough_answers_while_it_reads_and_ends_the_same_however_it_was_stopped(job, second_network):
    with Session.open(job.file.with_name("whole.fsgui"), create=True) as session:
        session.use_backbone("thorough")
        session.add_support(job.support)
        session.scan(job.photos)
        expected = scores(session)
    with job.start() as session:
        plain = scores(session)
        session.use_backbone("thorough")
        assert (session.snapshot().backbone, session.snapshot().second.waiting) == ("thorough", 41)
        with suppress(Cancelled):
            session.settle(stop_after(1))
        session.run(Upkeep.fit())
        assert np.isfinite(session.snapshot().confidence).all()
        assert np.allclose(scores(session), expected, atol=1e-4)
        assert not np.allclose(plain, expected, atol=1e-4)
        session.use_backbone("balanced")
        assert np.allclose(scores(session), plain, atol=1e-4)


def test_the_close_look_has_its_crops_read(card, second_network):
    with card.start() as session:
        session.subjects.set_look("close")
        session.use_backbone("thorough")
        session.settle()
        snapshot = session.snapshot()
        assert (snapshot.look.close, snapshot.behind, snapshot.second.waiting) == (True, 0, 0)
        assert len(session.search("something green", 5)) == 5


def test_missing_weights_leave_the_session_as_it_was(session, monkeypatch, tmp_path):
    monkeypatch.setenv("FSGUI_SIGLIP", str(tmp_path))
    with pytest.raises(UserError, match=r"tokenizer\.json"):
        session.add_names(["snail"])
    assert "snail" not in session.classes.names()


@pytest.mark.large_download
def test_the_real_network_knows_the_drawings_by_name(job):
    with Session.open(job.file, create=True) as session:
        session.add_names({"fir": "a fir tree", "fish": "", "flower": ""})
        session.scan(job.photos)
        for kind in ("fir", "fish", "flower"):
            assert {each.best_class for each in results_of(session, job.of(kind))} == {kind}
        assert sorted(session.search("a green tree", 8)) == job.of("fir")
