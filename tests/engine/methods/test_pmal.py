import math
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from fsosr.errors import UserError
from fsosr.evaluation.metrics import auroc
from fsosr.methods.method import REJECTED, UNLABELLED
from fsosr.methods.pmal import Pmal, typical_examples
from fsosr.methods.pmal.distance import margin_loss, nearest_prototype_distance, point_to_set_distance
from fsosr.methods.pmal.mining import (
    best_share,
    isolation,
    log_robustness,
    mine_prototypes,
    near_the_best,
    whiten,
)
from tests.engine.clouds import (
    DIM,
    clouds,
    evidence_after_fit,
    first_labelled,
    published_evidence,
    train_published,
)


def on_a_line(*positions):
    return torch.tensor(positions, dtype=torch.float32)[:, None]


def test_whitened_distances_are_mahalanobis_distances():
    points = np.random.default_rng(0).normal(size=(30, 3)) @ [[3, 1, 0], [0, 1, 0], [1, 0, 0.2]]
    expected = cdist(points, points, "mahalanobis", VI=np.linalg.inv(np.cov(points.T, bias=True)))
    whitened = whiten(torch.tensor(points), shrinkage=0)
    np.testing.assert_allclose(cdist(whitened, whitened), expected, atol=1e-4)


def test_whitening_copes_with_fewer_images_than_dimensions():
    assert whiten(torch.eye(2, 50)).isfinite().all()
    assert whiten(torch.ones(1, 50)).isfinite().all()


def test_the_image_that_moves_between_embeddings_is_least_robust():
    # The topologies are (0, 1, 3), (1, 0, 2), (3, 2, 0), and then (0, 1, 5), (1, 0, 4), (5, 4, 0).
    log_r = log_robustness(on_a_line(0, 1, 3), on_a_line(0, 1, 5))
    assert log_r.tolist() == pytest.approx(-np.sqrt([4 / 3, 4 / 3, 8 / 3]))


def test_a_large_set_keeps_enough_candidates_to_fill_its_prototypes():
    random = np.random.default_rng(0)
    shared = random.normal(size=(1000, 16))
    first, second = (torch.tensor(shared + random.normal(size=shared.shape)) for _ in range(2))
    mined = mine_prototypes(first, second, torch.arange(1000) % 10, 10, partial(near_the_best, epsilon=0.7))
    assert [len(rows) for rows in mined] == [10] * 10


def test_candidates():
    log_r = torch.tensor([0.5, 0.36, 0.34, 0.1]).log()
    assert near_the_best(log_r, epsilon=0.7).tolist() == [True, True, False, False]
    assert best_share(log_r, 0.7, at_least=1).tolist() == [True, True, True, False]
    assert best_share(log_r, 0.7, at_least=10).all()


def test_isolation_is_the_distance_to_the_nearest_more_robust_candidate():
    assert isolation(on_a_line(0, 1, 10, 7)).tolist() == [math.inf, 1, 9, 3]


def test_mining_skips_the_unstable_image_and_covers_both_looks():
    first, second = on_a_line(0, 0.1, 0.2, 10, 10.1, 4), on_a_line(0, 0.1, 0.2, 10, 10.1, 6)
    mine = partial(mine_prototypes, first, second, torch.zeros(6, dtype=torch.long), 3)
    [rows] = mine(partial(near_the_best, epsilon=0.87))
    assert 5 not in rows
    assert sorted((rows[:2] > 2).tolist()) == [False, True]
    assert 5 in mine(partial(near_the_best, epsilon=1e-9))[0]


def test_the_point_to_set_distance_attends_to_the_set():
    # The products are 1 and 0, so this temperature gives weights of 3/4 and 1/4.
    point, sets = torch.tensor([[1.0, 0]]), torch.tensor([[[1.0, 0], [0, 1], [-9, 9]]])
    usable = torch.tensor([[True, True, False]])
    distance = point_to_set_distance(point, sets, usable, 1 / math.log(3))
    assert distance.item() == pytest.approx(1 - 3 / math.sqrt(10), abs=1e-6)
    assert nearest_prototype_distance(point, sets, usable).item() == pytest.approx(0)


