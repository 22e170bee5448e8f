"""The shape of a folder, learnt without labels."""

import numpy as np

from fsosr.arrays import Arrays, Floats, Ints, unit
from fsosr.features import Features

WIDTH = 128
_BLOCK = 512
_SAME = 0.9995


def nearest(vectors: Floats, anchors: Floats, count: int) -> tuple[Ints, Floats]:
    """Each vector's nearest anchors other than itself, and their cosines; both (vectors, count)."""
    count = min(count, len(anchors))
    rows = np.empty((len(vectors), count), np.int64)
    cosines = np.empty((len(vectors), count), np.float32)
    for start in range(0, len(vectors), _BLOCK):
        block = slice(start, start + _BLOCK)
        similarity = vectors[block] @ anchors.T
        similarity[similarity > _SAME] = -1
        rows[block] = np.argpartition(similarity, -count, axis=1)[:, -count:]
        cosines[block] = np.take_along_axis(similarity, rows[block], axis=1)
    return rows, cosines


def fit_geometry(features: Features) -> Arrays:
    tokens = features.tokens.astype(np.float32)
    centre = tokens.mean(axis=0) * np.float32(len(tokens) / (len(tokens) + 1))
    scale = np.full(centre.shape[:2], [1, 0.6], np.float32)
    scale[:-1] *= 0.4
    scale /= np.sqrt(np.square(tokens - centre).sum(axis=-1).mean(axis=0)) + 1e-12
    geometry: Arrays = {"centre": centre, "scale": scale}
    joined = _join(geometry, features)
    random = np.random.default_rng(0)
    axes = random.standard_normal((joined.shape[1], min(WIDTH, joined.shape[1])), np.float32)
    for _ in range(3):
        axes = np.linalg.qr(joined.T @ (joined @ axes)).Q
    reduced = joined @ axes
    whitening = np.eye(axes.shape[1], dtype=np.float32)
    for _ in range(2):
        whitened = unit(reduced @ whitening)
        steps = (reduced[:, None] - reduced[nearest(whitened, whitened, 5)[0]]).reshape(-1, axes.shape[1])
        variances, turn = np.linalg.eigh(steps.T @ steps)
        whitening = turn / np.sqrt(variances + max(0.3, 30 / len(tokens)) * variances.mean() + 1e-9)
    geometry["projection"] = axes @ whitening
    anchors = unit(reduced @ whitening)
    geometry["anchors"] = anchors.astype(np.float16)
    geometry["smoothed"] = _smooth(anchors, anchors, anchors).astype(np.float16)
    return geometry


def _join(geometry: Arrays, features: Features) -> Floats:
    scaled = (features.tokens - geometry["centre"]) * geometry["scale"][..., None]
    return unit(scaled.reshape(len(features), geometry["centre"].size))


def _smooth(vectors: Floats, anchors: Floats, values: Floats) -> Floats:
    rows, cosines = nearest(vectors, anchors, 8)
    pull = np.maximum(cosines, 0) ** 3
    pull /= pull.sum(axis=1, keepdims=True) + 1e-3
    return 0.4 * vectors + 0.6 * np.einsum("nk,nkd->nd", pull, values[rows])


def place(geometry: Arrays, features: Features) -> Floats:
    whitened = unit(_join(geometry, features) @ geometry["projection"])
    smoothed = _smooth(whitened, unit(geometry["anchors"]), geometry["smoothed"].astype(np.float32))
    return np.hstack([whitened, unit(smoothed)])
