"""Which way is up in a picture, as its EXIF says."""

import struct
from contextlib import suppress

from PIL import ExifTags, Image

_Turn = Image.Transpose
_TO_UPRIGHT = {
    2: _Turn.FLIP_LEFT_RIGHT,
    3: _Turn.ROTATE_180,
    4: _Turn.FLIP_TOP_BOTTOM,
    5: _Turn.TRANSPOSE,
    6: _Turn.ROTATE_270,
    7: _Turn.TRANSVERSE,
    8: _Turn.ROTATE_90,
}
# Damaged metadata is common, and no reason to give up a picture.
DAMAGED_METADATA = (SyntaxError, ValueError, TypeError, KeyError, struct.error)


def orientation_of(image: Image.Image) -> int:
    """The EXIF orientation, from 1 (upright) to 8."""
    with suppress(*DAMAGED_METADATA):
        # The HEIC plugin turns the pixels itself and keeps the tag aside.
        value = image.info.get("original_orientation") or image.getexif().get(ExifTags.Base.Orientation)
        if value in _TO_UPRIGHT:
            return int(value)
    return 1


def turn_upright(stored: Image.Image, orientation: int) -> Image.Image:
    return stored if orientation == 1 else stored.transpose(_TO_UPRIGHT[orientation])


def inverse(orientation: int) -> int:
    """The orientation that undoes this one. All but the quarter turns undo themselves."""
    return {6: 8, 8: 6}.get(orientation, orientation)


def turn_back(upright: Image.Image, orientation: int) -> Image.Image:
    return turn_upright(upright, inverse(orientation))


def upright_size(stored: tuple[int, int], orientation: int) -> tuple[int, int]:
    return stored if orientation < 5 else (stored[1], stored[0])
