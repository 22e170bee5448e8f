"""A perceptual hash that tells whether two pictures show the same view, whatever has walked into it."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fsosr.arrays import Floats

_SIDE = 12
_BITS = 2 * _SIDE * (_SIDE - 1)
SKETCH_BYTES = _BITS // 8

Sketches = NDArray[np.uint8]
"""(pictures, SKETCH_BYTES)"""


def sketch_of(picture: Image.Image) -> bytes:
    """The difference hash: for each cell of a coarse grid, whether it is brighter than its neighbours.

    Exposure changes no bit, and a small subject changes only the bits where it stands.
    """
    cells = np.asarray(picture.resize((_SIDE, _SIDE), Image.Resampling.BOX).convert("F"))
    brighter = np.concatenate([cells[:, 1:] > cells[:, :-1], cells[1:] > cells[:-1]], axis=None)
    return np.packbits(brighter).tobytes()


def difference(first: Sketches, second: Sketches) -> Floats:
    """Row for row, the share of bits that differ: about 0.02 within a burst, and 0.5 if unrelated."""
    return np.bitwise_count(first ^ second).sum(axis=1, dtype=np.float32) / _BITS
