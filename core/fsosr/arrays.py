"""Array types and the few operations on them that every layer needs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fsosr.array_api import Array, as_float32, log_add_exp, namespace, squared_norm

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

Arrays = dict[str, NDArray[Any]]
"""Named numeric arrays: the only form in which anything fitted is kept, so that safetensors can save it."""


def unit(vectors: Array) -> Array:
    """The vectors along the last axis, as float32 of length one. A zero vector stays zero."""
    xp, vectors = namespace(vectors), as_float32(vectors)
    return vectors / xp.sqrt(xp.clip(squared_norm(vectors), 1e-24, None))[..., None]


def logistic(log_odds: Array) -> Array:
    xp = namespace(log_odds)
    return xp.exp(-log_add_exp(-log_odds, xp.zeros_like(log_odds)))


def cautious_logistic(log_odds: Array, straight: float) -> Array:
    """Beyond about `straight`, the log-odds count only by their logarithm."""
    return logistic(straight * namespace(log_odds).asinh(log_odds / straight))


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