@settings(max_examples=20)
@given(st.integers(0, 10_000), st.integers(1, 5))
def test_the_point_to_set_distance_equals_the_equation_written_out(seed, size):
    random = np.random.default_rng(seed)
    z, prototypes = random.normal(size=4), random.normal(size=(4, size))
    attended = prototypes @ np.exp(z @ prototypes / 2)
    expected = 1 - z @ attended / np.linalg.norm(z) / np.linalg.norm(attended)
    usable = torch.ones(1, size, dtype=torch.bool)
    distance = point_to_set_distance(torch.tensor(z)[None], torch.tensor(prototypes.T)[None], usable, 2)
    assert distance.item() == pytest.approx(expected)


def test_the_margin_is_to_the_nearest_other_class():
    distances, targets = torch.tensor([[0.2, 0.4, 0.9], [0.9, 0.1, 0.7]]), torch.tensor([0, 1])
    assert margin_loss(distances, targets, 0.5).item() == pytest.approx((0.3 + 0) / 2)
    assert margin_loss(distances[:, :1], targets * 0, 0.5).item() == 0


def test_typical_examples_are_a_class_s_own_images_in_all_its_looks():
    looks = np.repeat([0, 1, 2, 3, 4], [20, 20, 2, 3, 3])
    labels = np.array([7, 7, 9, UNLABELLED, REJECTED])[looks]
    typical = typical_examples(clouds(looks, spread=0.2), labels)
    assert list(typical) == [7, 9]
    assert len(set(typical[7])) == 10
    assert set(looks[typical[7]]) == {0, 1}
    assert sorted(typical[9]) == [40, 41]
    assert typical_examples(clouds(looks), np.full(len(looks), UNLABELLED)) == {}


def test_the_adapter_does_not_draw_look_alike_strangers_in():
    truth, random = np.repeat(np.arange(8), 25), np.random.default_rng(1)
    centres = random.normal(size=(8, DIM))
    centres[4:] = centres[:4] + 0.5 * centres[4:]
    features = clouds(truth, 0.6, centres + 1.5 * random.normal(size=DIM))
    labels = first_labelled(truth, range(4), 5)
    novelty = evidence_after_fit(Pmal(), features, labels).novelty
    assert auroc(novelty[labels < 0], truth[labels < 0] > 3) > 0.85


@pytest.mark.parametrize(
    "switch",
    [{"rejection": "probability"}, {"robust": False}, {"diverse": False}, {"point_to_set": False}],
    ids=str,
)
def test_each_ablation_changes_the_scores_and_still_classifies(switch):
    truth = np.repeat([0, 1], 12)
    features, labels = clouds(truth), first_labelled(truth, [0, 1], 8)
    full, ablated = (
        evidence_after_fit(Pmal(prototypes=3, **each), features, labels) for each in ({}, switch)
    )
    assert (ablated.logits.argmax(axis=1) == truth).all()
    assert not np.allclose(full.novelty, ablated.novelty)


@pytest.mark.parametrize("switch", [{"rejection": "vote"}, {"prototypes": 0}, {"epsilon": 0}], ids=str)
def test_a_senseless_switch_is_refused(switch):
    with pytest.raises(UserError, match="PMAL"):
        Pmal(**switch)


def test_as_published_the_prototypes_are_training_images_in_the_final_embedding():
    truth = np.repeat(np.arange(4), 30)
    targets = first_labelled(truth, range(3), 20)
    head, embedded, stages = train_published(Pmal(prototypes=3), clouds(truth), targets, images=8000)
    assert stages == ["First classifier", "Second classifier", "Optimising the embedding"]
    for target in range(3):
        prototypes = head.sets[target, head.usable[target]]
        assert 1 <= len(prototypes) <= 3
        assert cdist(prototypes, embedded[targets == target]).min(axis=1).max() < 1e-4
    logits, novelty = published_evidence(head, embedded, targets)
    assert (logits.argmax(axis=1) == truth)[truth < 3].all()
    assert auroc(novelty, truth == 3) > 0.95
