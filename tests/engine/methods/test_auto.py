import subprocess
import sys

import numpy as np
import pytest

from fsosr.features import Features
from fsosr.methods.auto import Auto
from fsosr.methods.method import REJECTED, UNLABELLED
from fsosr.methods.recogniser import Recogniser
from fsosr.methods.ridge import Ridge
from fsosr.review.explain import find_edges
from fsosr.scoring.scorer import Scorer
from tests.engine.blobs import blobs


def job(sizes, known, shots=5):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    rank = np.concatenate([np.arange(size) for size in sizes])
    return truth, np.where((truth < known) & (rank < shots), truth, UNLABELLED)


def learn(features, labels, scenes=None):
    weights = Auto().fit(features, labels)
    embedded = Auto().embed(weights, features)
    recogniser = Recogniser.learn(Auto(), weights, embedded, labels, scenes)
    return recogniser, recogniser.judge(embedded)


def flagged(recogniser, features):
    return recogniser.judge(Auto().embed(recogniser.weights, features)).unknown > recogniser.threshold


@pytest.mark.parametrize("shots", [1, 5])
@pytest.mark.parametrize("novel", [0, 4, 40, 160])
def test_the_threshold_suits_any_unknown_share(novel, shots, request):
    if (novel, shots) == (160, 1):
        reason = "With one example, a new class may be another look of a known one, and some of it passes."
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
    truth, labels = job([40] * 4 + [novel] * 4, known=4, shots=shots)
    recogniser, verdicts = learn(blobs(truth, noise=1), labels)
    assert ((verdicts.unknown > recogniser.threshold) == (truth >= 4)).mean() > 0.93


def test_a_lone_novel_image_is_not_pulled_into_a_class():
    truth, labels = job([60] * 3 + [1] * 3, known=3)
    recogniser, verdicts = learn(blobs(truth, noise=1), labels)
    assert (verdicts.unknown[truth >= 3] > recogniser.threshold).all()


@pytest.mark.parametrize("shots", [5, 300], ids=["images", "examples"])
def test_a_class_a_hundred_times_as_large_swamps_nothing(shots):
    truth, labels = job([600, 6, 6, 6, 3, 3], known=4, shots=3)
    labels[:shots] = 0
    recogniser, verdicts = learn(blobs(truth, noise=1), labels)
    answers = np.where(verdicts.unknown > recogniser.threshold, 4, verdicts.best)
    right = answers == np.minimum(truth, 4)
    assert right[truth == 0].mean() > 0.95
    assert right[truth > 0].mean() > 0.8


def test_new_batches_that_are_all_known_or_all_unknown():
    truth, labels = job([50] * 4, known=4)
    recogniser, _ = learn(blobs(truth, noise=1), labels)
    assert flagged(recogniser, blobs(truth, noise=1, seed=1)).mean() < 0.05
    assert flagged(recogniser, blobs(truth + 4, noise=1, seed=1)).mean() > 0.95


def test_known_classes_that_the_folder_lacked_pass_in_a_new_batch():
    truth, labels = job([80, 80, 5, 5], known=4)
    recogniser, _ = learn(blobs(truth, noise=1), labels)
    batch = np.repeat(np.arange(6), 40)
    flags = flagged(recogniser, blobs(batch, noise=1, seed=1))
    assert flags[np.isin(batch, [2, 3])].mean() < 0.25
    assert flags[batch >= 4].mean() > 0.9


def test_a_recogniser_from_a_crowded_folder_flags_images_unlike_any_in_it():
    truth, labels = job([40] * 8, known=3)
    recogniser, _ = learn(blobs(truth, noise=1), labels)
    assert flagged(recogniser, blobs(np.arange(8, 48), noise=3, seed=1)).all()


def test_rejecting_a_few_lookalikes_flags_the_rest():
    truth, labels = job([40] * 4, known=3)
    tokens = blobs(truth, noise=1).tokens
    tokens[truth == 3] += 0.67 * (tokens[truth == 0].mean(axis=0) - tokens[truth == 3].mean(axis=0))
    before = learn(Features(tokens), labels)[1]
    labels[-8:] = REJECTED
    after = learn(Features(tokens), labels)[1]
    lookalikes = (labels == UNLABELLED) & (truth == 3)
    assert (before.unknown[lookalikes] > 0.5).mean() < 0.3
    assert (after.unknown[lookalikes] > 0.5).mean() > 0.8
    assert (after.unknown[np.isin(truth, [1, 2])] < 0.5).mean() > 0.95


