"""Images of more than eight bits a sample. Pillow clips these, drops their low bits or cannot read them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, starmap
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from fsosr.images.ranges import Range, Ranges, display_range

_OUTLIER_PERCENT = 0.01
_PIXELS_SAMPLED = 1_000_000
_COLOURS = ((1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1), (0, 1, 1), (1, 0, 1), (1, 1, 0))
"""Red, green, blue, grey, cyan, magenta and yellow: the order in which ImageJ merges channels."""
_MOST_GAIN = 16
"""A channel is amplified at most this much more than the brightest, so that an empty one stays dark."""


@dataclass(frozen=True)
class DeepPicture:
    """layers: (height, width, 1 or 3) each. There is one, or one for each of a microscope's channels."""

    layers: Sequence[NDArray[Any]]
    alpha: NDArray[Any] | None = None
    is_negative: bool = False

    @classmethod
    def of(
        cls, samples: NDArray[Any], has_alpha: bool = False, no_data: float | None = None
    ) -> "DeepPicture":
        """samples: (height, width, channels). Of three or more colour channels, the first three are shown."""
        colours = samples[..., :3] if samples.shape[2] - has_alpha >= 3 else samples[..., :1]
        if no_data is not None:
            colours = np.where(colours == no_data, np.float32("nan"), colours)
        return cls([colours], samples[..., -1] if has_alpha else None)

    @cached_property
    def extents(self) -> Ranges:
        """Each layer's darkest and brightest value, hot pixels aside."""
        return tuple(map(_extent, self.layers))

    def drawn(self, ranges: Ranges = ()) -> Image.Image:
        """In eight bits. Without `ranges`, it gets those that suit it alone."""
        if len(self.layers) > 1:
            return _merged(self.layers, ranges or tuple(starmap(display_range, self.extents)))
        [colours] = self.layers
        [(black, white)] = ranges or [
            (0, 255) if colours.dtype == np.uint8 else display_range(*self.extents[0])
        ]
        bands = [_band(colours[..., channel], black, white) for channel in range(colours.shape[2])]
        image = Image.merge("RGB" if len(bands) == 3 else "L", bands)
        if self.is_negative:
            return ImageOps.invert(image.convert("L"))
        if self.alpha is not None:
            image.putalpha(_band(self.alpha, 0, opaque(self.alpha.dtype)))
        return image


def opaque(dtype: np.dtype[Any]) -> int:
    return 1 if dtype.kind == "f" else np.iinfo(dtype).max


def _extent(samples: NDArray[Any]) -> Range:
    step = max(1, int((samples.shape[0] * samples.shape[1] / _PIXELS_SAMPLED) ** 0.5))
    values = samples[::step, ::step]
    values = values[np.isfinite(values)].astype(np.float64)
    low, high = np.percentile(values if values.size else 0, [_OUTLIER_PERCENT, 100 - _OUTLIER_PERCENT])
    return float(low), float(high)


def _band(values: NDArray[Any], black: float, white: float) -> Image.Image:
    """What is not a number becomes black."""
    levels = values.astype(np.float32)
    levels -= black
    levels *= 255 / (white - black)
    np.nan_to_num(levels, copy=False).clip(0, 255, out=levels).round(out=levels)
    return Image.fromarray(levels.astype(np.uint8))


def _merged(channels: Sequence[NDArray[Any]], ranges: Ranges) -> Image.Image:
    least_span = max(white - black for black, white in ranges) / _MOST_GAIN
    mixed = np.zeros((*channels[0].shape[:2], 3), np.uint8)
    for channel, (black, white), colour in zip(channels, ranges, cycle(_COLOURS), strict=False):
        levels = np.asarray(_band(channel.max(axis=-1), black, max(white, black + least_span)))
        # Screen blending: the channels add up like lights, but the sum never clips.
        for primary in np.flatnonzero(colour):
            mixed[..., primary] += (
                ((255 - mixed[..., primary]) * (levels / np.float32(255))).round().astype(np.uint8)
            )
    return Image.fromarray(mixed)
