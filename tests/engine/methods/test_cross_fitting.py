"""What ICOR, PMAL and GCR share: weights fitted to the examples, and honest scores in spite of that."""

import numpy as np
import pytest

from fsosr.errors import Cancelled
from fsosr.evaluation.metrics import auroc
from fsosr.methods.method import REJECTED, UNLABELLED
from fsosr.methods.registry import create_method
from tests.engine.clouds import DIM, clouds, evidence_after_fit, first_labelled

each_method = pytest.mark.parametrize("name", ["icor", "pmal", "gcr"])


@each_method
def test_held_out_examples_score_like_new_images_of_their_class(name):
    truth = np.repeat(np.arange(8), 30)
    features, labels = clouds(truth, spread=2), first_labelled(truth, range(8), 10)
    method = create_method(name)
    weights = method.fit(features, labels)
    embedded = method.embed(weights, features)
    scores = method.evidence(weights, method.fit_head(weights, embedded, labels), embedded).novelty
    assert auroc(scores, labels == UNLABELLED) > 0.7
    rows, held_out = method.out_of_fold(weights, embedded, labels)
    scores[rows] = held_out.novelty
    assert 0.35 < auroc(scores, labels == UNLABELLED) < 0.6


@each_method
def test_rejected_images_make_their_like_stranger(name):
    truth = np.repeat(np.arange(3), 40)
    centres = np.random.default_rng(1).normal(size=(3, DIM))
    centres[2] = centres[0] + 0.4 * centres[2]
    features, labels = clouds(truth, spread=0.8, centres=centres), first_labelled(truth, [0, 1], 5)
    taught = labels.copy()
    taught[-20:] = REJECTED
    rest = taught == UNLABELLED
    before, after = (
        auroc(evidence_after_fit(create_method(name), features, each).novelty[rest], truth[rest] == 2)
        for each in (labels, taught)
    )
    assert after > before + 0.01


def test_labels_that_changed_since_the_fit_can_be_held_out():
    truth = np.repeat([2, 5, 9], 8)
    features, method = clouds(truth), create_method("icor")
    weights = method.fit(features, first_labelled(truth, [2, 5], 3))
    later = np.maximum(first_labelled(truth, [2, 9], 6), first_labelled(truth, [5], 1))
    rows, held_out = method.out_of_fold(weights, method.embed(weights, features), later)
    assert set(truth[rows]) == {2, 9}
    assert (np.array([2, 5, 9])[held_out.logits.argmax(axis=1)] == truth[rows]).all()


def test_a_fit_can_be_cancelled_while_it_cross_checks():
    def cancel(progress):
        if progress.stage == "Cross-checking":
            raise Cancelled

    truth = np.repeat([0, 1], 3)
    with pytest.raises(Cancelled):
        create_method("icor").fit(clouds(truth), truth, cancel)
