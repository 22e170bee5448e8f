"""The colours in which a heat map and a subject's box are laid over their picture."""

import numpy as np
from numpy.typing import NDArray

from fsosr.arrays import Floats

SUBJECT_COLOUR = "#ffd21f"
_STOPS = (0, 0.45, 0.65, 0.85, 1)
# Cold patches are dimmed and hot ones stay bright, so that the map reads without its colours.
_RGBA = ((5, 8, 35, 165), (5, 8, 35, 135), (150, 30, 60, 85), (255, 120, 20, 55), (255, 205, 40, 70))


def heat_colours(heat: Floats) -> NDArray[np.uint8]:
    """(height, width, 4): translucent colours for a map from 0 to 1."""
    channels = [np.interp(heat, _STOPS, channel) for channel in zip(*_RGBA, strict=True)]
    return np.stack(channels, axis=-1).astype(np.uint8)
