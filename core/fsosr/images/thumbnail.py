"""Small JPEGs for the grid."""

import io

from PIL import Image

THUMBNAIL_SIDE = 160
_MAX_BYTES = 6000
_QUALITIES = (75, 55, 35, 20)


def make_thumbnail(image: Image.Image) -> bytes:
    """The whole picture, at the best quality that stays within its share of the cache."""
    scale = min(1, THUMBNAIL_SIDE / max(image.size))
    size = (max(1, round(image.width * scale)), max(1, round(image.height * scale)))
    small = image.resize(size, Image.Resampling.HAMMING)
    for quality in _QUALITIES:
        buffer = io.BytesIO()
        # Pillow would otherwise copy the original's comment, which can be of any length.
        small.save(buffer, "JPEG", quality=quality, optimize=True, comment=b"")
        if buffer.tell() <= _MAX_BYTES:
            break
    return buffer.getvalue()
