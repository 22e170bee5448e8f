"""When a picture was taken, and with what. The time of a later edit is never taken for that."""

import re
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from PIL import ExifTags, Image

from fsosr.images import reconyx
from fsosr.images.orientation import DAMAGED_METADATA

_Tag = ExifTags.Base
_FIRST_YEAR = 1971
"""A clock that was never set gives zeros, or the start of 1904 or 1970."""
_WRITTEN = re.compile(
    r"\s*(\d{4})[-:/.](\d\d?)[-:/.](\d\d?)[ T_:]+(\d\d?)[-:.](\d\d)(?:[-:.](\d\d)(?:[.,](\d+))?)?\s*([AP]M)?",
    re.ASCII | re.IGNORECASE,
)
_IN_XMP = re.compile(rb"""(?:exif:DateTimeOriginal|photoshop:DateCreated)\s*(?:=\s*["']|>)([^"'<]+)""")
_YEAR, _PAIR = r"((?:19|20)\d\d)", r"(\d\d)"
_IN_NAME = re.compile(
    rf"(?<!\d){_YEAR}[-_.]?{_PAIR}[-_.]?{_PAIR}(?: at |[-_ T]*)"
    rf"{_PAIR}[-_.h]?{_PAIR}[-_.m]?{_PAIR}(\d{{3}})?(?!\d)",
    re.ASCII,
)
_IN_CELLULAR_NAME = re.compile(rf"\d{{15}}-\d+-\d+-{_PAIR}{_PAIR}{_YEAR}{_PAIR}{_PAIR}{_PAIR}-", re.ASCII)
"""Tactacam's names start with the modem's number, and put the month first."""


class Capture(NamedTuple):
    taken: datetime | None
    """The time on the camera's clock, to a fraction of a second if the file has that."""
    device: str
    """The make, model and serial number, as far as the file has them."""


def capture_of(image: Image.Image) -> Capture:
    with suppress(*DAMAGED_METADATA):
        exif = image.getexif()
        tags = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
        note = reconyx.read_note(_bytes(tags.get(_Tag.MakerNote)))
        if not any(note):
            note = reconyx.read_comment(_bytes(image.info.get("comment")))
        in_xmp = _IN_XMP.search(_bytes(image.info.get("xmp")))
        # The plain EXIF time comes first because it is the one that tools for mending a wrong clock change.
        taken = (
            parse_time(_text(tags.get(_Tag.DateTimeOriginal)), _text(tags.get(_Tag.SubsecTimeOriginal)))
            or note.taken
            or parse_time(_text(tags.get(_Tag.DateTimeDigitized)), _text(tags.get(_Tag.SubsecTimeDigitized)))
            or parse_time(in_xmp[1].decode(errors="replace") if in_xmp else "")
        )
        make, model = _text(tags.get(_Tag.Make)), _text(tags.get(_Tag.Model))
        make = make or ("Reconyx" if any(note) else "")
        serial = _text(tags.get(_Tag.BodySerialNumber) or note.serial)
        return Capture(taken, _text(f"{'' if model.startswith(make) else make} {model} {serial}"))
    return Capture(None, "")


def parse_time(text: str, fraction: str = "") -> datetime | None:
    """A date with the year first, and a time. A time zone is ignored, as the clock's own time is wanted."""
    if not (found := _WRITTEN.match(text)):
        return None
    year, month, day, hour, minute, second, own_fraction, half = found.groups("")
    if half:
        hour = str(int(hour) % 12 + 12 * (half.upper() == "PM"))
    return _time(year, month, day, hour, minute, second or "0", own_fraction or fraction)


def time_in_name(name: str) -> datetime | None:
    """Cellular cameras and phones put it there, and sending a picture often strips its metadata."""
    if found := _IN_CELLULAR_NAME.match(name):
        month, day, year, *clock = found.groups()
        return _time(year, month, day, *clock, "")
    return _time(*found.groups("")) if (found := _IN_NAME.search(name)) else None


def _time(*parts: str) -> datetime | None:
    """From the year to the second, and then the digits of a fraction of a second."""
    *whole, digits = parts
    year, month, day, hour, minute, second = map(int, whole)
    with suppress(ValueError):
        microsecond = int(digits[:6].ljust(6, "0")) if digits.isdecimal() else 0
        return datetime(year, month, day, hour, minute, second, microsecond) if year >= _FIRST_YEAR else None
    return None


def _text(value: object) -> str:
    """A tag without the padding that cameras leave in it."""
    return " ".join(value.partition("\0")[0].split()) if isinstance(value, str) else ""


def _bytes(value: object) -> bytes:
    return value if isinstance(value, bytes) else b""
