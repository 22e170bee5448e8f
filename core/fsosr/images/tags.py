"""The keywords and the rating that other programs have written into an image file."""

import re
from contextlib import suppress
from typing import NamedTuple

from PIL import ExifTags, Image
from PIL.ImageFile import ImageFile
from PIL.IptcImagePlugin import getiptcinfo

_IPTC_KEYWORDS = (2, 25)
_CONTROLS = re.compile("[\x00-\x1f]")


class Tags(NamedTuple):
    xmp: bytes = b""
    keywords: tuple[str, ...] = ()
    """From IPTC, and from the EXIF field that Windows writes."""
    rating: int = 0
    """From EXIF."""


def tags_of(header: Image.Image) -> Tags:
    """Whatever can be read of them. Damaged metadata is common, and its parsers raise nearly every type."""
    words: list[str] = []
    rating = 0
    with suppress(Exception):
        iptc = getiptcinfo(header) if isinstance(header, ImageFile) else None
        stored = (iptc or {}).get(_IPTC_KEYWORDS, [])
        words += [_iptc_text(word) for word in (stored if isinstance(stored, list) else [stored])]
    with suppress(Exception):
        # This also reads a PNG to its end, where some programs put the XMP.
        exif = header.getexif()
        rating = int(exif.get(ExifTags.Base.Rating, 0))
        words += bytes(exif.get(ExifTags.Base.XPKeywords, b"")).decode("utf-16-le").split(";")
    cleaned = dict.fromkeys(_CONTROLS.sub("", word).strip() for word in words)
    return Tags((header.info.get("xmp") or b"").rstrip(b"\0"), tuple(filter(None, cleaned)), rating)


def _iptc_text(word: bytes) -> str:
    """The field that names the encoding is often left out."""
    try:
        return word.decode()
    except UnicodeDecodeError:
        return word.decode("cp1252", "replace")
