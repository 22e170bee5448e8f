"""From a file of any supported kind, still or clip, to an upright RGB picture."""

import logging
import stat
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, NamedTuple

from PIL import Image, PngImagePlugin, UnidentifiedImageError

from fsosr.errors import UserError
from fsosr.images import colour, identity, jpeg, jpeg_xl
from fsosr.images.capture import capture_of
from fsosr.images.decoder import Decoder, DeepPngDecoder, PillowDecoder, Refused
from fsosr.images.formats import NO_CLIPS, NO_HEIC, READS_CLIPS, READS_HEIC, is_clip
from fsosr.images.jpeg import Jpeg
from fsosr.images.orientation import orientation_of, turn_upright, upright_size
from fsosr.images.ranges import Ranges
from fsosr.images.sketch import sketch_of

MAX_PIXELS = 250_000_000
"""Above the 200 megapixels of the largest phone cameras."""
MAX_TEXT_BYTES = 256 << 20
"""Of the metadata in a PNG, once it is unpacked."""
_TOO_LARGE = f"larger than the limit of {MAX_PIXELS // 1_000_000} megapixels"
_CUT = "The end of the file is missing, so the last rows may be grey."
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_HEIC_SIGNATURE = b"ftypheic"
_USUAL_PNG_TEXT = PngImagePlugin.MAX_TEXT_CHUNK

# Pillow's own limits refuse photos from today's phones, and PNGs that hold an editor's history.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY = MAX_TEXT_BYTES
# The decoders' warnings do not name the file, so they are silenced. A real fault also raises an error.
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
    """`pixel_hash` ignores metadata. The size is that of the whole upright picture.

    `pixel_hash` is of the first frame on white, which different stacks or transparent images can share. Those
    also have a `shown_hash`, of what is shown. The `note` tells of damage that left the file readable.
    """

    pixel_hash: str
    width: int
    height: int
    taken: datetime | None
    device: str
    sketch: bytes
    shown_hash: str = ""
    note: str = ""
    orientation: int = 1
    seconds: float = 0
    """How long a clip lasts; 0 for a still."""
    depth: str = ""
    """As in `Decoder`."""


