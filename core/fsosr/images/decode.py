"""From a file of any supported kind to an upright RGB picture."""

import logging
import stat
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, NamedTuple

from PIL import Image, UnidentifiedImageError
from PIL.JpegImagePlugin import JpegImageFile

from fsosr.errors import UserError
from fsosr.images import deep, identity, metadata
from fsosr.images.formats import NO_HEIC, READS_HEIC, pillow_formats
from fsosr.images.limits import MAX_PIXELS, room_for

BACKGROUND = "white"
_TOO_LARGE = f"larger than the limit of {MAX_PIXELS // 1_000_000} megapixels"
_JPEG_SIGNATURE = b"\xff\xd8\xff"
_HEIC_SIGNATURE = b"ftypheic"
_TURNED_BY_THEIR_PLUGIN = ("TIFF", "HEIF")

# Pillow's own limit refuses photos from today's phones.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
# What the decoders print about a file does not name it. What matters is raised as well.
warnings.filterwarnings("ignore", module=r"PIL\.")
for _decoder in ("PIL", "tifffile", "imagecodecs"):
    logging.getLogger(_decoder).addHandler(logging.NullHandler())


class UnreadableImage(UserError):
    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path = path
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.path} cannot be read ({self.cause}); replace it or leave it out."


class Facts(NamedTuple):
    """`picture` is a hash that ignores metadata. The size is that of the whole upright picture."""

    picture: str
    width: int
    height: int
    taken: datetime | None


class _Refused(Exception):
    """Carries a cause that is ready to show."""


class Source:
    """An open image file, of which only the header has been read."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._head = stream.read(32)
        if not self._head:
            raise _Refused("the file is empty")
        self._deep_page = deep.deep_tiff_page(self._head, stream)
        if self._deep_page is None:
            self._image = _open(self._head, stream)
            self._header_end = stream.tell()
            self._pixels = self._image.width * self._image.height
        else:
            self._pixels = self._deep_page.size // min(self._deep_page.samplesperpixel, 4)
        if self._pixels > MAX_PIXELS:
            raise _Refused(_TOO_LARGE)

    @property
    def header(self) -> Image.Image | None:
        """What Pillow makes of the header, unless this is a deep TIFF. A camera's MPO counts as a JPEG."""
        return self._image if self._deep_page is None else None

    def digest(self) -> str:
        """A hash of the file's bytes."""
        return identity.file_digest(self._stream)

    def decode(self, min_side: int | None) -> tuple[Image.Image, Facts]:
        """The first frame, upright and RGB. It may be reduced, but to no side shorter than `min_side`."""
        if self._deep_page is None and isinstance(self._image, JpegImageFile):
            return self._decode_jpeg(self._image, min_side)
        with room_for(self._pixels):
            image, facts = self._decode_whole()
            factor = min(image.size) // (2 * min_side) if min_side else 1
            return image.reduce(factor) if factor > 1 else image, facts

    def _decode_jpeg(self, image: JpegImageFile, min_side: int | None) -> tuple[Image.Image, Facts]:
        orientation = metadata.orientation_of(image)
        facts = Facts(
            identity.jpeg_digest(image, self._stream, self._header_end),
            *metadata.upright_size(image.size, orientation),
            metadata.time_taken(image),
        )
        if min_side:
            image.draft(None, (min_side, min_side))
        # A progressive file's coefficients are all held at once, at whatever scale it is decoded.
        with room_for(self._pixels if image.info.get("progressive") else image.width * image.height):
            return metadata.turn_upright(_rgb(image), orientation), facts

    def _decode_whole(self) -> tuple[Image.Image, Facts]:
        image = self._image if self._deep_page is None else deep.load_deep_tiff(self._deep_page)
        orientation, taken = metadata.orientation_of(image), metadata.time_taken(image)
        if deep.is_deep_png(self._head):
            image = deep.load_deep_png(self._stream)
        stored = _rgb(image)
        if image.format in _TURNED_BY_THEIR_PLUGIN:
            stored = metadata.turn_back(stored, orientation)
        upright = metadata.turn_upright(stored, orientation)
        return upright, Facts(identity.pixel_digest(stored), *upright.size, taken)


@contextmanager
def open_source(path: Path) -> Iterator[Source]:
    """Open an image file. An unforeseen error inside the block is raised as `UnreadableImage`."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise _Refused("not an ordinary file")
        with path.open("rb") as stream:
            yield Source(stream)
    except UserError:
        raise
    except Exception as error:  # Decoders raise nearly every type on a damaged file.
        raise UnreadableImage(path, _cause(error)) from error


def open_image(path: Path, min_side: int | None = None) -> Image.Image:
    """The picture, upright and RGB. It may be reduced, but to no side shorter than `min_side`."""
    with open_source(path) as source:
        image, _ = source.decode(min_side)
    # Saved with the file's own orientation or CMYK profile, it would be turned twice or change colour.
    bare = Image.new("RGB", image.size)
    bare.paste(image)
    return bare


def _open(head: bytes, stream: BinaryIO) -> Image.Image:
    if head.startswith(_JPEG_SIGNATURE):
        # `Image.open` would make a camera's JPEG with a preview an MPO, and lose where its header ends.
        stream.seek(0)
        return JpegImageFile(stream)
    if head[4:12] == _HEIC_SIGNATURE and not READS_HEIC:
        raise _Refused(NO_HEIC)
    return Image.open(stream, formats=pillow_formats())


def _rgb(image: Image.Image) -> Image.Image:
    image.load()
    if not image.has_transparency_data:
        return image if image.mode == "RGB" else image.convert("RGB")
    layer = image if image.mode == "RGBA" else image.convert("RGBA")
    flat = Image.new("RGB", image.size, BACKGROUND)
    flat.paste(layer, mask=layer)
    return flat


def _cause(error: Exception) -> str:
    match error:
        case _Refused():
            return str(error)
        case Image.DecompressionBombError():
            return _TOO_LARGE
        case UnidentifiedImageError():
            return "not an image of a supported format"
        case MemoryError():
            return "too large for the free memory"
        case OSError(strerror=str(reason)):
            return reason.lower()
    return f"damaged: {' '.join(str(error).split()) or type(error).__name__}"
