"""Images of more than eight bits a sample. Pillow clips these, drops their low bits or cannot read them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

_USUAL_WHITES = (1, 2**8 - 1, 2**10 - 1, 2**12 - 1, 2**14 - 1, 2**16 - 1)
_OUTLIER_PERCENT = 0.01
_LEAST_CONTRAST = 1 / 8
_PIXELS_SAMPLED = 1_000_000


def display_range(samples: NDArray[Any]) -> tuple[float, float]:
    """The values that become black and white.

    That is the smallest usual range that holds the picture, hot pixels aside. A picture that fits none, or
    would be nearly flat in it, is stretched from its darkest value to its brightest.
    """
    step = max(1, int((samples.shape[0] * samples.shape[1] / _PIXELS_SAMPLED) ** 0.5))
    values = samples[::step, ::step]
    values = values[np.isfinite(values)].astype(np.float64)
    if not values.size:
        return 0, 1
    low, high = np.percentile(values, [_OUTLIER_PERCENT, 100 - _OUTLIER_PERCENT])
    white = next((white for white in _USUAL_WHITES if high <= white), None)
    if white and low >= 0 and (low == high or high - low >= white * _LEAST_CONTRAST):
        return 0, white
    return low, high if high > low else low + 1


def to_eight_bits(
    samples: NDArray[Any], has_alpha: bool = False, no_data: float | None = None
) -> Image.Image:
    """samples: (height, width, channels). Of three or more colour channels, the first three are shown."""
    colours = samples[..., :3] if samples.shape[2] - has_alpha >= 3 else samples[..., :1]
    if no_data is not None:
        colours = np.where(colours == no_data, np.float32("nan"), colours)
    black, white = (0, 255) if samples.dtype == np.uint8 else display_range(colours)
    bands = [band(colours[..., channel], black, white) for channel in range(colours.shape[2])]
    image = Image.merge("RGB" if len(bands) == 3 else "L", bands)
    if has_alpha:
        image.putalpha(band(samples[..., -1], 0, opaque(samples.dtype)))
    return image


def opaque(dtype: np.dtype[Any]) -> int:
    return 1 if dtype.kind == "f" else np.iinfo(dtype).max


def band(values: NDArray[Any], black: float, white: float) -> Image.Image:
    """What is not a number becomes black."""
    levels = values.astype(np.float32)
    levels -= black
    levels *= 255 / (white - black)
    np.nan_to_num(levels, copy=False).clip(0, 255, out=levels).round(out=levels)
    return Image.fromarray(levels.astype(np.uint8))