class Source:
    """An open image file, of which only the header has been read. A deep picture is shown in the `ranges`."""

    def __init__(self, stream: BinaryIO, ranges: Ranges = ()) -> None:
        self._stream, self.ranges = stream, ranges
        self._file = file = _open(stream)
        self.header: Image.Image = file if isinstance(file, Jpeg) else file.header
        """Holds the metadata as Pillow gives it. A camera's MPO counts as a JPEG."""
        self._pixels = file.width * file.height if isinstance(file, Jpeg) else file.pixels
        self.depth = "" if isinstance(file, Jpeg) else file.depth
        if self._pixels > MAX_PIXELS:
            raise Refused(_TOO_LARGE)

    def digest(self) -> str:
        """A hash of the file's bytes."""
        return identity.file_digest(self._stream)

    def content(self) -> bytes:
        self._stream.seek(0)
        return self._stream.read()

    def is_plain(self) -> bool:
        """Whether a reader that only asks Pillow for the file's pixels gets the picture that we show."""
        header = self.header
        return (
            header.mode in ("RGB", "L", "P", "1")
            and not isinstance(self._file, DeepPngDecoder)
            and not header.has_transparency_data
            and not getattr(header, "is_animated", False)
            and orientation_of(header) == 1
            and colour.profile_of(header) is None
            and not (header.format == "PNG" and _has_long_text(header))
            and not (isinstance(self._file, Jpeg) and self._file.compressed().is_cut)
        )

    def decode(self, min_side: int | None) -> tuple[Image.Image, Facts]:
        """The picture, upright and in sRGB. It may be reduced, but to no side shorter than `min_side`."""
        if isinstance(self._file, Jpeg):
            return self._decode_jpeg(self._file, min_side)
        with _room_for(self._pixels):
            return self._decode_whole(self._file, min_side)

    def extents(self) -> Ranges:
        """The darkest and brightest values of a deep picture. Any other has none."""
        with _room_for(self._pixels):
            deep = None if isinstance(self._file, Jpeg) else self._file.deep_picture()
            return deep.extents if deep else ()

    def background(self) -> Image.Image | None:
        """For a clip, a small picture of its view without what moves through it."""
        return None if isinstance(self._file, Jpeg) else self._file.background()

    def picture(self, min_side: int | None = None) -> Image.Image:
        """As `decode` gives it, less the metadata that would turn or tint it again if it were saved."""
        image, _ = self.decode(min_side)
        bare = Image.new("RGB", image.size)
        bare.paste(image)
        return bare

    def _decode_jpeg(self, file: Jpeg, min_side: int | None) -> tuple[Image.Image, Facts]:
        orientation, compressed = orientation_of(file), file.compressed()
        picture = identity.jpeg_digest(file, compressed.data)
        size, capture = upright_size(file.size, orientation), capture_of(file)
        if min_side:
            file.draft(None, (min_side, min_side))
        # A progressive file's coefficients are all held at once, at whatever scale it is decoded.
        with _room_for(self._pixels if file.info.get("progressive") else file.width * file.height):
            if not file.is_mostly_there():
                raise Refused("damaged: much of the file is missing")
            image = turn_upright(colour.in_srgb(file, file.mode, file), orientation)
        return image, Facts(
            picture,
            *size,
            *capture,
            sketch_of(image),
            note=_CUT if compressed.is_cut else "",
            orientation=orientation,
        )

    def _decode_whole(self, file: Decoder, min_side: int | None) -> tuple[Image.Image, Facts]:
        orientation, capture = orientation_of(self.header), file.capture()
        stored = file.first_frame()
        on_white = colour.flattened(stored)
        picture = file.picture_hash(on_white)
        whole = file.whole_picture()
        image = colour.visible(whole, colour.flattened(whole)) if whole else colour.visible(stored, on_white)
        shown = "" if image is on_white else identity.pixel_digest(image)
        if self.ranges and (deep := file.deep_picture()):
            # Scaled on their own, pictures that differ only in brightness would pass for copies.
            shown, whole = identity.with_extents(shown or picture, deep.extents), deep.drawn(self.ranges)
            image = colour.visible(whole, colour.flattened(whole))
        # A CMYK picture stays in CMYK for now, because its colour profile cannot be applied to RGB.
        image = turn_upright(stored if stored.mode == "CMYK" else image, orientation)
        size = image.size
        if min_side and (factor := min(image.size) // (2 * min_side)) > 1:
            image = image.reduce(factor)
        image = colour.in_srgb(image, (whole or stored).mode, self.header)
        facts = Facts(picture, *size, *capture, sketch_of(image), shown, "", orientation)
        return image, facts._replace(seconds=file.seconds, depth=file.depth)


@contextmanager
def open_source(path: Path, ranges: Ranges = ()) -> Iterator[Source]:
    """Open an image file. An unforeseen error inside the block is raised as `UnreadableImage`."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise Refused("not an ordinary file")
        with path.open("rb") as stream:
            yield Source(stream, ranges)
    except UserError:
        raise
    except Exception as error:  # Decoders raise nearly every type on a damaged file.
        raise UnreadableImage(path, _cause(error)) from error


def open_image(path: Path, min_side: int | None = None, ranges: Ranges = ()) -> Image.Image:
    """The picture, upright and in sRGB. It may be reduced, but to no side shorter than `min_side`."""
    with open_source(path, ranges) as source:
        return source.picture(min_side)


_PIXELS_AT_ONCE = 100_000_000
_room = threading.Condition()
_pixels_in_use = 0


@contextmanager
def _room_for(pixels: int) -> Iterator[None]:
    """Wait for other threads' large images, so that memory does not grow with the number of cores."""
    global _pixels_in_use
    claim = min(pixels, _PIXELS_AT_ONCE)
    with _room:
        _room.wait_for(lambda: _pixels_in_use + claim <= _PIXELS_AT_ONCE)
        _pixels_in_use += claim
    try:
        yield
    finally:
        with _room:
            _pixels_in_use -= claim
            _room.notify_all()


def _open(stream: BinaryIO) -> Jpeg | Decoder:
    head = stream.read(32)
    if not head:
        raise Refused("the file is empty")
    if head.startswith(jpeg.SIGNATURE):
        return Jpeg(stream)
    if head.startswith(_TIFF_SIGNATURES):
        # Importing tifffile would slow the start of every scan.
        from fsosr.images.tiff import TiffDecoder

        return TiffDecoder(stream)
    if head.startswith(jpeg_xl.SIGNATURES):
        return jpeg_xl.JpegXlDecoder(stream)
    if head[4:12] == _HEIC_SIGNATURE and not READS_HEIC:
        raise Refused(NO_HEIC)
    if is_clip(head):
        if not READS_CLIPS:
            raise Refused(NO_CLIPS)
        from fsosr.images.clip import ClipDecoder

        return ClipDecoder(stream)
    is_deep_png = head.startswith(b"\x89PNG") and head[24:25] == b"\x10"
    return DeepPngDecoder(stream) if is_deep_png else PillowDecoder(stream)


def _has_long_text(png: Image.Image) -> bool:
    return any(len(value) > _USUAL_PNG_TEXT for value in png.info.values() if isinstance(value, str | bytes))


def _cause(error: Exception) -> str:
    match error:
        case Refused():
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
