"""Anomaly maps: (height, width) arrays that are high where a picture differs from its background."""

import numpy as np
from PIL import Image

from fsosr.arrays import Floats
from fsosr.detectors.detector import Detection, Frame
from fsosr.images.region import WHOLE, Region

PEAK_CELLS = 3
BLOB_LEVEL = 0.4
FRINGE = 0.1
"""Added on each side of a blob, as a share of its size: legs and tails are fainter than the body."""


def blurred(maps: Floats, sigma: float) -> Floats:
    """Along the last two axes."""
    # Importing scipy would slow the opening of every session.
    from scipy.ndimage import gaussian_filter

    return gaussian_filter(maps, sigma, mode="nearest", axes=(-2, -1))


def resized(values: Floats, shape: tuple[int, ...], part: Region = WHOLE) -> Floats:
    image = Image.fromarray(values.astype(np.float32))
    return np.asarray(image.resize((shape[1], shape[0]), Image.Resampling.BILINEAR, part.box(*image.size)))


def without_bars(values: Floats, frame: Frame) -> Floats:
    """A map of the frame's region, in which the rows that lie on an info bar are calm."""
    middles = np.interp(
        np.arange(len(values)) + 0.5, (0, len(values)), (frame.region.top, frame.region.bottom)
    )
    is_bar = (middles < frame.scenery.top) | (middles > frame.scenery.bottom)
    return np.where(is_bar[:, None], np.minimum(values, np.median(values)), values)


def strength(values: Floats) -> float:
    """The height of the peak. A map that is high all over counts for less, but not for nothing."""
    return float(np.sort(values, axis=None)[-PEAK_CELLS:].mean() - np.median(values) / 2)


def normalised(values: Floats) -> Floats:
    """From 0 at the median to 1 at the peak."""
    excess = np.maximum(values - np.median(values), 0)
    return excess / max(excess.max(), 1e-9)


def peak_of(values: Floats, region: Region) -> Detection:
    """The blob that holds the peak of a map of this region. Its scores are left to the caller."""
    from scipy.ndimage import label

    mask = normalised(values)
    blobs = label(normalised(mask) >= BLOB_LEVEL)[0]
    rows, columns = np.nonzero(blobs == blobs.flat[mask.argmax()])
    edges = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) / (mask.shape[::-1] * 2)
    sides = edges[2:] - edges[:2]
    box = Region(*(edges + FRINGE * np.append(-sides, sides)).clip(0, 1).tolist())
    return Detection(box.placed_in(region), mask=mask)
