"""The close look at a single image: `CloseLook`, with no motion and no box of the user's."""

from typing import NamedTuple

import ndonnx as ndx
import numpy as np
from ndonnx import Array

from fsosr.array_api import squared_norm, top_k
from fsosr.detectors import anomaly_maps
from fsosr.detectors.patch_distance import BLUR, FILLING_DISTANCE, FILLING_PEAK
from fsosr.detectors.subject import BackgroundModel
from fsosr.images.region import WHOLE, Region
from fsosr.onnx_export.operators import floats, length, until_settled
from fsosr.onnx_export.pixels import resized_heat
from fsosr.subjects import close_look


class Subject(NamedTuple):
    """crop: in fractions of the region. focus: the heat that marks the subject. distance: its strength."""

    crop: Array
    focus: Array
    distance: Array


def find_subject(
    model: BackgroundModel, patch_map: Array, cells: int, image: Array, region: Region
) -> Subject:
    """`patch_map` is the region's, with so many `cells` along each side."""
    distances = _distances(model, patch_map, cells)
    ranked = top_k(ndx.reshape(distances, (-1,)), cells**2)[0]
    median = (ranked[(cells**2 - 1) // 2] + ranked[cells**2 // 2]) / 2
    heat = ndx.maximum(distances - median, 0.0) / ndx.maximum(ranked[0] - median, 1e-9)
    fills = median > ndx.maximum(ranked[0] / FILLING_PEAK, float(FILLING_DISTANCE))
    box = ndx.where(fills, ndx.asarray(np.array(WHOLE, float)), _box_around_peak(heat, cells))
    sides = ndx.stack([length(image, 1), length(image, 0)]).astype(ndx.float64)
    crop = _crop_around(box, sides * ndx.asarray(np.subtract(region[2:], region[:2], dtype=float)))
    distance = ndx.mean(ranked[: anomaly_maps.PEAK_CELLS]) - median / 2
    return Subject(crop, ndx.where(fills, 1.0, heat), distance)


def placed_in(box: Array, region: Region) -> Array:
    """`Region.placed_in`."""
    start, stop = np.array(region[:2] * 2, float), np.array(region[2:] * 2, float)
    return ndx.asarray(start) + box * ndx.asarray(stop - start)


def focused(tokens: Array, patch_map: Array, cells: int, subject: Subject) -> Array:
    """`close_look._focused`."""
    weights = ndx.reshape(resized_heat(subject.focus, cells, subject.crop), (-1,)) + 1e-6
    weights = (weights / ndx.max(weights)) ** close_look.FOCUS
    marked = weights / ndx.sum(weights) @ ndx.reshape(patch_map, (cells**2, -1))
    deepest = ndx.concat([ndx.stack([(tokens[-1, 0, :] + marked) / 2, marked]), tokens[-1, 2:, :]])
    return ndx.concat([tokens[:-1, ...], deepest[None, ...]])


def _distances(model: BackgroundModel, patch_map: Array, cells: int) -> Array:
    """`PatchBank.distances`, in the model's unit."""
    bank = model.bank
    assert bank is not None
    patches = (ndx.reshape(patch_map, (cells**2, -1)) - floats(bank.centre)) @ floats(bank.axes)
    closeness = patches @ floats(bank.patches.T) - floats((bank.patches**2).sum(axis=1) / 2)
    halved_squares = ndx.maximum(squared_norm(patches) / 2 - ndx.max(closeness, axis=1), 0.0)
    blur = anomaly_maps.blurred(np.eye(cells)[:, None], BLUR)[:, 0]
    return floats(blur.T) @ ndx.reshape(halved_squares, (cells, cells)) @ floats(blur) / model.usual


def _box_around_peak(heat: Array, cells: int) -> Array:
    """The blob grows from the peak, a cell at a time."""
    warm, beside = (
        heat >= anomaly_maps.BLOB_LEVEL,
        floats(np.abs(np.subtract.outer(*[range(cells)] * 2)) <= 1),
    )

    def grow(blob: Array) -> Array:
        return (warm & (beside @ blob + blob @ beside > 0)).astype(ndx.float32)

    blob = until_settled(grow, (heat == ndx.max(heat)).astype(ndx.float32))
    spans = ndx.stack([ndx.max(blob, axis=0), ndx.max(blob, axis=1)])
    before, after = (
        ndx.argmax(each, axis=1).astype(ndx.float64) / cells for each in (spans, ndx.flip(spans, axis=1))
    )
    fringe = anomaly_maps.FRINGE * (1 - before - after)
    return ndx.clip(ndx.concat([before - fringe, 1 - after + fringe]), 0.0, 1.0)


def _crop_around(box: Array, size: Array) -> Array:
    smallest = close_look.SMALLEST_CROP * ndx.sqrt(size[0] * size[1])
    extent = ndx.minimum(
        ndx.maximum(close_look.CONTEXT * ndx.max((box[2:] - box[:2]) * size), smallest) / size, 1.0
    )
    start = ndx.minimum(ndx.maximum((box[:2] + box[2:]) / 2 - extent / 2, 0.0), 1 - extent)
    return ndx.concat([start, ndx.minimum(start + extent, 1.0)])
