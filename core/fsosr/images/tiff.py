"""TIFF, in which scientists keep much that is no ordinary picture: bands, channels, stacks and gaps."""

from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image
from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffFile

from fsosr.images import deep, microscopy
from fsosr.images.decoder import Decoder, PillowDecoder, depth_of
from fsosr.images.deep import DeepPicture

_GREYS = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
_ALPHAS = ((EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,))


class TiffDecoder(Decoder):
    """Pillow reads the ordinary pages, and tifffile the grey and RGB ones that Pillow clips or refuses."""

    def __init__(self, stream: BinaryIO) -> None:
        stream.seek(0)
        # A microscope's file may name others that hold more planes. Each of those is an image of its own.
        self._file = TiffFile(stream, _multifile=False)
        self._page = page = self._file.pages.first
        self._is_plain = page.photometric in (*_GREYS, PHOTOMETRIC.RGB) and page.dtype is not None
        self._is_deep = self._is_plain and np.dtype(page.dtype).itemsize > 1
        self._pillow: PillowDecoder | None = None
        if not self._is_deep:
            with self._falling_back():
                self._pillow = PillowDecoder(stream)
        self.header = self._pillow.header if self._pillow else self._metadata()
        self.pixels = page.size // min(page.samplesperpixel, 4)
        self._channels = 1
        with suppress(Exception):
            self._channels = microscopy.channel_count(self._file)
        if self._is_deep or (self._is_plain and self._channels > 1):
            self.depth = depth_of(str(page.dtype), page.samplesperpixel >= 3, self._channels)

    def first_frame(self) -> Image.Image:
        if self._pillow:
            with self._falling_back():
                return self._pillow.first_frame()
        return self._first_page.drawn()

    def whole_picture(self) -> Image.Image | None:
        return self._whole.drawn() if self._whole else None

    def deep_picture(self) -> DeepPicture | None:
        picture = (self._whole or self._first_page) if self.depth else None
        # A file whose other pages are damaged lacks channels that its like have, and is scaled on its own.
        return picture if picture and len(picture.layers) == self._channels else None

    @cached_property
    def _first_page(self) -> DeepPicture:
        return self._picture(self._samples, has_alpha=self._page.extrasamples[-1:] in _ALPHAS)

    @cached_property
    def _whole(self) -> DeepPicture | None:
        if not self._is_plain:
            return None
        # The first page still shows something of a file whose other pages or description are damaged.
        with suppress(Exception):
            return microscopy.composite(self._file) or self._measurements()
        return None

    def _falling_back(self) -> AbstractContextManager[None]:
        """Lets Pillow fail on a page that tifffile can try."""
        return suppress(OSError, ValueError) if self._is_plain else nullcontext()

    def _measurements(self) -> DeepPicture | None:
        """The first page, if it has a no-data value or bands that an ordinary reader would mistake."""
        page = self._page
        is_grey = page.photometric in _GREYS
        has_gaps = self._is_deep and "GDAL_NODATA" in page.tags
        if page.samplesperpixel == (1 if is_grey else 3) and not has_gaps:
            return None
        samples = self._samples
        # Pillow takes a fourth band for transparency even if nothing says so.
        is_tagged = page.extrasamples[-1:] in _ALPHAS or (
            not (page.extrasamples or is_grey or self._is_deep) and page.samplesperpixel == 4
        )
        has_alpha = is_tagged and not self._is_measured(samples[..., -1])
        if has_alpha and not has_gaps and page.samplesperpixel <= 4:
            return None
        if is_tagged and not has_alpha:
            samples = samples[..., :-1]
        # tifffile's own reading of the tag refuses the lowest 32-bit float, as GIS programs round it.
        return self._picture(samples, has_alpha, float(page.tags["GDAL_NODATA"].value) if has_gaps else None)

    def _is_measured(self, band: NDArray[Any]) -> bool:
        """Transparency is mostly all or nothing, whereas infrared varies everywhere but in a map's margin."""
        between = band[(band > 0) & (band < deep.opaque(band.dtype))]
        others = np.count_nonzero(band) if self._page.is_geotiff else band.size
        return bool(between.size > others / 2 and between.min() < between.max())

    @cached_property
    def _samples(self) -> NDArray[Any]:
        """(height, width, bands)"""
        page = self._page
        # The axes are planar channels, depth, height, width and interleaved channels.
        planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
        return np.moveaxis(planes, 0, -1).reshape(page.imagelength, page.imagewidth, -1)

    def _picture(self, samples: NDArray[Any], has_alpha: bool, no_data: float | None = None) -> DeepPicture:
        is_negative = self._page.photometric == PHOTOMETRIC.MINISWHITE
        return replace(DeepPicture.of(samples, has_alpha, no_data), is_negative=is_negative)

    def _metadata(self) -> Image.Image:
        """An image with no pixels, for a page that Pillow has not opened."""
        header, tags = Image.Image(), self._page.tags
        header.info = {"icc_profile": tags.valueof("InterColorProfile"), "xmp": tags.valueof("XMP", b"")}
        exif = header.getexif()
        exif.update({code: tags.valueof(code, "") for code in (ExifTags.Base.Make, ExifTags.Base.Model)})
        exif[ExifTags.Base.Orientation] = int(tags.valueof("Orientation", 1))
        exif[ExifTags.Base.DateTimeOriginal] = tags.valueof("ExifTag", {}).get("DateTimeOriginal", "")
        return header
