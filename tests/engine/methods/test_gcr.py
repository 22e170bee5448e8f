import math

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from fsosr.errors import UserError
from fsosr.learning.loop import seeded
from fsosr.methods.gcr import Gcr
from fsosr.methods.gcr.registration import Registration, select_representations
from fsosr.methods.gcr.synthesis import (
    FilledEpisode,
    Hallucinator,
    borrowed_differences,
    convex_mix,
    draw_filled,
)
from fsosr.methods.learnt import HeadSpec
from tests.engine.clouds import (
    clouds,
    evidence_after_fit,
    first_labelled,
    published_evidence,
    train_published,
)


def test_registration_starts_by_choosing_the_nearest_representation():
    with seeded(0):
        registration, known = Registration(8, nn.LayerNorm), torch.randn(5, 8)
        registration.start_equal()
        scores = registration(known + 0.05 * torch.randn(5, 8), known)
    assert scores.argmax(dim=1).tolist() == [0, 1, 2, 3, 4]


def test_selection_is_a_soft_choice():
    selected = select_representations(torch.tensor([[math.log(3), 0]]), torch.tensor([[4.0, 0], [0, 8]]))
    assert selected[0].tolist() == pytest.approx([3, 2])


def test_an_episode_s_loss_on_a_line():
    """With θ and φ the identity: G = (0, 2, 10), and classes 1 and 0 each have a shot and a query."""
    model = Gcr(shots=1, queries=1).build(HeadSpec(1, 1, 3, published=True))
    model.registration.theta = model.registration.phi = nn.Identity()
    known, episodic, queries, classes = [0.0, 2.0, 10.0], [3.0, 0.5], [1.5, -1.0], [1, 0]

    def chances(point, others):
        odds = np.exp(-np.abs(point - np.array(others)))
        return odds / odds.sum()

    selected = [chances(point, known) @ known for point in episodic]
    registration = sum(
        -math.log(chances(point, known)[own]) / 2
        for point, own in zip(episodic + queries, classes * 2, strict=True)
    )
    classification = sum(-math.log(chances(point, selected)[way]) / 2 for way, point in enumerate(queries))

    episode = FilledEpisode(np.array(classes), np.arange(4).reshape(2, 2), np.zeros((2, 2), bool))
    samples = torch.tensor([episodic, queries]).T[:, :, None]
    losses = model.episode_losses(episode, samples, torch.tensor(known)[:, None], model.hallucinator)
    assert losses["registration"].item() == pytest.approx(registration, abs=1e-5)
    assert losses["loss"].item() == pytest.approx(registration + classification, abs=1e-5)


def test_a_mix_is_a_convex_combination_of_a_subset_of_any_size():
    with seeded(0):
        weights = convex_mix(torch.eye(4).expand(200, 4, 4))
    assert (weights >= 0).all()
    assert weights.sum(dim=1).tolist() == pytest.approx([1] * 200)
    assert set((weights > 0).sum(dim=1).tolist()) == {1, 2, 3, 4}


@settings(max_examples=20)
@given(st.lists(st.integers(1, 9), min_size=1, max_size=5), st.integers(0, 100))
def test_a_filled_episode_repeats_rows_only_once_a_class_runs_out(sizes, seed):
    members = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
    episode = draw_filled(np.random.default_rng(seed), members, ways=3, samples=6)
    assert len(set(episode.classes)) == min(3, len(sizes))
    for target, rows, repeated in zip(*episode, strict=True):
        assert set(rows) <= set(members[target])
        assert len(set(rows[~repeated])) == (~repeated).sum() == min(6, sizes[target])


def test_differences_are_borrowed_from_within_one_class():
    embedded, random = torch.tensor([[0.0], [1], [100], [200], [205]]), np.random.default_rng(0)
    members = [np.array([0, 1]), np.array([2]), np.array([3, 4])]
    assert set(borrowed_differences(random, embedded, members, 50).flatten().tolist()) == {-5, -1, 1, 5}
    assert not borrowed_differences(random, embedded, members[1:2], 3).any()


def test_the_hallucinator_starts_by_making_varied_copies():
    with seeded(0):
        made = Hallucinator(16)(torch.ones(2, 16))
    assert (made - 1).abs().max() < 0.5
    assert not torch.equal(made[0], made[1])


@pytest.mark.parametrize("switch", ["hallucination", "mixing", "registration"])
def test_each_ablation_changes_the_scores_and_still_classifies(switch):
    truth = np.repeat([0, 1, 2], 8)
    features, labels = clouds(truth), first_labelled(truth, range(3), 2)
    full, ablated = (evidence_after_fit(Gcr(**{switch: on}), features, labels) for on in (True, False))
    assert (ablated.logits.argmax(axis=1) == truth).all()
    assert not np.allclose(full.novelty, ablated.novelty)


def test_an_episode_needs_a_query():
    with pytest.raises(UserError, match="one query"):
        Gcr(queries=0)


def test_a_class_of_one_example_holds_its_own_beside_one_of_hundreds():
    truth = np.repeat([0, 1], [300, 40])
    labels = np.maximum(first_labelled(truth, [0], 260), first_labelled(truth, [1], 1))
    logits, _ = evidence_after_fit(Gcr(), clouds(truth, spread=1), labels)
    assert (logits.argmax(axis=1) == truth)[truth == 1].mean() > 0.9


def test_as_published_base_and_novel_classes_are_told_apart_together():
    truth = np.repeat(np.arange(5), 30)
    targets = np.maximum(first_labelled(truth, range(3), 20), first_labelled(truth, [3, 4], 2))
    head, embedded, stages = train_published(Gcr(), clouds(truth), targets, images=6000)
    assert stages == ["Pretraining", "Hallucinator", "Episodes"]
    right = next(published_evidence(head, embedded, targets)).argmax(axis=1) == truth
    assert right[truth < 3].mean() > 0.95
    assert right[truth >= 3].mean() > 0.9
