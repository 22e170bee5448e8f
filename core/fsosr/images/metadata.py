"""What a file's EXIF says: which way is up, and when and with what the picture was taken."""

import struct
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from PIL import ExifTags, Image

from fsosr.images import reconyx

_Tag = ExifTags.Base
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
_DAMAGE = (SyntaxError, ValueError, TypeError, KeyError, struct.error)


class Capture(NamedTuple):
    taken: datetime | None
    """The time on the camera's clock, to a fraction of a second if the file has that."""
    device: str
    """The make, model and serial number, as far as the file has them."""


def orientation_of(image: Image.Image) -> int:
    """The EXIF orientation, from 1 (upright) to 8."""
    with suppress(*_DAMAGE):
        # The HEIC plugin turns the pixels itself and keeps the tag aside.
        value = image.info.get("original_orientation") or image.getexif().get(_Tag.Orientation)
        if value in _TO_UPRIGHT:
            return int(value)
    return 1


def capture_of(image: Image.Image) -> Capture:
    with suppress(*_DAMAGE):
        exif = image.getexif()
        tags = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
        note = reconyx.read_note(_bytes(tags.get(_Tag.MakerNote)))
        if not any(note):
            note = reconyx.read_comment(_bytes(image.info.get("comment")))
        # The plain EXIF time comes first because it is the one that tools for mending a wrong clock change.
        taken = (
            _time(tags.get(_Tag.DateTimeOriginal), tags.get(_Tag.SubsecTimeOriginal))
            or note.taken
            or _time(tags.get(_Tag.DateTimeDigitized), tags.get(_Tag.SubsecTimeDigitized))
            or _time(tags.get(_Tag.DateTime), tags.get(_Tag.SubsecTime))
        )
        make, model = _text(tags.get(_Tag.Make)), _text(tags.get(_Tag.Model))
        make = make or ("Reconyx" if any(note) else "")
        serial = _text(tags.get(_Tag.BodySerialNumber) or note.serial)
        return Capture(taken, _text(f"{'' if model.startswith(make) else make} {model} {serial}"))
    return Capture(None, "")


def turn_upright(stored: Image.Image, orientation: int) -> Image.Image:
    return stored if orientation == 1 else stored.transpose(_TO_UPRIGHT[orientation])


def inverse(orientation: int) -> int:
    """The orientation that undoes this one. All but the quarter turns undo themselves."""
    return {6: 8, 8: 6}.get(orientation, orientation)


def turn_back(upright: Image.Image, orientation: int) -> Image.Image:
    return turn_upright(upright, inverse(orientation))


def upright_size(stored: tuple[int, int], orientation: int) -> tuple[int, int]:
    return stored if orientation < 5 else (stored[1], stored[0])


def _time(clock: object, fraction: object) -> datetime | None:
    """None for a clock that was never set, which cameras write as zeros or blanks."""
    digits = _text(fraction)
    with suppress(ValueError):
        whole = datetime.strptime(_text(clock)[:19], "%Y:%m:%d %H:%M:%S")
        return whole.replace(microsecond=int(digits[:6].ljust(6, "0")) if digits.isdecimal() else 0)
    return None


def _text(value: object) -> str:
    """A tag without the padding that cameras leave in it."""
    return " ".join(value.partition("\0")[0].split()) if isinstance(value, str) else ""


def _bytes(value: object) -> bytes:
    return value if isinstance(value, bytes) else b""
