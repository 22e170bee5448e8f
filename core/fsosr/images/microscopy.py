"""One picture of a microscope's channels and focal planes, which a TIFF keeps as separate pages."""

from collections.abc import Iterator
from functools import cache
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tifffile import TiffFile, TiffPageSeries

from fsosr.images.deep import DeepPicture

_NAMING_THEIR_AXES = {"imagej", "ome", "lsm", "shaped", "stk", "fluoview", "qpi"}
_MOST_PLANES = 64


def channel_count(file: TiffFile) -> int:
    if not file.flags & _NAMING_THEIR_AXES or file.series[0].keyframe.shape != file.pages.first.shape:
        return 1
    return file.series[0].sizes.get("channel", 1)


def composite(file: TiffFile) -> DeepPicture | None:
    """The first time point, with each channel in its colour and each stack projected. None if neither."""
    if not file.flags & _NAMING_THEIR_AXES:
        return None
    series = file.series[0]
    channels, depth = (series.sizes.get(axis, 1) for axis in ("channel", "depth"))
    if channels * depth == 1 or series.keyframe.shape != file.pages.first.shape:
        return None
    stacks = _Stacks(file, series)
    pictures = [_projection(stacks.planes(channel, depth)) for channel in range(channels)]
    return DeepPicture.of(pictures[0]) if channels == 1 else DeepPicture(pictures)


class _Stacks:
    """Reads a plane at a time, since a film of stacks can be larger than the memory."""

    def __init__(self, file: TiffFile, series: TiffPageSeries) -> None:
        self._file, self._series = file, series
        self._page_axes = series.keyframe.axes
        self._outer = len(series.axes) - len(self._page_axes)
        self._page = cache(self._read) if self._outer == 0 else self._read

    def planes(self, channel: int, depth: int) -> Iterator[NDArray[Any]]:
        """(height, width, samples) each"""
        series, outer = self._series, self._outer
        for level in np.unique(np.linspace(0, depth - 1, _MOST_PLANES).round().astype(int)).tolist():
            place = [{"C": channel, "Z": level}.get(axis, 0) for axis in series.axes]
            number = sum(place[axis] * prod(series.shape[axis + 1 : outer]) for axis in range(outer))
            inner = series.axes[outer:]
            chosen = (
                slice(None) if axis in "YXS" else at for axis, at in zip(inner, place[outer:], strict=True)
            )
            plane = self._page(number)[tuple(chosen)]
            kept = [axis for axis in inner if axis in "YXS"]
            yield np.moveaxis(plane, kept.index("S"), -1) if "S" in kept else plane[..., None]

    def _read(self, number: int) -> NDArray[Any]:
        series, page = self._series, self._series.keyframe
        if series.dataoffset is None:
            return self._file.asarray(key=number, series=series, maxworkers=1)
        # ImageJ describes only the first page of a file over 4 GB. The rest follow it.
        offset = series.dataoffset + number * page.nbytes
        stored = np.dtype(page.dtype).newbyteorder(self._file.byteorder)
        return self._file.filehandle.read_array(stored, page.size, offset).reshape(page.shape)


def _projection(planes: Iterator[NDArray[Any]]) -> NDArray[Any]:
    """Each pixel where it differs most from the background.

    For fluorescence that is the usual maximum projection, and for a bright field the minimum.
    """
    darkest = brightest = next(planes)
    background = np.nanmedian(darkest[::8, ::8], axis=(0, 1)).astype(np.float32)
    for plane in planes:
        darkest, brightest = np.fmin(darkest, plane), np.fmax(brightest, plane)
    return np.where(brightest - background >= background - darkest, brightest, darkest)