def test_examples_from_bursts_do_not_tighten_the_threshold():
    truth, labels = job([30] * 4, known=4, shots=3)
    frames = blobs(truth, noise=1).tokens.repeat(4, axis=0)
    frames += np.random.default_rng(0).normal(0, 0.05, frames.shape).astype(np.float16)
    recogniser, verdicts = learn(Features(frames), labels.repeat(4))
    assert (verdicts.unknown > recogniser.threshold).mean() < 0.05


@pytest.mark.parametrize("taught_scenes", [1, 2])
def test_examples_that_share_scenes_do_not_tighten_the_threshold(taught_scenes):
    truth, labels = job([20] * 4, known=4, shots=taught_scenes)
    frames = blobs(truth, noise=1.5).tokens.repeat(5, axis=0)
    frames += np.random.default_rng(0).normal(0, 1.2, frames.shape).astype(np.float16)
    recogniser, verdicts = learn(Features(frames), labels.repeat(5), np.arange(len(truth)).repeat(5))
    assert (verdicts.unknown > recogniser.threshold).mean() < 0.15


@pytest.mark.xfail(reason="In so much noise the network favours the large classes.", strict=True)
def test_a_class_of_two_examples_is_found_beside_classes_of_two_hundred():
    truth, labels = job([230, 230, 31], known=3, shots=200)
    labels[-29:] = UNLABELLED
    verdicts = learn(blobs(truth, noise=3), labels)[1]
    assert (verdicts.best[-29:] == 2).mean() > 0.6
    assert (verdicts.best == truth)[(labels == UNLABELLED) & (truth < 2)].mean() > 0.9


def test_identical_images_give_finite_answers():
    _, labels = job([3, 3], known=2, shots=2)
    for tokens in [np.ones((6, 3, 2, 8), np.float16), np.zeros((6, 3, 2, 8), np.float16)]:
        assert np.isfinite(learn(Features(tokens), labels)[1]).all()


def test_a_thousand_labels_with_some_wrong_are_learnt():
    truth, labels = job([500] * 3, known=3, shots=400)
    labels[:400:10] = 1
    verdicts = learn(blobs(truth, noise=1.5, depths=1), labels)[1]
    assert (verdicts.best == truth)[labels == UNLABELLED].mean() > 0.97


@pytest.mark.parametrize("frozen", [False, True])
def test_an_image_has_edges_to_its_classes_examples_to_rejected_images_and_to_its_neighbours(frozen):
    truth, labels = job([30] * 4, known=3)
    labels[-2:] = REJECTED
    features = blobs(truth, noise=2)
    scorer = Scorer.of(learn(features, labels)[0], pools_events=False)
    scorer = scorer.recorded(has_second=False) if frozen else scorer
    embedded = scorer.method.embed(scorer.weights, features)
    explained = scorer.method.explain(scorer.weights, scorer.memory, embedded[[40, 100]])
    known, novel = find_edges(explained, scorer.method.directions(embedded))
    assert known.columns[0] == 1
    assert sorted(known.first.rows) == list(range(30, 35))
    assert set(labels[known.second.rows]) <= {known.columns[1]}
    assert set(novel.rejected.rows) == {118, 119}
    assert len(set(known.neighbours.rows) - {40}) == 8
    assert set(truth[known.neighbours.rows]) == {1}
    assert (np.diff(known.first.weights) <= 0).all()
    assert ((known.first.masks > 0) & (known.first.masks <= 1)).all()
    assert not len(scorer.method.evidence(scorer.weights, scorer.memory, embedded[:0]).novelty)


def test_the_ridge_shortcuts_equal_a_refit():
    random = np.random.default_rng(0)
    inputs, member = random.normal(size=(30, 8)).astype(np.float32), np.tile(np.eye(3, dtype=bool), (10, 1))
    ridge = Ridge(inputs, member)
    rows, groups = np.array([2, 4, 9, 11, 16, 21]), np.array([7, 1, 7, 3, 7, 3])
    for group in np.unique(groups):
        out = rows[groups == group]
        refit = Ridge(np.delete(inputs, out, axis=0), np.delete(member, out, axis=0))
        np.testing.assert_allclose(
            ridge.without(rows, groups)[groups == group], inputs[out] @ refit.heads, atol=1e-4
        )


def test_auto_loads_no_heavy_library():
    code = "import sys, fsosr.methods.auto, fsosr.methods.recogniser; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"torch", "sklearn", "scipy"} & set(loaded.split())
