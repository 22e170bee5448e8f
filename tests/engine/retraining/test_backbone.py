"""The parts of tuning that decide: the test and the advice."""

import numpy as np
import pytest

from fsosr.features import Features
from fsosr.features.tuning import BRANCHES, UNSEEN
from fsosr.methods.method import REJECTED, UNLABELLED
from fsosr.retraining.advice import advise
from fsosr.retraining.backbone.comparison import HeldOutAnswers, compare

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
    assert compare(poor, good, answers(labels)).is_better
    assert not compare(good, poor, answers(labels)).is_better


def test_features_that_differ_by_luck_seldom_take_over():
    assert (
        sum(compare(features(0.3, 2 * n), features(0.3, 2 * n + 1), answers()).is_better for n in range(1, 9))
        <= 1
    )


def test_a_gain_in_the_frames_of_two_scenes_proves_nothing():
    two_scenes = 4 * (np.arange(len(TRUTH)) // 48)
    assert not compare(features(0.2, 1), features(0.7, 1), answers(scenes=two_scenes)).is_better


@pytest.mark.parametrize(
    ("sizes", "tuned_on", "worthwhile", "words"),
    [
        ([5] * 10, 0, False, "about 10 examples in each class"),
        ([100, 3], 0, False, "about 10 examples in each class"),
        ([15, 15, 15], 0, True, "With 45 labels"),
        ([20, 20, 20], 45, False, "8 more labels"),
        ([25, 25, 25], 45, True, "30 new labels"),
    ],
)
def test_the_advice_follows_the_labels(sizes, tuned_on, worthwhile, words):
    advice = advise(np.repeat([UNLABELLED, *range(len(sizes))], [500, *sizes]), tuned_on)
    assert advice.worthwhile == worthwhile
    assert words in advice.reason
