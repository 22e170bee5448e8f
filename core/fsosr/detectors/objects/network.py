"""The small network on top of the frozen features, and what its outputs mean."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit
from xxhash import xxh3_64_intdigest

from fsosr.arrays import Floats
from fsosr.detectors.boxes import around
from fsosr.features.feature_maps import STRIDE
from fsosr.methods.linear import spectrum

VERSION = 1
"""Of the meaning of `Weights`, which session files keep. Another meaning needs a migration."""
USUAL_SIZE = 32
"""Of an object at the working scale, in pixels."""
LARGEST_SIZE = 64
"""A larger object is left to a smaller scale, so that its parts are not taken for objects."""
REACH = 2
"""The network sees nine cells, which are this far apart."""
OUTPUTS = 5
"""The logit of a centre, the offset to it in cells, and twice the logarithms of the box's relative sides."""

_DIMENSIONS = 64
_WHITENING_POWER = 0.4
"""At 0.5 every direction would count the same, down to the noise."""
_CELLS_TO_WHITEN = 6000


class Whitening(NamedTuple):
    """From a backbone's map to a few channels of like variance."""

    mean: Floats
    projection: Floats

    @classmethod
    def fit(cls, maps: Floats) -> "Whitening":
        cells = maps.reshape(-1, maps.shape[-1])
        roots = np.sqrt(cells[:: len(cells) // _CELLS_TO_WHITEN + 1], dtype=np.float32)
        mean, spread = roots.mean(axis=0), roots.std(axis=0)
        # A channel that is nearly silent in these pictures must not be blown up.
        spread += 0.3 * spread.mean() + 1e-6
        variances, axes = spectrum((roots - mean) / spread)
        variances = variances[:_DIMENSIONS] / len(roots) + 1e-3
        gains = variances**-_WHITENING_POWER
        gains /= np.sqrt(np.mean(variances * gains**2))
        return cls(mean, (axes[:, :_DIMENSIONS] * gains / spread[:, None]).astype(np.float32))

    def __call__(self, maps: Floats) -> Floats:
        whitened: Floats = (np.sqrt(maps, dtype=np.float32) - self.mean) @ self.projection
        return whitened


class Weights(NamedTuple):
    """All that a detector has learnt: its scales, the `Whitening`, and three dense layers.

    The first scale is the working scale, and each of the others is half of the one before.
    """

    scales: Floats
    mean: Floats
    projection: Floats
    first: Floats
    first_bias: Floats
    second: Floats
    second_bias: Floats
    last: Floats
    last_bias: Floats

    @property
    def fingerprint(self) -> int:
        return xxh3_64_intdigest(self.last.tobytes())

    @property
    def whitening(self) -> Whitening:
        return Whitening(self.mean, self.projection)

    def outputs(self, whitened: Floats) -> Floats:
        """From (rows, columns, channels) to (rows, columns, OUTPUTS)."""
        return activations(self[3:], neighbourhoods(whitened))[-1]


def neighbourhoods(maps: Floats, reach: int = REACH) -> Floats:
    """(..., rows, columns, 9 × channels): each cell with the eight around it, as a convolution sees them."""
    rows, columns = maps.shape[-3:-1]
    padded = np.pad(maps, [(0, 0)] * (maps.ndim - 3) + [(reach, reach)] * 2 + [(0, 0)], "edge")
    starts = range(0, 3 * reach, reach)
    shifted = [padded[..., top : top + rows, left : left + columns, :] for top in starts for left in starts]
    return np.concatenate(shifted, axis=-1)


def activations(layers: tuple[Floats, ...], inputs: Floats) -> tuple[Floats, Floats, Floats]:
    first, first_bias, second, second_bias, last, last_bias = layers
    wide = np.maximum(inputs @ first + first_bias, 0)
    narrow = np.maximum(wide @ second + second_bias, 0)
    return wide, narrow, narrow @ last + last_bias


def cell_centres(rows: int, columns: int) -> Floats:
    """(rows, columns, 2): the x and y of each cell, in pixels."""
    return STRIDE * np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1) + 0.5


def encoded(offsets: Floats, sides: Floats) -> Floats:
    """The last four outputs, for boxes whose centres lie this many pixels from their cells."""
    return np.concatenate([offsets / STRIDE, 2 * np.log(sides / USUAL_SIZE)], axis=1)


def decoded(outputs: Floats, cells: Floats) -> tuple[Floats, Floats]:
    """The boxes and the scores that these cells give."""
    sides = USUAL_SIZE * np.exp(outputs[:, 3:].clip(-6, 6) / 2)
    return around(cells + STRIDE * outputs[:, 1:3], sides), expit(outputs[:, 0])
