"""The mask graph's equations, against small cases and the same written out in numpy."""

import math

import numpy as np
import pytest
import torch
from scipy.special import expit, softmax

from fsosr.features import Features
from fsosr.features.encoders.tensors import FeatureTensors
from fsosr.learning.loop import seeded
from fsosr.methods.learnt import HeadSpec, weights_of
from fsosr.methods.mask_graph import MaskGraph
from fsosr.methods.mask_graph.prototypes import contribution_prototypes, exclusion_loss

DIM = 4
SPEC = HeadSpec(3, DIM, 2, published=True)
NODES = np.random.default_rng(0).normal(size=(5, DIM)).astype(np.float32)
NODES *= DIM**0.5 / np.linalg.norm(NODES, axis=1, keepdims=True)
LABELS = np.array([3, 3, 8])


def random_weights(method):
    head = method.build(SPEC)
    with seeded(0), torch.no_grad():
        for weight in filter(lambda weight: weight.requires_grad, head.parameters()):
            weight.normal_(std=0.15)
    return weights_of(head, SPEC, np.array([3, 8]))


def scaled(x):
    return x / np.sqrt(np.mean(x**2, axis=-1, keepdims=True))


def linear(w, name, x):
    return x @ w[f"head.{name}.weight"].T + w[f"head.{name}.bias"]


def mask_between(w, number, first, second):
    x = np.abs(first - second)
    for layer in (0, 2, 4):
        x = linear(w, f"graph.meta_learners.{number}.layers.{layer}", x)
        x = np.maximum(x, 0.01 * x)
    return expit(linear(w, f"graph.meta_learners.{number}.layers.6", x).item())


@pytest.mark.parametrize(("joint", "masked"), [(True, True), (False, True), (False, False)])
def test_three_rounds_follow_the_papers_equations(joint, masked):
    method = MaskGraph(joint=joint, mask=masked)
    w = random_weights(method)
    trace = method.trace(w, NODES[:3], LABELS, NODES[3:])

    h = 0.5
    edges = np.array([[1, 1, 0, h, h], [1, 1, 0, h, h], [0, 0, 1, h, h], [h] * 5, [h] * 5])
    nodes, speaks = scaled(NODES - NODES[:3].mean(axis=0)), np.array([1, 1, 1, joint, joint])
    for number in range(3):
        mask = np.array([[mask_between(w, number, a, b) if masked else 1 for b in nodes] for a in nodes])
        weights = mask * edges * speaks
        nodes = 0.5 * nodes + 0.5 * (weights / weights.sum(axis=1, keepdims=True)) @ nodes
        edges = softmax(linear(w, "graph.g1", nodes) @ linear(w, "graph.g2", nodes).T / DIM, axis=1)
        for found, expected in zip(trace, [mask, edges, nodes], strict=True):
            np.testing.assert_allclose(found[number], expected, atol=1e-5)
    memory = method.fit_head(w, NODES[:3], LABELS)
    np.testing.assert_allclose(method.graph_features(w, memory, NODES[3:]), scaled(nodes[3:]), atol=1e-5)


def test_the_untrained_graph_keeps_what_plain_prototypes_get_right():
    random, labels = np.random.default_rng(0), np.arange(5).repeat(5)
    centres, truth = random.normal(size=(5, 64)), np.arange(500) % 5
    support, queries = (
        scaled(centres[each] + 3 * random.normal(size=(len(each), 64))).astype(np.float32)
        for each in (labels, truth)
    )

    def accuracy(method):
        spec = HeadSpec(3, 64, 5, published=True)
        with seeded(0):
            w = weights_of(method.build(spec), spec, np.arange(5))
        logits, _ = method.evidence(w, method.fit_head(w, support, labels), queries)
        return (logits.argmax(axis=1) == truth).mean()

    assert 0.5 < accuracy(MaskGraph(graph=False)) < accuracy(MaskGraph()) + 0.05


def test_an_example_near_another_class_counts_for_less():
    # On a line, the class means are 2 and 6. The example at 4 is as near to one as to the other.
    support, targets = torch.tensor([[0.0], [4.0], [6.0]]), torch.tensor([0, 0, 1])
    typical = 1 / (1 + math.exp(2 - 6))
    found = MaskGraph().contributions(support.numpy(), np.array([5, 5, 7]))
    np.testing.assert_allclose(found, [typical, 0.5, 1 / (1 + math.exp(0 - 4))], atol=1e-4)
    np.testing.assert_allclose(
        contribution_prototypes(support, targets), [[2 / (typical + 0.5)], [6]], atol=1e-4
    )


def test_the_exclusion_loss_takes_the_other_classes_only():
    distances = torch.tensor([[9.0, 0.4, 1.2], [1.6, 1.6, 9.0]])
    expected = (math.exp(-0.8 / 0.8) + math.exp(-1.6 / 0.8)) / 2
    assert exclusion_loss(distances, torch.tensor([0, 2])).item() == pytest.approx(expected)


def test_scales_are_fused_with_one_weight_each():
    tokens = np.random.default_rng(0).normal(size=(2, 3, 2, DIM)).astype(np.float32)
    w = random_weights(MaskGraph()) | {"head.fusion.weight": np.array([[1, 2, 3]], np.float32)}
    expected = scaled(scaled(tokens[:, 0, 0]) + 2 * scaled(tokens[:, 1, 0]) + 3 * scaled(tokens[:, 2, 0]))
    np.testing.assert_allclose(MaskGraph().embed(w, Features(tokens)), expected, rtol=1e-4)


def test_with_every_part_off_it_is_a_prototypical_network_on_cosines():
    method = MaskGraph(multi_scale=False, graph=False, contribution=False, exclusion=False)
    head = method.build(SPEC).eval()
    tokens = torch.rand(3, 3, 2, DIM)
    tokens[:, -1, 0] = torch.tensor([[2.0, 0, 0, 0], [0, 1, 0, 0], [4, 3, 0, 0]])
    losses = head.losses(head.embed(FeatureTensors(tokens)), torch.tensor([0, 1]), torch.tensor([0]))
    assert losses["loss"].item() == pytest.approx(math.log1p(math.exp(2 * (0.6 - 0.8) / 0.1)), rel=1e-3)
    assert method.encoding.encoder == "conv4"


def test_thousands_of_examples_make_a_small_graph_with_the_same_class_means():
    labels = np.repeat([3, 8], [3200, 1])
    embedded = scaled(np.random.default_rng(0).normal(1, size=(len(labels), DIM)).astype(np.float32))
    memory = MaskGraph().fit_head(random_weights(MaskGraph()), embedded, labels)
    assert np.bincount(memory["targets"]).tolist() == [32, 1]
    np.testing.assert_allclose(
        scaled(memory["nodes"][:32].mean(axis=0)), scaled(embedded[:3200].mean(axis=0)), atol=0.01
    )
