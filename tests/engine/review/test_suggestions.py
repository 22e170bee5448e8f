"""The review order, groups of unknowns, doubtful labels and duplicates."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fsosr.arrays import unit
from fsosr.methods.method import REJECTED, UNLABELLED
from fsosr.methods.recogniser import Verdicts
from fsosr.review.batch import unlike_batch
from fsosr.review.doubtful import doubtful_labels
from fsosr.review.duplicates import duplicate_groups
from fsosr.review.groups import group_unknowns, groups_inside
from fsosr.review.oddness import oddness
from fsosr.review.order import review_order
from tests.engine.blobs import directions_of

TRUTH = np.repeat(np.arange(7), [50, 40, 30, 20, 10, 1, 1])
NO_LABELS = np.full(len(TRUTH), UNLABELLED)
EVERY = np.ones(len(TRUTH), bool)


def verdicts(confidence):
    return Verdicts(np.zeros(len(confidence), int), confidence, confidence, (1 - confidence) / 2)


def test_with_no_classes_the_first_questions_visit_every_large_group():
    order = review_order(directions_of(TRUTH), None, NO_LABELS, EVERY, 5)
    assert sorted(TRUTH[order]) == [0, 1, 2, 3, 4]


def test_a_doubtful_group_comes_before_a_doubtful_loner_and_before_sure_images():
    confidence = np.where(TRUTH >= 4, 0.1, 0.999)
    order = review_order(directions_of(TRUTH), verdicts(confidence), NO_LABELS, EVERY, 4)
    assert TRUTH[order[0]] == 4
    assert (TRUTH[order] >= 4).all()


def test_unknowns_take_turns_with_suggestions():
    judged = verdicts(np.where(TRUTH >= 2, 0.01, 0.99))._replace(unknown=np.where(TRUTH >= 2, 0.9, 0.01))
    order = review_order(directions_of(TRUTH), judged, NO_LABELS, EVERY, 20)
    assert list(TRUTH[order] >= 2) == [True, False] * 10


def test_a_rare_class_is_asked_about_though_no_threshold_would_flag_it():
    truth = np.repeat([0, 1, 2], [300, 300, 6])
    labels = np.where((np.arange(606) % 300 < 5) & (truth < 2), truth, UNLABELLED)
    judged = verdicts(np.where(truth == 0, 0.6, 0.95))._replace(unknown=np.where(truth == 2, 0.03, 0.005))
    assert 2 in truth[review_order(directions_of(truth), judged, labels, labels == UNLABELLED, 6)]


def test_a_group_that_has_had_an_answer_waits():
    labels = np.where(np.arange(len(TRUTH)) < 3, REJECTED, UNLABELLED)
    assert 0 not in TRUTH[review_order(directions_of(TRUTH), None, labels, labels == UNLABELLED, 3)]


@settings(max_examples=40)
@given(st.integers(1, 900), st.integers(0, 1000), st.floats(0, 1), st.sampled_from([0.0, 0.5, 1.0]))
def test_the_order_holds_each_open_row_at_most_once(size, count, open_share, confidence):
    random = np.random.default_rng(size)
    open_, judged = random.random(size) < open_share, verdicts(np.full(size, confidence))
    directions, labels = unit(random.normal(size=(size, 4))), np.where(open_, UNLABELLED, 0)
    order = review_order(directions, judged, labels, open_, count)
    assert len(set(order)) == len(order) == min(count, open_.sum())
    assert open_[order].all()


@pytest.mark.parametrize("shared", [0, 3])
def test_groups_are_the_classes_by_size_without_loners(shared):
    directions = unit(directions_of(TRUTH) + shared * unit(np.ones(64)))
    groups = group_unknowns(directions, directions.mean(axis=0))
    assert [sorted(rows) for rows in groups] == [list(np.flatnonzero(id_ == TRUTH)) for id_ in range(5)]


def test_look_alike_classes_come_apart():
    truth = np.repeat([0, 1, 2], [50, 40, 10])
    family = 2 * unit(np.ones(64)) * (truth < 2)[:, None]
    groups = group_unknowns(unit(directions_of(truth) + family))
    assert [sorted(rows) for rows in groups] == [list(np.flatnonzero(truth == id_)) for id_ in range(3)]


def test_one_class_is_one_group_with_its_typical_images_first():
    directions = directions_of(np.zeros(40, int))
    (rows,) = group_unknowns(directions)
    assert (np.diff(directions[rows] @ directions.mean(axis=0)) <= 1e-6).all()


@pytest.mark.parametrize("count", [1, 2, 20])
def test_unrelated_images_form_no_group(count):
    assert group_unknowns(directions_of(np.arange(count))) == []


@pytest.mark.parametrize("hidden", [0, 8, 60])
def test_a_tight_group_inside_a_class_is_offered_unless_it_has_an_example(hidden):
    truth = np.repeat([0, 1, 2], [40, 40, hidden])
    directions, suggested = directions_of(truth), truth % 2
    labels = np.where((np.arange(len(truth)) % 40 < 5) & (truth < 2), truth, UNLABELLED)

    def offered():
        groups = groups_inside(
            directions, labels, np.where(labels < 0, suggested, -1), np.full(len(truth), 0.01)
        )
        return [sorted(rows) for rows in groups]

    assert offered() == ([list(range(80, 80 + hidden))] if hidden else [])
    labels[80:81] = 0
    assert offered() == []


def test_the_oddest_are_ranked_within_their_class_and_apart_from_the_confirmed():
    label, best = np.array([[0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 1]])
    confidence, unknown = np.array([[0.9, 0.6, 1, 1, 0.2, np.nan], [0.1, 0.1, 0.02, 0.01, 0.1, np.nan]])
    places = oddness(label, best, confidence, unknown, confidence == 1)
    np.testing.assert_equal(places, [0.25, 0.75, 0.25, 0.75, 0.5, np.nan])


@pytest.mark.parametrize(
    ("flagged", "frames", "usual", "unlike"),
    [(45, 1, 0.1, True), (15, 1, 0.1, False), (55, 1, 0.5, False), (45, 50, 0.1, False)],
)
def test_a_batch_is_unlike_only_beyond_what_chance_gives_its_scenes(flagged, frames, usual, unlike):
    assert bool(unlike_batch(np.arange(100) < flagged, np.arange(100) // frames, usual)) == unlike


def test_wrong_labels_that_vouch_for_each_other_are_listed():
    truth = np.repeat([0, 1, 2], 30)
    directions = directions_of(truth)
    directions[:10] = unit(directions[:10] + 0.5 * directions_of(np.full(10, 5)))
    labels = np.where(np.arange(90) < 10, 1, truth)
    listed = set(doubtful_labels(directions, labels))
    assert len(listed) > 5
    assert listed <= {(row, 0) for row in range(10)}


def test_wrong_labels_are_listed_with_the_right_class_and_lone_examples_are_not():
    labels = 10 * TRUTH
    labels[[3, 60, 70, 80]] = 20, 0, UNLABELLED, REJECTED
    assert sorted(doubtful_labels(directions_of(TRUTH), labels)) == [(3, 0), (60, 10)]


@pytest.mark.parametrize("label", [UNLABELLED, 0])
def test_fewer_than_two_classes_raise_no_doubt(label):
    assert doubtful_labels(directions_of(TRUTH), np.full(len(TRUTH), label)) == []


@pytest.mark.parametrize("count", [200, 6000])
@pytest.mark.parametrize("background", [0, 5])
def test_copies_and_bursts_are_grouped_even_on_a_fixed_background(count, background):
    random = np.random.default_rng(0)
    tokens = random.normal(size=(count, 64)) + background
    tokens[[50, 199]] = tokens[7] + random.normal(0, 0.05, (2, 64))
    tokens[100] = tokens[20]
    assert [list(rows) for rows in duplicate_groups(tokens.astype(np.float16))] == [[7, 50, 199], [20, 100]]
