"""A trail camera's card in a session."""

from collections import Counter

import numpy as np
import pytest
from PIL import Image, ImageDraw

from fsosr import Session
from fsosr.errors import UserError
from fsosr.labels import Rank
from fsosr.session.storage import tables
from tests.engine.cards import FRAMES, VISITS


def test_results_name_their_camera_and_event_and_the_gap_can_be_undone(card_session, card):
    def events():
        return Counter(result.event for result in card_session.results(card.photos))

    assert events() == {f"north #{number + 1}": FRAMES for number in range(len(VISITS))}
    assert {result.camera for result in card_session.results(card.photos)} == {"north"}
    assert card_session.results(card.photos)[1].taken.microsecond == 500_000
    card_session.events.set_gap(0)
    assert len(events()) == FRAMES * len(VISITS)
    card_session.undo()
    assert len(events()) == len(VISITS)
    with pytest.raises(UserError, match="gap"):
        card_session.events.set_gap(float("nan"))


def test_review_asks_once_about_each_event_and_last_about_answered_ones(card_session):
    event_of = {result.path: result.event for result in card_session.results()}
    asked = card_session.next_to_review(100)
    assert len(asked) == len({event_of[path] for path in asked}) == len(VISITS)
    card_session.confirm(asked[0], "fir")
    assert event_of[card_session.next_to_review(100)[-1]] == event_of[asked[0]]


def test_no_group_of_duplicates_spans_events(card_session):
    event_of = {result.path: result.event for result in card_session.results()}
    groups = card_session.duplicates()
    assert groups
    assert all(len({event_of[path] for path in group}) == 1 for group in groups)


def test_a_session_from_before_gets_its_events_without_a_backbone(card, monkeypatch):
    with card.start() as session:
        expected = session.results()
        with session._project.database.writing() as connection:
            connection.execute(tables.files.update().values(sketch=None, taken=None))
    monkeypatch.setattr("fsosr.features.extractor.Extractor.prepare", None)
    with Session.open(card.file) as session:
        assert session.results() == expected
        assert not session.snapshot().behind


def test_an_event_is_labelled_through_one_frame_and_a_second_species_stays_apart(card_session, card):
    first, second, third = sorted(card.photos.rglob("*.JPG"))[:FRAMES]

    def labels():
        return [(result.status, result.label) for result in card_session.results(card.photos)[:FRAMES]]

    before = labels()
    card_session.events.confirm(first, "deer")
    card_session.events.confirm(third, "fox")
    assert labels() == [("confirmed", "deer"), ("accepted", "deer"), ("confirmed", "fox")]
    card_session.events.unlabel([first])
    card_session.events.reject(second)
    assert labels() == [("rejected", ""), ("rejected", ""), ("confirmed", "fox")]
    for _ in range(4):
        card_session.undo()
    assert labels() == before


