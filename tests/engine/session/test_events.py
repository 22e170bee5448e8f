"""A trail camera's card in a session."""

from collections import Counter

import pytest

from fsosr import Session
from fsosr.errors import UserError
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
