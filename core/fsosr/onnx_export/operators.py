"""The few things that the graph needs beyond `fsosr.array_api`."""

from collections.abc import Callable

import ndonnx as ndx
import numpy as np
import onnx
import spox
import spox.opset.ai.onnx.v23 as op
from ndonnx import Array
from numpy.typing import ArrayLike


def floats(values: ArrayLike) -> Array:
    return ndx.asarray(np.asarray(values, np.float32))


def length(array: Array, axis: int) -> Array:
    return array.dynamic_shape[axis]


def as_stored(features: Array) -> Array:
    """Features are kept in half precision."""
    return features.astype(ndx.float16).astype(ndx.float32)


def only_if(condition: Array, change: Callable[[Array], Array], array: Array) -> Array:
    """Unlike `where`, it spares the work if the condition is false."""
    [result] = op.if_(
        condition.unwrap_spox(),
        then_branch=lambda: [change(array).unwrap_spox()],
        else_branch=lambda: [array.unwrap_spox()],
    )
    return ndx.asarray(result)


def until_settled(change: Callable[[Array], Array], start: Array) -> Array:
    def body(_turn: spox.Var, _going: spox.Var, value: spox.Var) -> list[spox.Var]:
        new = change(old := ndx.asarray(value))
        return [ndx.reshape(ndx.any(new != old), (1,)).unwrap_spox(), new.unwrap_spox()]

    [settled] = op.loop(None, op.const([True]), [start.unwrap_spox()], body=body)
    return ndx.asarray(settled)


def run(network: onnx.ModelProto, **inputs: Array) -> dict[str, Array]:
    outputs = spox.inline(network)(**{name: array.unwrap_spox() for name, array in inputs.items()})
    return {name: ndx.asarray(output) for name, output in outputs.items()}
