"""How alike a folder's pictures are. It needs only thumbnails, so it is the same with every backbone."""

import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from fsosr.arrays import Floats, Ints
from fsosr.images.sketch import Sketches

_SIDE, _SCALES = 64, 4
_DARK = 16
"""Added to each level, so that the noise of a dark picture counts as neither colour nor texture."""
_TINY = 0.001


class Likeness(NamedTuple):
    """None of these figures changes with the exposure.

    colour, texture: how much two of the pictures usually differ in their colour cast, and in their contrast.
    alignment: how well their perceptual hashes usually correlate, which is near 1 if all show one view.
    recurrence: the same for a picture and its best match in another event, which is near 1 if views recur.
    """

    colour: float
    texture: float
    alignment: float
    recurrence: float


def likeness_of(thumbnails: Sequence[bytes], hashes: Sketches, events: Ints) -> Likeness:
    """Of two or more pictures."""
    colours, textures, filled = map(np.array, zip(*map(_describe, thumbnails), strict=True))
    bits = np.unpackbits(hashes, axis=1).astype(np.float32)
    bits -= bits.mean(axis=1, keepdims=True)
    bits /= np.linalg.norm(bits, axis=1, keepdims=True) + _TINY
    correlations, (first, second) = bits @ bits.T, np.triu_indices(len(bits), 1)
    # A blank backdrop, as behind drawings or cut-outs, makes any two pictures look alike.
    texture = np.median(np.abs(textures[first] - textures[second]).mean(axis=1)) / (np.median(filled) + _TINY)
    return Likeness(
        colour=float(np.median(np.abs(colours[first] - colours[second]).mean(axis=1))),
        texture=float(texture),
        alignment=float(np.median(correlations[first, second])),
        recurrence=float(np.median(np.where(events[:, None] == events, 0, correlations).max(axis=1))),
    )


def _describe(thumbnail: bytes) -> tuple[Floats, Floats, float]:
    """A picture's colour cast, its contrast at each scale and direction, and the share that is not blank."""
    picture = Image.open(io.BytesIO(thumbnail)).convert("RGB").resize((_SIDE, _SIDE), Image.Resampling.BOX)
    levels = np.asarray(picture.convert("L"))
    is_blank = (levels[1:, 1:] == levels[:-1, 1:]) & (levels[1:, 1:] == levels[1:, :-1])
    logarithms = np.log(np.asarray(picture, np.float32) + _DARK)
    grey = logarithms.mean(axis=2)
    cast, contrasts = logarithms.mean(axis=(0, 1)) - grey.mean(), []
    for _ in range(_SCALES):
        contrasts += [np.abs(np.diff(grey, axis=axis)).mean() for axis in (0, 1)]
        grey = grey.reshape(len(grey) // 2, 2, -1, 2).mean(axis=(1, 3))
    return cast, np.log(np.array(contrasts) + _TINY), 1 - float(is_blank.mean())
