"""The map: t-SNE of the images, which new images join while the others stay where they are."""

from typing import Any

import numpy as np
from openTSNE import TSNEEmbedding, initialization
from openTSNE.affinity import PerplexityBasedNN
from openTSNE.nearest_neighbors import PrecomputedNeighbors
from openTSNE.tsne import kl_divergence_bh, kl_divergence_fft
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

from fsosr.arrays import Floats, Mask
from fsosr.progress import OnProgress, Progress, silent

SAMPLE = 20_000
"""The most images that t-SNE arranges. The others are placed among their neighbours."""
_WIDTH = 128
_PERPLEXITY = 20
_GATHER_STEPS, _SPREAD_STEPS = 125, 250
_FFT_FROM = 1_500
_FEW = 5
_NEIGHBOURS = 5
_SAME_CLUSTER = 4.0
"""A distance on the map. t-SNE's kernel fixes the scale, whatever the number of images."""
_BLOCK = 5_000


def lay_out(directions: Floats, earlier: Floats | None = None, on_progress: OnProgress = silent) -> Floats:
    """Each image's place on the map, (images, 2).

    directions: (images, dim), unit vectors. earlier: (images, 2), the places to keep, NaN for a new image.
    """
    count = len(directions)
    points = np.full((count, 2), np.nan, np.float32) if earlier is None else earlier.astype(np.float32)
    new = np.isnan(points[:, 0])
    if not new.any():
        return points
    if count <= 3:
        return np.array([[0, 0], [1, 0], [0.5, 0.87]], np.float32)[:count]

    on_progress(Progress("Finding neighbours"))
    random = np.random.default_rng(0)
    sample = np.sort(random.permutation(count)[:SAMPLE])
    vectors = _narrowed(directions.astype(np.float32), directions[sample])
    if new[sample].sum() >= _FEW or new[sample].all():
        points[sample] = _arranged(vectors[sample], points[sample], on_progress)

    anchors = sample[~np.isnan(points[sample, 0])]
    rest = np.flatnonzero(np.isnan(points[:, 0]))
    for start in range(0, len(rest), _BLOCK):
        on_progress(Progress("Placing images", start, len(rest)))
        rows = rest[start : start + _BLOCK]
        points[rows] = _among_neighbours(vectors[rows], vectors[anchors], points[anchors])
    return points


def _narrowed(vectors: Floats, sample: Floats) -> Floats:
    if min(sample.shape) <= _WIDTH:
        return vectors
    return PCA(_WIDTH, random_state=0).fit(sample.astype(np.float32)).transform(vectors)


def _among_neighbours(vectors: Floats, anchors: Floats, anchor_points: Floats) -> Floats:
    """The mean place of each vector's nearest anchors, of those that lie by the very nearest.

    A plain mean would drop an image into the empty space between two clusters.
    """
    search = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, len(anchors)), algorithm="brute").fit(anchors)
    places = anchor_points[search.kneighbors(vectors, return_distance=False)]
    together = np.linalg.norm(places - places[:, :1], axis=2, keepdims=True) < _SAME_CLUSTER
    # Images with the same neighbours would hide each other at any zoom.
    scatter = np.random.default_rng(0).normal(0, 0.1, (len(vectors), 2))
    return places.mean(axis=1, where=together) + scatter


def _arranged(vectors: Floats, earlier: Floats, on_progress: OnProgress) -> Floats:
    """t-SNE in which the images that have a place are pinned, so that new clusters form around them."""
    count = len(vectors)
    pinned: Mask = ~np.isnan(earlier[:, 0])
    perplexity = min(_PERPLEXITY, (count - 1) / 3)
    search = NearestNeighbors(n_neighbors=int(3 * perplexity), algorithm="brute").fit(vectors)
    distances, neighbours = search.kneighbors()
    affinities = PerplexityBasedNN(
        perplexity=perplexity, knn_index=PrecomputedNeighbors(neighbours, distances)
    )

    start = earlier.astype(np.float64)
    if pinned.any():
        start[~pinned] = _among_neighbours(vectors[~pinned], vectors[pinned], earlier[pinned])
    else:
        # The noise keeps a folder of identical pictures from having no principal axes.
        noise = np.random.default_rng(0).normal(0, 1e-5, vectors.shape)
        start = initialization.pca(vectors + noise, random_state=0)

    divergence = kl_divergence_fft if count >= _FFT_FROM else kl_divergence_bh
    steps = iter(range(_GATHER_STEPS + _SPREAD_STEPS + 2))

    def objective(*arguments: Any, **settings: Any) -> tuple[float, Floats]:
        step = next(steps)
        if step % 10 == 0:
            on_progress(Progress("Drawing the map", step, _GATHER_STEPS + _SPREAD_STEPS))
        error, gradient = divergence(*arguments, **settings)
        gradient[pinned] = 0
        return error, gradient

    # A grid half as fine as openTSNE's default costs a fraction of the time, and the picture is alike.
    embedding = TSNEEmbedding(
        start, affinities, negative_gradient_method=objective, ints_in_interval=2, min_num_intervals=25
    )
    embedding.optimize(_GATHER_STEPS, exaggeration=4 if pinned.any() else 12, inplace=True)
    embedding.optimize(_SPREAD_STEPS, inplace=True)
    points = np.array(embedding)
    if pinned.any():
        # openTSNE moves the mean to the origin after every step.
        points += (earlier[pinned] - points[pinned]).mean(axis=0)
        points[pinned] = earlier[pinned]
    return points
