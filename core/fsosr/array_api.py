"""What scoring is written with, so that one function serves a session, an ONNX graph and training.

A scoring function takes a batch, with a row for each image, and uses only `xp = namespace(array)`, which
is the Array API (https://data-apis.org/array-api/), and the helpers here and in `arrays`. Given numpy arrays
it computes, given ndonnx arrays it records a graph, and given torch tensors it can be differentiated.
Its weights come as arrays of the same kind as its batch.

Recording a graph sets these rules:

- A row's result depends on that row and the weights alone.
- Python may branch on the weights and read their shapes, but never a batch's values, length or shape.
- Nothing is assigned into an array or picked out with a mask. Use `xp.where`.
- An index names every axis or ends in an ellipsis, as in `table[0, ...]`.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any
"""An array of numpy, ndonnx or torch."""


def namespace(array: Array) -> Any:
    """The Array API's functions for arrays of this kind."""
    if hasattr(array, "__array_namespace__"):
        return array.__array_namespace__()
    from array_api_compat import torch

    return torch


def as_float32(array: Array) -> Array:
    xp = namespace(array)
    return xp.astype(array, xp.float32, copy=False)


def gather(table: Array, rows: Array) -> Array:
    """`table[rows]`, for integer `rows` of any shape."""
    if not is_recorded(table):
        return table[rows]
    return namespace(table).asarray(_onnx().gather(table.unwrap_spox(), rows.unwrap_spox()))


def matmul(first: Array, second: Array) -> Array:
    """`first @ second`, where the axis that they share is not empty.

    ndonnx's own product guards against that case with so many operators that recording one takes 0.3 s.
    """
    if not is_recorded(first):
        return first @ second
    return namespace(first).asarray(_onnx().matmul(first.unwrap_spox(), second.unwrap_spox()))


def top_k(values: Array, count: int) -> tuple[Array, Array]:
    """The `count` largest values along the last axis, in falling order, and their positions."""
    if isinstance(values, np.ndarray):
        positions = np.argpartition(values, -count, axis=-1)[..., -count:]
        largest = np.take_along_axis(values, positions, axis=-1)
        order = largest.argsort(axis=-1)[..., ::-1]
        return np.take_along_axis(largest, order, axis=-1), np.take_along_axis(positions, order, axis=-1)
    if not is_recorded(values):
        return values.topk(count)
    largest, positions = _onnx().top_k(values.unwrap_spox(), _onnx().const([count]))
    return namespace(values).asarray(largest), namespace(values).asarray(positions)


def group_sums(values: Array, groups: Array) -> Array:
    """For each row, the sum of its group's rows. A group's number is less than the batch's length."""
    if isinstance(values, np.ndarray):
        _, own, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        return np.add.reduceat(values[np.argsort(own, kind="stable")], sizes.cumsum() - sizes)[own]
    xp = namespace(values)
    if not is_recorded(values):
        return xp.zeros_like(values).index_add(0, groups, values)[groups]
    operands = (each.unwrap_spox() for each in (xp.zeros_like(values), groups[:, None], values))
    return gather(xp.asarray(_onnx().scatter_nd(*operands, reduction="add")), groups)


def in_blocks(function: Callable[[Array], Array], batch: Array, size: int = 512) -> Array:
    """`function(batch)`, which numpy works out a block of rows at a time to bound the memory."""
    if not isinstance(batch, np.ndarray):
        return function(batch)
    return np.concatenate([function(block) for block in np.split(batch, range(size, len(batch), size))])


def squared_norm(vectors: Array) -> Array:
    """Along the last axis."""
    if isinstance(vectors, np.ndarray):
        return np.einsum("...d,...d->...", vectors, vectors)
    return namespace(vectors).sum(vectors * vectors, axis=-1)


def softmax(logits: Array) -> Array:
    """Along the last axis."""
    xp = namespace(logits)
    odds = xp.exp(logits - xp.max(logits, axis=-1, keepdims=True))
    return odds / xp.sum(odds, axis=-1, keepdims=True)


def log_add_exp(first: Array, second: Array) -> Array:
    """Unlike ndonnx's `logaddexp`, it does not overflow."""
    xp = namespace(first)
    return xp.maximum(first, second) + xp.log1p(xp.exp(-xp.abs(first - second)))


def is_recorded(array: Array) -> bool:
    """Whether it is an ndonnx array, which stands for a value in a graph."""
    return hasattr(array, "unwrap_spox")


def _onnx() -> Any:
    """ONNX's own operators. They are slow to import, and a live session never needs them."""
    import spox.opset.ai.onnx.v23

    return spox.opset.ai.onnx.v23
