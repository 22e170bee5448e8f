"""What a file's EXIF says: which way is up, and when the picture was taken."""

import struct
from contextlib import suppress
from datetime import datetime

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
_INVERSES = {6: 8, 8: 6}
# Damaged metadata is common, and no reason to give up a picture.
_DAMAGE = (SyntaxError, ValueError, TypeError, KeyError, struct.error)


def orientation_of(image: Image.Image) -> int:
    """The EXIF orientation, from 1 (upright) to 8."""
    with suppress(*_DAMAGE):
        # The HEIC plugin turns the pixels itself and keeps the tag aside.
        value = image.info.get("original_orientation") or image.getexif().get(ExifTags.Base.Orientation)
        if value in _TO_UPRIGHT:
            return int(value)
    return 1


def time_taken(image: Image.Image) -> datetime | None:
    """The time on the camera's clock."""
    with suppress(*_DAMAGE):
        exif = image.getexif()
        original = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
        if text := original or exif.get(ExifTags.Base.DateTime):
            return datetime.strptime(text[:19], "%Y:%m:%d %H:%M:%S")
    return None


def turn_upright(stored: Image.Image, orientation: int) -> Image.Image:
    return stored if orientation == 1 else stored.transpose(_TO_UPRIGHT[orientation])


def turn_back(upright: Image.Image, orientation: int) -> Image.Image:
    return turn_upright(upright, _INVERSES.get(orientation, orientation))


def upright_size(stored: tuple[int, int], orientation: int) -> tuple[int, int]:
    return stored if orientation < 5 else (stored[1], stored[0])
