"""Pillow's resizing and contrast, to the last bit.

ONNX's own `Resize` is off by one in a few pixels, and in int8 that moves the features as much as
quantisation itself does. A box is four float64 fractions, as in `Region`.
"""

from collections.abc import Callable
from math import gcd
from typing import NamedTuple

import ndonnx as ndx
import numpy as np
from ndonnx import Array

from fsosr.array_api import gather, top_k
from fsosr.onnx_export.operators import length, only_if

_FIXED_POINT = 2.0**22
_BANDS = 14


class Filter(NamedTuple):
    weight: Callable[[Array], Array]
    reach: int


def _cubic(distance: Array) -> Array:
    near = (1.5 * distance - 2.5) * distance * distance + 1
    far = (((distance - 5) * distance + 8) * distance - 4) * -0.5
    return ndx.where(distance < 1, near, ndx.where(distance < 2, far, 0.0))


BICUBIC, BILINEAR = Filter(_cubic, 2), Filter(lambda distance: ndx.maximum(1 - distance, 0.0), 1)


def reduced(image: Array, min_side: int) -> Array:
    """`Source.decode`'s reduction of a large picture."""
    factor = ndx.min(image.dynamic_shape[:2]) // (2 * min_side)

    def reduce(image: Array) -> Array:
        sums, counts = image, []
        for _ in range(2):
            rows = ndx.arange(0, length(sums, 0), factor)[:, None] + ndx.arange(0, factor)
            inside = (rows < length(sums, 0)).astype(ndx.float32)
            cells = gather(sums, ndx.minimum(rows, length(sums, 0) - 1)).astype(ndx.float32)
            sums = _transposed(_weighed(inside[:, None, :], cells))
            counts.append(ndx.sum(inside, axis=1))
        count = (counts[0][:, None] * counts[1])[..., None].astype(ndx.float64)
        rounded = sums.astype(ndx.float64) + ndx.floor(count / 2)
        # Pillow divides exactly, except that for whole cells of 3 × 3 and 5 × 5 it works in fixed point.
        is_fixed = ((factor == 3) & (count == 9)) | ((factor == 5) & (count == 25))
        fixed = rounded * ndx.floor(2.0**24 / count) / 2.0**24
        return ndx.where(is_fixed, fixed, rounded / count).astype(ndx.uint8)

    return only_if(factor > 1, reduce, image)


def resized(image: Array, size: int, box: Array) -> Array:
    """`Extractor.pixels`: (size, size, 3). Pillow rounds between its two passes, so their order counts."""
    excess = image.dynamic_shape[:2] - size
    rows_first = (excess[0] > 0) & (excess[0] > 2 * excess[1])
    box = ndx.where(rows_first, gather(box, ndx.asarray([1, 0, 3, 2])), box)
    square = _columns_first(only_if(rows_first, _transposed, image), size, box)
    return ndx.reshape(only_if(rows_first, _transposed, square), (size, size, 3))


def _columns_first(image: Array, size: int, box: Array) -> Array:
    rows, down = _taps(length(image, 0), box[1], box[3], size, BICUBIC)
    columns, across = _taps(length(image, 1), box[0], box[2], size, BICUBIC)
    first = rows[0, 0]
    image = gather(image, ndx.arange(first, rows[-1, -1] + 1))
    for places, weights in ((columns, across), (rows - first, down)):
        weights = ndx.sign(weights) * ndx.floor(ndx.abs(weights) * _FIXED_POINT + 0.5) / _FIXED_POINT
        bands = gather(_transposed(image), places).astype(ndx.float64)
        image = ndx.clip(_weighed(weights, bands) + 0.5, 0.0, 255.0).astype(ndx.uint8)
    return ndx.reshape(image, (size, size, 3))


def _transposed(image: Array) -> Array:
    return ndx.permute_dims(image, (1, 0, 2))


def resized_heat(heat: Array, size: int, box: Array) -> Array:
    """`anomaly_maps.resized`, to a square."""
    values = heat[..., None]
    for axis in (1, 0):
        places, weights = _taps(length(heat, axis), box[1 - axis], box[3 - axis], size, BILINEAR)
        values = _weighed(weights.astype(ndx.float32), gather(_transposed(values), places))
    return ndx.reshape(values, (size, size))


def evened(square: Array, size: int, clipped_percent: float) -> Array:
    """`close_look.evened`."""
    values = square.astype(ndx.float64)
    luma = ndx.reshape(values, (-1, 3)) @ ndx.asarray(np.array([19595, 38470, 7471]) / 2**16)
    grey, kept = ndx.floor(luma + 0.5), int(size * size * clipped_percent // 100) + 1
    low, high = -top_k(-grey, kept)[0][-1], top_k(grey, kept)[0][-1]
    scale = 255 / ndx.maximum(high - low, 1.0)
    return ndx.where(high > low, ndx.clip(values * scale - low * scale, 0.0, 255.0), values).astype(ndx.uint8)


def _taps(extent: Array, start: Array, stop: Array, count: int, filter_: Filter) -> tuple[Array, Array]:
    """The places that each band of outputs draws on, (bands, places), and their weights.

    Those are (bands, outputs, places), as one matrix for all the outputs would be mostly zeros.
    """
    side = extent.astype(ndx.float64)
    # Pillow takes the box in single precision.
    start, stop = ((edge * side).astype(ndx.float32) for edge in (start, stop))
    step = (stop - start).astype(ndx.float64) / count
    numbers = np.arange(count).reshape(gcd(count, _BANDS), -1, 1)
    centres, blur = start.astype(ndx.float64) + ndx.asarray(numbers + 0.5) * step, ndx.maximum(step, 1.0)
    span = ndx.ceil(numbers.shape[1] * step + 2 * filter_.reach * blur) + 1
    places = ndx.floor(centres[:, :1, :] - filter_.reach * blur) + ndx.arange(0.0, span)
    weights = filter_.weight(ndx.abs((places - centres + 0.5) / blur))
    weights = weights * ((places >= 0) & (places < side)).astype(ndx.float64)
    inside = ndx.minimum(ndx.maximum(places[:, 0, :], 0.0), side - 1).astype(ndx.int64)
    return inside, weights / ndx.sum(weights, axis=2, keepdims=True)


def _weighed(weights: Array, bands: Array) -> Array:
    """From (bands, places, across, channels) to (all the outputs, across, channels)."""
    shape, rest = bands.dynamic_shape, ndx.asarray([-1])
    return ndx.reshape(
        weights @ ndx.reshape(bands, ndx.concat([shape[:2], rest])), ndx.concat([rest, shape[2:]])
    )
