"""Array types and the few operations on them that every layer needs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

Arrays = dict[str, NDArray[Any]]
"""Named numeric arrays: the only form in which anything fitted is kept, so that safetensors can save it."""


def unit(vectors: Floats) -> Floats:
    """The vectors along the last axis, as float32 of length one. A zero vector stays zero."""
    vectors = np.asarray(vectors, np.float32)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def logistic(log_odds: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -log_odds))


def cautious_logistic(log_odds: Floats, straight: float) -> Floats:
    """Beyond about `straight`, the log-odds count only by their logarithm."""
    return logistic(straight * np.arcsinh(log_odds / straight))


def one_for_each(items: Ints, keys: Ints) -> Ints:
    """The first of the items with each key, in the order of the keys."""
    return items[np.unique(keys, return_index=True)[1]]


def without_repeats(items: Ints, keys: Ints) -> Ints:
    """The first of the items with each key, in their own order."""
    return items[np.sort(np.unique(keys, return_index=True)[1])]


def grown(array: NDArray[Any], length: int, fill: int = 0) -> NDArray[Any]:
    """The array if it has that many rows, else a longer copy with room to spare for the next call."""
    if len(array) >= length:
        return array
    longer = np.zeros((max(length, len(array) * 5 // 4), *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    if fill:
        longer[len(array) :] = fill
    return longer
