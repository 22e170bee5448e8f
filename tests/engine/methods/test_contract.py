"""What every registered method promises."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import safetensors.numpy

from fsosr.evaluation.metrics import auroc
from fsosr.methods.method import REJECTED, UNLABELLED
from fsosr.methods.recogniser import Recogniser
from fsosr.methods.registry import METHODS, create_method
from fsosr.scoring.events import Observations
from fsosr.scoring.scorer import Scorer
from tests.engine.blobs import blobs

pytestmark = pytest.mark.parametrize("name", METHODS)

TRUTH = np.repeat([3, 7, 20, 41], 16)
NOVEL = TRUTH == 41
LABELS = np.where((np.arange(len(TRUTH)) % 16 < 4) & ~NOVEL, TRUTH, UNLABELLED)


def learn(name, features, labels):
    method = create_method(name)
    weights = method.fit(features, labels)
    embedded = method.embed(weights, features)
    return Recogniser.learn(method, weights, embedded, labels), embedded


@cache
def learnt(name):
    return learn(name, blobs(TRUTH), LABELS)


def test_clear_classes_are_recognised_and_novel_images_flagged(name):
    recogniser, embedded = learnt(name)
    verdicts = recogniser.judge(embedded)
    flagged = verdicts.unknown > recogniser.threshold
    assert (verdicts.best == TRUTH)[~NOVEL].mean() > 0.95
    assert auroc(verdicts.unknown, NOVEL) > 0.95
    assert (flagged == NOVEL).mean() > 0.85


def test_probabilities_are_probabilities_and_unknown_scores_do_not_tie(name):
    recogniser, embedded = learnt(name)
    probabilities, unknown = recogniser.probabilities(embedded)
    assert embedded.dtype == np.float32
    assert probabilities.shape == (len(TRUTH), 3)
    assert (probabilities >= 0).all()
    assert (probabilities.sum(axis=1) <= 1 + 1e-5).all()
    assert ((unknown > 0) & (unknown < 1)).all()
    assert len(np.unique(unknown[LABELS == UNLABELLED])) == (LABELS == UNLABELLED).sum()


def test_a_result_does_not_depend_on_the_batch(name):
    recogniser, embedded = learnt(name)
    together = recogniser.judge(embedded)
    for rows in [np.array([5]), np.array([63, 20, 40])]:
        apart = recogniser.judge(recogniser.method.embed(recogniser.weights, blobs(TRUTH)[rows]))
        for field, whole in zip(apart, together, strict=True):
            np.testing.assert_allclose(field, whole[rows], atol=1e-3)


@pytest.mark.parametrize(("images", "has_second"), [(64, False), (64, True), (3, False)])
def test_the_recorded_graphs_score_as_the_formulas_do(name, images, has_second):
    features, rows = blobs(TRUTH, noise=1.5), np.argsort(np.arange(len(TRUTH)) % 16, kind="stable")[:images]
    if has_second:
        # Every third image is unread.
        features = replace(
            features, second=blobs(TRUTH, seed=1).class_token * (np.arange(64) % 3 > 0)[:, None]
        )
    if create_method(name).exportable:
        recogniser = learn(name, features[rows], LABELS[rows])[0]
    elif (images, has_second) == (64, False):
        recogniser = learnt(name)[0]
    else:
        return
    live = Scorer.of(recogniser, pools_events=False)

    def answers(scorer):
        embedded = scorer.method.embed(scorer.weights, features)
        scores = scorer.score(embedded, Observations.none(64), np.full(64, np.nan))
        return np.column_stack([scores.probabilities, scores.unknown, scorer.method.directions(embedded)])

    np.testing.assert_allclose(answers(live.recorded(has_second)), answers(live), atol=2e-3)


def test_a_saved_recogniser_and_a_second_fit_answer_the_same(name):
    recogniser, embedded = learnt(name)
    weights, memory, calibration = (
        safetensors.numpy.load(safetensors.numpy.save(arrays))
        for arrays in [recogniser.weights, recogniser.memory, recogniser.calibration]
    )
    restored = Recogniser(create_method(name), weights, recogniser.classes, memory, calibration)
    for other in [restored, learn(name, blobs(TRUTH), LABELS)[0]]:
        verdicts = other.judge(other.method.embed(other.weights, blobs(TRUTH)))
        np.testing.assert_allclose(verdicts, recogniser.judge(embedded), atol=1e-4)


def test_a_class_added_after_the_fit_is_recognised(name):
    recogniser, embedded = learnt(name)
    labels = LABELS.copy()
    labels[-3:] = 41
    later = Recogniser.learn(recogniser.method, recogniser.weights, embedded, labels)
    assert (later.judge(embedded).best == TRUTH).mean() > 0.95


def test_rejected_images_form_no_class(name):
    recogniser, embedded = learnt(name)
    labels = LABELS.copy()
    labels[-3:] = REJECTED
    later = Recogniser.learn(recogniser.method, recogniser.weights, embedded, labels)
    verdicts = later.judge(embedded)
    assert set(verdicts.best) == {3, 7, 20}
    assert (verdicts.unknown[NOVEL] > later.threshold).mean() > 0.85


def test_directions_are_unit_vectors_that_keep_classes_together(name):
    recogniser, embedded = learnt(name)
    directions = recogniser.method.directions(embedded)
    cosines = directions @ directions.T
    np.testing.assert_allclose(cosines.diagonal(), 1, atol=1e-3)
    np.fill_diagonal(cosines, -1)
    assert (TRUTH[cosines.argmax(axis=1)] == TRUTH).mean() > 0.95


@pytest.mark.parametrize(
    ("truth", "labels"),
    [([5], [5]), ([5, 5, 6], [5, UNLABELLED, UNLABELLED]), ([5, 6, 6], [5, 6, 6])],
    ids=["one image", "one example", "no unlabelled images"],
)
def test_the_smallest_jobs_work_on_any_backbone(name, truth, labels):
    truth, labels = np.array(truth), np.array(labels)
    recogniser, embedded = learn(name, blobs(truth, depths=1, dim=24), labels)
    verdicts = recogniser.judge(embedded)
    known = np.isin(truth, labels)
    assert np.isfinite(verdicts).all()
    assert (verdicts.best == truth)[known].all()
    assert (verdicts.unknown[labels >= 0] <= recogniser.threshold).all()
    assert (verdicts.unknown[~known] > verdicts.unknown[known].max()).all()
