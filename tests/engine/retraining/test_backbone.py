"""The parts of tuning that decide: the test, the rule and the advice."""

import numpy as np
import pytest

from fsosr.features import Features
from fsosr.features.tuning import BRANCHES, UNSEEN
from fsosr.methods.method import REJECTED, UNLABELLED
from fsosr.retraining.backbone.comparison import HeldOutAnswers, compare
from fsosr.retraining.decision import advise

TRUTH = np.tile(np.arange(4), 60)
ANSWERED = np.arange(len(TRUTH)) < 96


def features(separation, seed):
    centres = np.random.default_rng(0).normal(size=(4, 1, 2, 32))
    return Features(
        separation * centres[TRUTH] + np.random.default_rng(seed).normal(size=(len(TRUTH), 1, 2, 32))
    )


def answers(labels=TRUTH, scenes=None):
    scenes = np.arange(len(TRUTH)) if scenes is None else scenes
    folds = np.where(ANSWERED, scenes // 4 % BRANCHES, UNSEEN)
    return HeldOutAnswers(np.where(ANSWERED, labels, UNLABELLED), scenes, folds, np.ones(len(TRUTH), bool))


@pytest.mark.parametrize(
    "labels", [TRUTH, np.where(TRUTH == 3, REJECTED, TRUTH), np.where(TRUTH, REJECTED, 0)]
)
def test_clearly_better_features_take_over_and_worse_ones_do_not(labels):
    poor, good = features(0.2, 1), features(0.7, 1)
    gain, harm = compare(poor, good, answers(labels)), compare(good, poor, answers(labels))
    assert (gain.shows_harm, gain.takes_over()) == (False, True)
    assert (harm.shows_harm, harm.takes_over()) == (True, False)


def test_answers_that_differ_by_luck_leave_the_decision_to_the_number_of_scenes():
    pairs = [(features(0.3, 2 * n), features(0.3, 2 * n + 1)) for n in range(1, 9)]
    assert sum(compare(*pair, answers()).takes_over() for pair in pairs) >= 7
    two_a_class = answers(scenes=np.arange(len(TRUTH)) % 8)
    assert sum(compare(*pair, two_a_class).takes_over() for pair in pairs) == 0


def test_photos_of_the_same_few_parts_count_as_few_scenes_although_the_session_cannot_tell():
    tokens = features(0.3, 1).tokens
    tokens[ANSWERED] = tokens[np.flatnonzero(ANSWERED) % 8] + 0.3 * features(0, 2).tokens[ANSWERED]
    comparison = compare(Features(tokens), Features(tokens), answers())
    assert (round(comparison.scenes_per_class), comparison.takes_over()) == (2, False)


def test_a_gain_in_the_frames_of_two_scenes_proves_nothing():
    two_scenes = 4 * (np.arange(len(TRUTH)) // 48)
    comparison = compare(features(0.2, 1), features(0.7, 1), answers(scenes=two_scenes))
    assert not comparison.takes_over()
    assert "too few different scenes" in comparison.verdict


@pytest.mark.parametrize(
    ("sizes", "frames_a_scene", "confidence", "tuned_on", "worthwhile", "words"),
    [
        ([], 1, 0.7, 0, False, "best left"),
        ([3] * 10, 1, 0.7, 0, False, "best left"),
        ([40, 40], 20, 0.7, 0, False, "best left"),
        ([200, 2, 2, 2], 1, 0.7, 0, False, "best left"),
        ([40], 1, 0.7, 0, False, "a second class"),
        ([15, 15, 15], 1, 0.7, 0, True, "With 45 labels"),
        ([15, 15, 15], 1, 0.995, 0, False, "little to gain"),
        ([20, 20, 20], 1, 0.7, 45, False, "8 more labels"),
        ([25, 25, 25], 1, 0.7, 45, True, "30 new labels"),
    ],
)
def test_the_advice_follows_the_scenes_and_the_doubt(
    sizes, frames_a_scene, confidence, tuned_on, worthwhile, words
):
    labels = np.arange(len(sizes)).repeat(sizes)
    advice = advise(labels, np.arange(len(labels)) // frames_a_scene, np.full(500, confidence), tuned_on)
    assert advice.worthwhile == worthwhile
    assert words in advice.reason
