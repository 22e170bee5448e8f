"""FDOL's equations, against the same written out in numpy."""

import numpy as np
import pytest
import torch
from scipy.signal import correlate2d
from scipy.special import expit, softmax, xlogy

from fsosr.errors import UserError
from fsosr.features import Features
from fsosr.features.encoders.tensors import FeatureTensors
from fsosr.learning.loop import seeded
from fsosr.methods.fdol import Fdol
from fsosr.methods.fdol.decoupling import DECOUPLERS
from fsosr.methods.learnt import HeadSpec
from fsosr.methods.method import REJECTED

DIM = 8
RANDOM = np.random.default_rng(0)
MAP, PROTOTYPES, IMAGES = (RANDOM.normal(size=size) for size in [(3, 4, DIM), (3, DIM), (5, 2 * DIM)])


def random_head(published=True, **switches):
    head = Fdol(**switches).build(HeadSpec(1, DIM, 3, published)).double().requires_grad_(False)
    with seeded(0):
        for weight in head.parameters():
            weight.normal_(std=0.2)
    return head, {name: value.numpy() for name, value in head.state_dict().items()}


def channel_attention(w, f):
    def mlp(pooled):
        return w["decoupler.channel.excite.weight"] @ np.maximum(
            w["decoupler.channel.squeeze.weight"] @ pooled, 0
        )

    return expit(mlp(f.mean(axis=(0, 1))) + mlp(f.max(axis=(0, 1))))


def spatial_attention(w, f):
    of_mean, of_max = w["decoupler.spatial.kernel"][0]
    return expit(correlate2d(f.mean(2), of_mean, "same") + correlate2d(f.max(2), of_max, "same"))[..., None]


def transformed(w, prototypes):
    q, k, v = (prototypes @ matrix.T for matrix in np.split(w["transformer.project.weight"], 3))
    heads = [
        softmax(q[:, h] @ k[:, h].T / np.sqrt(2), axis=1) @ v[:, h] for h in np.arange(DIM).reshape(4, 2)
    ]
    total = prototypes + np.hstack(heads) / len(prototypes)
    normed = (total - total.mean(1, keepdims=True)) / np.sqrt(total.var(1, keepdims=True) + 1e-5)
    return normed * w["transformer.norm.weight"] + w["transformer.norm.bias"]


@pytest.mark.parametrize("variant", DECOUPLERS[:5])
def test_each_decoupler_gives_the_papers_two_features(variant):
    head, w = random_head(decoupler=variant)
    g = MAP - (MAP - MAP.mean(axis=(0, 1))) / np.sqrt(MAP.var(axis=(0, 1)) + 1e-5)
    f, a = {
        "plain": lambda: (MAP, expit(MAP)),
        "ca": lambda: (g, channel_attention(w, g)),
        "sa": lambda: (g, spatial_attention(w, g)),
        "cbam1": lambda: (channel_attention(w, g) * g, spatial_attention(w, channel_attention(w, g) * g)),
        "cbam2": lambda: (g, spatial_attention(w, channel_attention(w, g) * g)),
    }[variant]()
    embedded = head.embed(FeatureTensors(torch.empty(0), torch.tensor(MAP)[None]))
    np.testing.assert_allclose(embedded[0], [*(a * f).mean(axis=(0, 1)), *((1 - a) * f).mean(axis=(0, 1))])


def test_the_unknown_score_is_the_move_of_the_transformed_prototypes():
    head, w = random_head()
    expected = []
    for image in IMAGES[:, :DIM]:
        replaced = PROTOTYPES.copy()
        replaced[np.linalg.norm(PROTOTYPES - image, axis=1).argmin()] = image
        expected.append(np.square(transformed(w, replaced) - transformed(w, PROTOTYPES)).sum())
    _, novelty = head.evidence({"prototypes": torch.tensor(PROTOTYPES)}, torch.tensor(IMAGES))
    np.testing.assert_allclose(novelty * DIM, expected)


@pytest.mark.parametrize(("published", "anti_openness"), [(True, True), (True, False), (False, True)])
def test_the_loss_is_the_weighted_sum_of_the_papers_three(published, anti_openness):
    head, w = random_head(published, anti_openness=anti_openness)
    enhanced = transformed(w, PROTOTYPES)
    s = -np.square(IMAGES[:, None, :DIM] - enhanced).sum(axis=2) / DIM / np.exp(w["temperature.logarithm"])
    raw = head.openness(torch.tensor(IMAGES[:, DIM:]), torch.tensor(enhanced)).numpy()
    p = softmax(s * (1 - expit(raw).max(axis=1, keepdims=True)) if anti_openness else s, axis=1)
    p_open = softmax(expit(raw) if published else raw, axis=1)
    closed_set = -(np.log(p[0, 2]) + np.log(p[1, 0])) / 2
    open_set = xlogy(p[2:], p[2:]).sum() / 3
    openness = xlogy(p_open[:2], p_open[:2]).sum() / 2 - xlogy(p_open[2:], p_open[2:]).sum() / 3

    losses = head.losses(
        torch.tensor(PROTOTYPES), torch.tensor(IMAGES), torch.tensor([2, 0]), eta=0.2, mu=0.3
    )
    assert losses["loss"].item() == pytest.approx(
        0.5 * closed_set + 0.2 * open_set + 0.3 * openness, rel=1e-9
    )


def noise(count):
    rng = np.random.default_rng(1)
    return Features(
        *(rng.normal(size=(count, *size)).astype(np.float16) for size in [(1, 2, DIM), (3, 4, DIM)])
    )


def test_rejected_images_take_part_in_the_fit():
    labels = np.array([4, 4, 9, 9, REJECTED, REJECTED])
    with_them, without = Fdol().fit(noise(6), labels), Fdol().fit(noise(6)[:4], labels[:4])
    assert not np.allclose(
        with_them["head.decoupler.spatial.kernel"], without["head.decoupler.spatial.kernel"]
    )


def test_the_class_map_peaks_on_the_object():
    patches = np.zeros((1, 3, 4, DIM), np.float16)
    patches[0, 1, 2] = 20
    features = Features(np.zeros((1, 1, 2, DIM), np.float16), patches)
    class_map, openness_map = Fdol().heat(Fdol().fit(features, np.array([0])), features)
    assert class_map.shape == openness_map.shape == (1, 3, 4)
    assert np.unravel_index(class_map.argmax(), (3, 4)) == (1, 2)


def test_an_unknown_decoupler_is_refused():
    with pytest.raises(UserError, match="choose one of plain"):
        Fdol(decoupler="cbam3")


def test_loss_weights_that_would_reward_mistakes_are_refused():
    with pytest.raises(UserError, match="lower one"):
        Fdol(eta=0.8)


def test_a_very_open_image_still_has_a_best_class():
    method, labels = Fdol(), np.arange(3)
    weights = method.fit(noise(3), labels) | {"head.openness.score.2.bias": np.array([30], np.float32)}
    embedded = method.embed(weights, noise(3))
    logits, _ = method.evidence(weights, method.fit_head(weights, embedded, labels), embedded)
    assert (logits.argmax(axis=1) == labels).all()
