"""The bars at the top and the bottom of a trail camera's frame, on which it prints the time."""

from collections.abc import Iterable

import numpy as np
from PIL import Image

from fsosr.images.region import WHOLE, Region

_SIZE = 320, 240
_TALLEST = 0.12
_TOLERANCE = 10
"""In grey levels. A bar's ground is one colour, but for the noise of compression."""
_LEAST_GROUND = 0.3
"""The share of each of a bar's rows that lies between its letters."""
_INK = 100
"""Letters differ from their ground by more grey levels than this."""


def between_info_bars(picture: Image.Image) -> Region:
    """The part of the upright picture that shows the scene. A bar with no clear edge counts as scene."""
    levels = np.asarray(picture.resize(_SIZE, Image.Resampling.NEAREST).convert("L"), np.int16)
    return Region(0, _bar_rows(levels) / len(levels), 1, 1 - _bar_rows(levels[::-1]) / len(levels))


def between_usual_bars(pictures: Iterable[Image.Image]) -> Region:
    """For the frames of one camera. A black bar has no edge at night, so two frames that show it suffice."""
    _, tops, _, bottoms = zip(WHOLE, WHOLE, *map(between_info_bars, pictures), strict=True)
    return Region(0, sorted(tops)[-2], 1, sorted(bottoms)[1])


def _bar_rows(levels: np.ndarray) -> int:
    """How many of the first rows are a bar: a flat ground with letters, which ends all across at once."""
    rows = levels[: round(_TALLEST * len(levels))]
    differences = np.abs(rows - np.median(rows[0]))
    ground = (differences <= _TOLERANCE).mean(axis=1)
    if not (end := int(np.argmax(ground < _LEAST_GROUND))):
        return 0
    # A white sky or a black night gives way to the scene bit by bit. One row may be a blend of bar and scene.
    ends_at_once = ground[max(0, end - 2) : end].max() - ground[end] > 0.5
    return end if ends_at_once and (differences[:end] > _INK).any() else 0