def test_an_event_stays_on_one_side_of_a_split(card_session, card, tmp_path):
    card_session.confirm(sorted(card.photos.rglob("*.JPG")), "seen")
    card_session.export(tmp_path / "set", "ultralytics", validation=0.3)
    visits = Counter(int(path.stem[-4:]) // FRAMES for path in tmp_path.glob("set/val/seen/*"))
    assert set(visits.values()) == {FRAMES}


def test_heat_maps_light_up_the_subject(card_session, card, tmp_path):
    frame = min(card.photos.rglob("*.JPG"))
    card_session.confirm(frame, "deer")
    card_session.export(tmp_path / "heat", "heat-maps", classes=["deer"])
    drawn, original = (
        np.asarray(Image.open(path), float) for path in (tmp_path / "heat/deer" / frame.name, frame)
    )
    assert drawn[:60, 200:].mean() < original[:60, 200:].mean() / 2
    assert drawn[130:160, 40:70].mean() > original[130:160, 40:70].mean() / 2
    card_session.subjects.set_look("whole")
    with pytest.raises(UserError, match="close"):
        card_session.export(tmp_path / "none", "heat-maps")


@pytest.fixture
def frames(card):
    """The card's files, after the first visitor has left before the last frame."""
    paths = sorted(card.photos.rglob("*.JPG"))
    with Image.open(paths[2]) as last, Image.open(paths[6]) as ground:
        ground.save(paths[2], exif=last.getexif(), quality=90)
    return paths


@pytest.mark.parametrize("look", ["whole", "close"])
def test_nothing_passes_as_empty_before_the_third_empty_frame(card, look):
    frames = sorted(card.photos.rglob("*.JPG"))
    with Session.open(card.file, create=True) as session:
        session.settings.set_job("cameras")
        session.subjects.set_look(look)
        session.scan(card.photos)
        session.confirm([frames[6], frames[12]], "empty")
        others = [result for result in session.results() if result.status != "confirmed"]
        assert {result.status for result in others} == {"unknown"}
        session.confirm(frames[7], "empty")
        assert any(result.is_background and result.status == "suggested" for result in session.results())


def test_calling_one_frame_empty_does_not_hide_the_animal_in_the_others(card, frames):
    with card.start() as session:
        assert frames[2] not in session.next_to_review(100)
        session.events.confirm(frames[2], "Empty")
        assert not {result.status for result in session.results(card.photos)[:2]} & {"accepted", "confirmed"}


def test_an_empty_frame_of_a_labelled_event_stays_empty(card, frames):
    with card.start() as session:
        session.confirm(frames[6:9] + frames[12:15], "empty")
        session.confirm(frames[3:6], "fish")
        session.subjects.set_look("whole")
        session.subjects.set_missed_share(0.5)
        assert [result.is_background for result in session.results(card.photos)[:FRAMES]] == [
            False,
            False,
            True,
        ]
        session.events.confirm(frames[0], "deer")
        assert [result.label for result in session.results(card.photos)[:FRAMES]] == ["deer", "deer", "empty"]


def test_an_accepted_event_is_corrected_and_taken_back_whole(card_session, card):
    first = min(card.photos.rglob("*.JPG"))

    def labels():
        return [(result.status, result.label) for result in card_session.results(card.photos)[:FRAMES]]

    before = labels()
    card_session.events.accept(first, "fir")
    card_session.events.confirm(first, "deer")
    assert labels() == [("confirmed", "deer"), ("accepted", "deer"), ("accepted", "deer")]
    card_session.undo()
    card_session.events.unlabel(first)
    assert labels() == before


@pytest.mark.parametrize(("job", "third"), [("cameras", Rank.SUGGESTED), ("parts", Rank.ACCEPTED)])
def test_a_frame_that_shows_another_animal_comes_up_for_review_in_a_survey(card, job, third):
    frames = sorted(card.photos.rglob("*.JPG"))
    with Image.open(frames[2]) as frame:
        stripes = np.tile(np.repeat(np.uint8([0, 255]), 9), (90, 5))
        frame.paste(Image.fromarray(stripes), (210, 100))
        frame.save(frames[2], exif=frame.info["exif"])
    with card.start() as session:
        session.settings.set_job(job)
        session.subjects.set_look("close")
        session.events.confirm([frames[0], frames[3]], ["fir", "fish"])
        results = session.results(card.photos)
        assert [result.status for result in results[3:6]] == ["confirmed", "accepted", "accepted"]
        assert [result.rank for result in results[:3]] == [Rank.ANSWERED, Rank.ACCEPTED, third]
        assert (frames[2] in session.next_to_review(100)) == (third is Rank.SUGGESTED)


@pytest.mark.parametrize(("job", "on_bar"), [("cameras", False), ("parts", True)])
def test_a_survey_finds_no_subject_on_an_info_bar(card, job, on_bar):
    quiet = sorted(card.photos.rglob("*.JPG"))[2 * FRAMES : 3 * FRAMES]
    for place, path in enumerate(quiet):
        with Image.open(path) as frame:
            draw = ImageDraw.Draw(frame)
            draw.rectangle((0, 216, 320, 240), "black")
            draw.text((40 + 80 * place, 216), "06:00", "white", font_size=20)
            frame.save(path, exif=frame.info["exif"], quality=95)
    with card.start() as session:
        session.settings.set_job(job)
        session.subjects.set_look("close")
        [box] = (result.box for result in session.results() if result.path == quiet[1])
    assert (box.top + box.bottom > 2 * 0.9) == on_bar
