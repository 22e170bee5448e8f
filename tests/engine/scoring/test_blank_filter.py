"""The share of subjects that pass as background, on made-up signals."""

import numpy as np
import pytest

from fsosr.arrays import unit
from fsosr.methods.method import UNLABELLED
from fsosr.review.close_calls import with_close_calls
from fsosr.scoring.blank_filter import BlankFilter
from fsosr.scoring.events import in_whole_events, pooled

BACKGROUND, SUBJECT = 0, 1


def outcome(seed, gap, subjects=300, subject_examples=20, share=0.05, glaring=False):
    """The shares of subjects and of the background that pass, when the two are `gap` spreads apart."""
    random = np.random.default_rng(seed)
    truth = np.repeat([BACKGROUND, SUBJECT, BACKGROUND, SUBJECT], [20, subject_examples, 600, subjects])
    labels = np.where(np.arange(len(truth)) < 20 + subject_examples, truth, UNLABELLED)
    distances = np.exp(0.3 * (random.normal(size=len(truth)) + gap * truth))
    if glaring:
        labels[truth == SUBJECT] = UNLABELLED
        labels[np.argsort(distances * truth)[-subject_examples:]] = SUBJECT
    peaks, scenes = np.column_stack([np.full(len(truth), np.nan), distances]), np.arange(len(truth))
    directions = unit(random.normal(size=(len(truth), 16)))
    blank_filter = BlankFilter.learn(directions, peaks, labels, scenes, BACKGROUND)
    passed = (blank_filter.judge(directions, peaks, scenes)[1] <= share) & (labels == UNLABELLED)
    return passed[truth == SUBJECT].sum() / max(subjects, 1), passed[truth == BACKGROUND].sum() / 600


@pytest.mark.parametrize(("gap", "least_passed"), [(1, 0.1), (3, 0.65), (8, 0.97)])
def test_no_more_than_the_chosen_share_is_missed_however_hard_the_job(gap, least_passed):
    missed, passed = np.mean([outcome(seed, gap) for seed in range(20)], axis=0)
    assert missed <= 0.05
    assert passed >= least_passed


def test_naming_only_the_most_glaring_subjects_lets_no_more_of_the_others_pass():
    before, after = (
        np.mean([outcome(seed, 2.5, **options)[0] for seed in range(10)])
        for options in ({"subject_examples": 0}, {"subject_examples": 12, "glaring": True})
    )
    assert after <= before + 0.02


def field_outcome(seed, alike=False):
    """Five examples of subjects that vary widely. The faintest subjects score as their background does."""
    random = np.random.default_rng(seed)
    truth = np.repeat([BACKGROUND, SUBJECT, BACKGROUND, SUBJECT], [20, 5, 600, 300])
    labels, scenes = np.where(np.arange(len(truth)) < 25, truth, UNLABELLED), np.arange(len(truth))
    of_background, of_subject = random.normal([[0], [4]], [[1], [3]], (2, len(truth)))
    scores = np.where(truth == SUBJECT, np.maximum(of_background, of_subject), of_background)
    peaks = np.column_stack([np.full(len(truth), np.nan), np.exp(0.3 * scores)])
    looks = random.normal(size=(len(truth), 16))
    looks[labels == SUBJECT, 0] += 30 * alike
    blank_filter = BlankFilter.learn(unit(looks), peaks, labels, scenes, BACKGROUND)
    passed = blank_filter.judge(unit(looks), peaks, scenes)[1] <= 0.05
    return passed[-300:].mean(), passed[25:-300].mean()


def test_a_few_subjects_that_vary_widely_still_let_background_pass():
    missed, passed = np.transpose([field_outcome(seed) for seed in range(20)])
    assert missed.mean() <= 0.05
    assert passed.min() > 0.05


def test_examples_that_happen_to_look_alike_do_not_let_other_subjects_pass():
    assert np.mean([field_outcome(seed, alike=True)[0] for seed in range(20)]) < 0.12


def test_a_larger_share_passes_more():
    assert outcome(0, 1.5, share=0.2)[1] > outcome(0, 1.5)[1] + 0.15


def test_without_examples_of_subjects_the_folder_shows_where_they_lie():
    missed, passed = outcome(0, 8, subjects=60, subject_examples=0)
    assert (missed, passed > 0.9) == (0, True)


def test_a_folder_without_subjects_is_not_split_in_search_of_them():
    assert np.mean([outcome(seed, 0, subjects=0, subject_examples=0)[1] for seed in range(10)]) > 0.35


def test_an_event_follows_its_clearest_frame_and_leaves_others_alone():
    scores = np.array([[1.0, 0], [0, 1], [0, 1], [0, 1]])
    assert pooled(scores, np.array([7, 3, 7, 7]), np.array([9.0, 1, 1, 1])).argmax(axis=1).tolist() == [
        0,
        1,
        0,
        0,
    ]


def test_no_block_splits_an_event():
    events = np.random.default_rng(0).integers(0, 30, 200)
    blocks = list(in_whole_events(np.arange(200), events, 16))
    assert sorted(np.concatenate(blocks)) == list(range(200))
    assert sum(len(set(events[block])) for block in blocks) == len(set(events))


def test_every_fourth_question_is_the_closest_call_also_one_at_a_time():
    questions, passed, scores = np.arange(10), np.array([20, 21, 22]), np.array([0.1, 0.3, 0.2])
    assert with_close_calls(questions, passed, scores, 0, 8).tolist() == [0, 1, 2, 21, 3, 4, 5, 22]
    assert [with_close_calls(questions, passed, scores, given, 1)[0] for given in range(4)] == [0, 0, 0, 21]
