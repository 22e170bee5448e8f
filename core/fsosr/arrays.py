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
