"""From a heat map, (height, width), to the subject's box and the crop that the backbone is shown."""

import numpy as np
from PIL import Image

from fsosr.arrays import Floats
from fsosr.features import Features
from fsosr.images.region import WHOLE, Region

PEAK_CELLS = 3
BLOB_LEVEL = 0.4
FRINGE = 0.1
"""Added on each side of a blob, as a share of its size: legs and tails are fainter than the body."""
CONTEXT = 1.1
SMALLEST_CROP = 0.16
"""As a share of the picture's side. A smaller crop would show blur, and too little of what is around."""
FOCUS = 4


def blurred(maps: Floats, sigma: float) -> Floats:
    """Along the last two axes."""
    # Importing scipy would slow the opening of every session.
    from scipy.ndimage import gaussian_filter

    return gaussian_filter(maps, sigma, mode="nearest", axes=(-2, -1))


def resized(heat: Floats, shape: tuple[int, ...], part: Region = WHOLE) -> Floats:
    image = Image.fromarray(heat.astype(np.float32))
    return np.asarray(image.resize((shape[1], shape[0]), Image.Resampling.BILINEAR, part.box(*image.size)))


def strength(heat: Floats) -> float:
    """The height of the peak. A picture that is warm all over counts for less, but not for nothing."""
    return float(np.sort(heat, axis=None)[-PEAK_CELLS:].mean() - np.median(heat) / 2)


def above_usual(heat: Floats) -> Floats:
    """From 0 at the median to 1 at the peak."""
    excess = np.maximum(heat - np.median(heat), 0)
    return excess / max(excess.max(), 1e-9)


def box_around_peak(heat: Floats) -> Region:
    """The bounds of the warm blob that holds the peak; the whole of a map that is flat."""
    from scipy.ndimage import label

    blobs = label(above_usual(heat) >= BLOB_LEVEL)[0]
    rows, columns = np.nonzero(blobs == blobs.flat[heat.argmax()])
    edges = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) / (heat.shape[::-1] * 2)
    sides = edges[2:] - edges[:2]
    return Region(*(edges + FRINGE * np.append(-sides, sides)).clip(0, 1).tolist())


def crop_around(box: Region, width: float, height: float, context: float = CONTEXT) -> Region:
    """A square that holds the box and its context, as far as a picture of this size has room for it."""
    size, corners = np.array([width, height]), np.reshape(box, (2, 2))
    side = max(context * (np.ptp(corners, axis=0) * size).max(), SMALLEST_CROP * np.sqrt(size.prod()))
    extent = np.minimum(side / size, 1)
    start = np.clip(corners.mean(axis=0) - extent / 2, 0, 1 - extent)
    return Region(*start.tolist(), *np.minimum(start + extent, 1).tolist())


def heat_of_box(box: Region, side: int = 64) -> Floats:
    """The heat that stands for a box that the user drew: the share of each cell that it covers."""
    edges = np.linspace(0, 1, side + 1)
    down, across = np.diff(edges.clip(box.top, box.bottom)), np.diff(edges.clip(box.left, box.right))
    return np.outer(down, across) * side**2


def focused(features: Features, heat: Floats, crop: Region) -> Features:
    """One crop's features, with the deepest tokens drawn towards the patches that the heat marks.

    The class token alone also describes the ground, which the frames of another species share.
    """
    assert features.patches is not None
    patches = features.patches[0].astype(np.float32)
    weights = resized(heat, patches.shape, crop) + 1e-6
    weights = (weights / weights.max()) ** FOCUS
    subject = np.einsum("yx,yxd->d", weights / weights.sum(), patches)
    tokens = features.tokens.copy()
    tokens[0, -1, :2] = (tokens[0, -1, 0] + subject) / 2, subject
    return Features(tokens, features.patches)
