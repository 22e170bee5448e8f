import math

import numpy as np
import pytest
import torch

from fsosr.arrays import unit
from fsosr.errors import UserError
from fsosr.evaluation.metrics import auroc
from fsosr.methods.icor import Icor
from fsosr.methods.icor.heads import IndependentHeads, hard_negatives, head_loss, top_logit
from fsosr.methods.icor.session import cosines_to_other_examples
from fsosr.methods.method import REJECTED
from fsosr.methods.prototype import Prototype
from tests.engine.clouds import (
    DIM,
    clouds,
    evidence_after_fit,
    first_labelled,
    published_evidence,
    train_published,
)

LOG3 = math.log(3)


def test_the_batched_heads_equal_separate_networks():
    torch.manual_seed(0)
    heads, shared = IndependentHeads(dim=20, classes=3), torch.randn(20)
    for index in range(3):
        expected = heads.bias[index].item()
        for node in range(2):
            row = 2 * index + node
            x = (heads.hidden.weight[row] @ shared + heads.hidden.bias[row]).item()
            expected += heads.weight[index, node].item() * x * (1 + math.erf(x / math.sqrt(2))) / 2
        assert heads(shared[None])[0, index].item() == pytest.approx(expected, abs=1e-5)


def test_a_negative_is_zero_for_every_head():
    # The chances are 3/4 and 1/2 for the image of class 0, and 1/4 and 3/4 for the negative.
    logits, targets = torch.tensor([[LOG3, 0], [-LOG3, LOG3]]), torch.tensor([0, REJECTED])
    expected = -math.log(3 / 4 * 1 / 2 * 3 / 4 * 1 / 4) / 2
    assert head_loss("independent", logits, targets).item() == pytest.approx(expected)
    assert head_loss("softmax", logits, targets).item() == pytest.approx(-math.log(3 / 4))


def test_a_balanced_head_weighs_one_example_like_all_the_others():
    logits, targets = torch.tensor([[0], [LOG3], [LOG3], [-LOG3]]), torch.tensor([0, *[REJECTED] * 3])
    expected = (math.log(2) + math.log(4 * 4 * 4 / 3) / 3) / 2
    assert head_loss("independent", logits, targets, balanced=True).item() == pytest.approx(expected)


def test_independent_heads_can_all_say_no_where_a_softmax_cannot():
    logits = torch.tensor([[-5 + LOG3, -5]])
    assert top_logit("independent", logits).sigmoid().item() < 0.5
    assert top_logit("softmax", logits).sigmoid().item() == pytest.approx(3 / 4)


def test_hard_negatives_pass_the_threshold_that_passes_95_percent_of_the_known():
    known = torch.arange(101.0)
    assert hard_negatives(torch.tensor([4.9, 5.1, 200]), known).tolist() == [False, True, True]


def test_an_example_is_left_out_of_its_own_prototype_unless_it_is_alone():
    vectors = unit(np.random.default_rng(0).normal(size=(5, 4)))
    cosines = cosines_to_other_examples(torch.tensor(vectors), torch.tensor([0, 0, 0, 1, REJECTED]))
    assert cosines[0, 0].item() == pytest.approx(vectors[0] @ unit(vectors[1] + vectors[2]), abs=1e-5)
    assert cosines[3, 1].item() == pytest.approx(1)
    assert cosines[4, 0].item() == pytest.approx(vectors[4] @ unit(vectors[:3].sum(axis=0)), abs=1e-5)


def test_one_class_without_negatives_is_ranked_by_distance():
    truth = np.repeat([2, 5], 10)
    features, labels = clouds(truth), first_labelled(truth, [2], 3)
    icor, prototype = (evidence_after_fit(method, features, labels) for method in (Icor(), Prototype()))
    assert (icor.novelty.argsort() == prototype.novelty.argsort()).all()


@pytest.mark.parametrize("heads", ["independent", "sigmoid", "softmax"])
def test_each_kind_of_head_classifies_in_a_session(heads):
    truth = np.repeat([1, 4, 6], 10)
    logits, _ = evidence_after_fit(Icor(heads), clouds(truth), first_labelled(truth, [1, 4, 6], 2))
    assert (np.array([1, 4, 6])[logits.argmax(axis=1)] == truth).all()


def test_an_unknown_kind_of_head_is_refused():
    with pytest.raises(UserError, match="choose one of independent"):
        Icor("linear")


def test_as_published_adaptation_teaches_the_heads_to_refuse_look_alikes():
    truth = np.repeat(np.arange(4), 40)
    centres = np.random.default_rng(1).normal(size=(4, DIM))
    centres[3] = centres[0] + 0.6 * centres[3]
    features, targets = clouds(truth, centres=centres), first_labelled(truth, range(3), 20)
    targets[120:140] = REJECTED
    recalls = {}
    for adaptive in (False, True):
        method = Icor(adaptive=adaptive, train_encoder=True, rate=0.1)
        head, embedded, stages = train_published(method, features, targets, images=12_000)
        logits, novelty = published_evidence(head, embedded, targets)
        assert (logits.argmax(axis=1) == truth)[:120].all()
        assert ("Adaptive round 1" in stages) == adaptive
        recalls[adaptive] = (novelty[140:] > 0).mean()
    assert recalls[False] < 0.3 < 0.8 < recalls[True]
    assert auroc(novelty, truth == 3) > 0.95


def test_as_published_the_encoder_is_frozen_unless_asked():
    truth = np.repeat([0, 1], 8)
    short, long, trained = (
        train_published(method, clouds(truth), truth, images)[1]
        for method, images in [(Icor(), 32), (Icor(), 320), (Icor(train_encoder=True), 320)]
    )
    assert torch.equal(short, long)
    assert not torch.equal(short, trained)
