"""Images of more than eight bits a sample. Pillow clips these, drops their low bits or cannot read them."""

from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

if TYPE_CHECKING:
    from tifffile import TiffPage

_USUAL_WHITES = (1, 2**8 - 1, 2**10 - 1, 2**12 - 1, 2**14 - 1, 2**16 - 1)
_OUTLIER_PERCENT = 0.01
_LEAST_CONTRAST = 1 / 8
_PIXELS_SAMPLED = 1_000_000
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def display_range(samples: NDArray[Any]) -> tuple[float, float]:
    """The values that become black and white.

    That is the smallest usual range that holds the picture, hot pixels aside. A picture that fits none, or
    would be nearly flat in it, is stretched from its darkest value to its brightest.
    """
    step = max(1, int((samples.shape[0] * samples.shape[1] / _PIXELS_SAMPLED) ** 0.5))
    values = samples[::step, ::step]
    values = values[np.isfinite(values)].astype(np.float64)
    if not values.size:
        return 0, 1
    low, high = np.percentile(values, [_OUTLIER_PERCENT, 100 - _OUTLIER_PERCENT])
    white = next((white for white in _USUAL_WHITES if high <= white), None)
    if white and low >= 0 and (low == high or high - low >= white * _LEAST_CONTRAST):
        return 0, white
    return low, high if high > low else low + 1


def to_eight_bits(samples: NDArray[Any], has_alpha: bool) -> Image.Image:
    """samples: (height, width, channels). Of three or more colour channels, the first three are shown."""
    colours = samples[..., :3] if samples.shape[2] - has_alpha >= 3 else samples[..., :1]
    black, white = display_range(colours)
    bands = [_band(colours[..., channel], black, white) for channel in range(colours.shape[2])]
    image = Image.merge("RGB" if len(bands) == 3 else "L", bands)
    if has_alpha:
        opaque = 1 if samples.dtype.kind == "f" else np.iinfo(samples.dtype).max
        image.putalpha(_band(samples[..., -1], 0, opaque))
    return image


def _band(values: NDArray[Any], black: float, white: float) -> Image.Image:
    levels = values.astype(np.float32)
    levels -= black
    levels *= 255 / (white - black)
    np.nan_to_num(levels, copy=False).clip(0, 255, out=levels).round(out=levels)
    return Image.fromarray(levels.astype(np.uint8))


def is_deep_png(head: bytes) -> bool:
    return head.startswith(b"\x89PNG") and head[24:25] == b"\x10"


def load_deep_png(stream: BinaryIO) -> Image.Image:
    from imagecodecs import png_decode

    stream.seek(0)
    samples = np.atleast_3d(png_decode(stream.read()))
    return to_eight_bits(samples, has_alpha=samples.shape[2] in (2, 4))


def deep_tiff_page(head: bytes, stream: BinaryIO) -> "TiffPage | None":
    """The first page, not yet decoded, if this is a deep grey or RGB TIFF."""
    if not head.startswith(_TIFF_SIGNATURES):
        return None
    from tifffile import PHOTOMETRIC, TiffFile

    stream.seek(0)
    page = TiffFile(stream).pages.first
    plain = page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.RGB)
    return page if plain and page.dtype is not None and page.dtype.itemsize > 1 else None


def load_deep_tiff(page: "TiffPage") -> Image.Image:
    """The page as stored, with its orientation and time in its EXIF."""
    from tifffile import EXTRASAMPLE, PHOTOMETRIC

    # The axes are planar channels, depth, height, width and interleaved channels.
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    samples = np.moveaxis(planes, 0, -1).reshape(page.imagelength, page.imagewidth, -1)
    has_alpha = page.extrasamples[-1:] in ((EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,))
    image = to_eight_bits(samples, has_alpha)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        image = ImageOps.invert(image.convert("L"))
    exif = image.getexif()
    exif[ExifTags.Base.Orientation] = int(page.tags.valueof("Orientation", 1))
    original = page.tags.valueof("ExifTag", {}).get("DateTimeOriginal")
    exif[ExifTags.Base.DateTime] = original or page.tags.valueof("DateTime", "")
    return image
