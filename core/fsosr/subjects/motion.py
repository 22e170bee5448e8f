"""Where a frame differs from the other frames of its event. It needs only their thumbnails."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

from fsosr.arrays import Floats
from fsosr.images.region import Region
from fsosr.subjects.heat import blurred

_SIDE = 64
_BANNER = 3
"""The rows at the top and the bottom where a trail camera prints the time, which changes with each frame."""
_DARK = 16
"""Added to each grey level, so that the noise of a black frame does not count as contrast."""
_LIGHT_BLUR, _SUBJECT_BLUR = 4, 1.25
_PERCENTILE = 15
_NOISE = 0.002


def contrast(thumbnail: bytes, region: Region) -> Floats:
    """A small grey picture of the region that a change of light or exposure hardly alters."""
    picture = Image.open(io.BytesIO(thumbnail)).convert("L")
    grey = picture.resize((_SIDE, _SIDE), Image.Resampling.BOX, region.box(*picture.size))
    logarithms = np.log(np.asarray(grey, np.float32)[_BANNER:-_BANNER] + _DARK)
    return logarithms - blurred(logarithms, _LIGHT_BLUR)


def motion(frame: Floats, others: Sequence[Floats]) -> Floats:
    """The heat of a frame, from its `contrast` and that of one or more other frames.

    A low percentile of the differences keeps what is in this frame alone, and drops the places where the
    subject is in the others.
    """
    differences = blurred(np.abs(np.stack(others) - frame), _SUBJECT_BLUR)
    heat = np.percentile(differences, _PERCENTILE, axis=0).astype(np.float32)
    return np.pad(heat, [(_BANNER, _BANNER), (0, 0)])


def prominence(heat: Floats) -> float:
    """How far the peak stands above the rest: high for an animal, low for wind or for another exposure."""
    return float(heat.max() / (np.median(heat) + _NOISE))
