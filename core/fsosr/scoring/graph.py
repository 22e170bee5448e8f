"""A scoring function as data: an ONNX graph that is recorded once, kept in a session file, and run."""

from collections.abc import Callable, Mapping
from functools import cached_property
from inspect import signature
from typing import TYPE_CHECKING, Any

import numpy as np

from fsosr.array_api import Array, as_float32, is_recorded, namespace
from fsosr.arrays import Arrays, Ints
from fsosr.errors import UserError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_INPUTS = {
    "tokens": (4, np.float32),
    "patches": (4, np.float32),
    "second": (2, np.float32),
    "embedded": (2, np.float32),
    "logits": (2, np.float32),
    "novelty": (1, np.float32),
    "directions": (2, np.float32),
    "peaks": (2, np.float32),
    "drawn": (1, np.bool_),
    "events": (1, np.int64),
    "sizes": (1, np.float32),
}
"""The number of axes and the type of all that a graph can be given. Saved graphs rely on these names."""

# The fields of onnx.proto that a graph may have, by number. Those that hold a message list its fields, and a
# function tests a value. So there is no external data, no other domain's operator, and no endless loop.
_TENSOR = dict.fromkeys([1, 2, 4, 5, 7, 8, 9, 10])
_GRAPH: dict[int, Any] = dict.fromkeys([2, 10, 11, 12, 13]) | {5: _TENSOR}
_ATTRIBUTE = dict.fromkeys([1, 2, 3, 4, 7, 8, 20]) | {5: _TENSOR, 6: _GRAPH}
_GRAPH[1] = dict.fromkeys([1, 2, 3, 6]) | {
    4: lambda operator: operator != b"Loop",
    5: _ATTRIBUTE,
    7: lambda domain: domain == b"",
}
_MODEL = dict.fromkeys([1, 2, 3, 4, 5, 6, 8, 14]) | {7: _GRAPH}


class Graph:
    """It is called like the function that it was recorded from, with numpy or ndonnx arrays by name.

    It may come from someone else's session, so it is run only if it is plain arithmetic on its inputs.
    """

    def __init__(self, data: bytes) -> None:
        self.data = data

    def __reduce__(self) -> tuple[type["Graph"], tuple[bytes]]:
        return Graph, (self.data,)

    @classmethod
    def record(cls, function: Callable[..., Mapping[str, Array]]) -> "Graph":
        """The function's parameters are named after the inputs. Those that it does not use are left out."""
        import ndonnx

        inputs = {}
        for name in signature(function).parameters:
            axes, dtype = _INPUTS[name]
            inputs[name] = ndonnx.argument(
                shape=(None,) * axes, dtype=ndonnx.from_numpy_dtype(np.dtype(dtype))
            )
        return cls(ndonnx.build(inputs, dict(function(**inputs)), drop_unused=True).SerializeToString())

    def as_array(self) -> Ints:
        """Its bytes, in the form in which they are saved beside fitted arrays."""
        return np.frombuffer(self.data, np.uint8)

    @cached_property
    def inputs(self) -> list[str]:
        return [each.name for each in self._session.get_inputs()]

    def __call__(self, **given: Array) -> dict[str, Array]:
        if any(map(is_recorded, given.values())):
            return self._inlined({name: given[name] for name in self.inputs})
        session = self._session
        try:
            outputs = session.run(
                None, {name: np.asarray(given[name], _INPUTS[name][1]) for name in self.inputs}
            )
        except Exception as error:  # ONNX Runtime's errors have no base class of their own.
            raise _refusal("is damaged") from error
        return {each.name: output for each, output in zip(session.get_outputs(), outputs, strict=True)}

    def _inlined(self, inputs: dict[str, Array]) -> dict[str, Array]:
        import ndonnx
        import onnx
        import spox

        outputs = spox.inline(onnx.load_from_string(self.data))(
            **{name: array.unwrap_spox() for name, array in inputs.items()}
        )
        return {name: ndonnx.asarray(output) for name, output in outputs.items()}

    @cached_property
    def _session(self) -> "InferenceSession":
        from fsosr.features.cpu import open_session

        try:
            if _has_only(_MODEL, self.data):
                return open_session(self.data)
        except Exception as error:
            raise _refusal("is damaged") from error
        raise _refusal("is more than plain arithmetic, so it is not run")


def constants(arrays: Arrays, like: Array) -> dict[str, Array]:
    """Fitted arrays as a part of the graph that is being recorded, which works in single precision."""
    xp = namespace(like)
    return {
        name: xp.asarray(as_float32(each) if each.dtype.kind == "f" else each)
        for name, each in arrays.items()
    }


def _has_only(allowed: Any, value: bytes) -> bool:
    """It reads the message without a schema, because importing `onnx` would slow a session's opening."""
    from google.protobuf.empty_pb2 import Empty
    from google.protobuf.unknown_fields import UnknownFieldSet

    if not isinstance(allowed, dict):
        return allowed is None or allowed(value)
    return all(
        field.field_number in allowed and _has_only(allowed[field.field_number], field.data)
        for field in UnknownFieldSet(Empty.FromString(value))
    )


def _refusal(cause: str) -> UserError:
    return UserError(f"The session's saved recogniser {cause}; unfreeze it, or restore the file from a copy.")
