"""What it takes to read one family of formats. JPEG, which can be decoded at a smaller size, is apart."""

from abc import ABC, abstractmethod
from typing import BinaryIO

import numpy as np
from PIL import Image

from fsosr.images import deep, identity
from fsosr.images.capture import Capture, capture_of
from fsosr.images.formats import pillow_formats
from fsosr.images.orientation import orientation_of, turn_back

_DEEP_MODES = ("I", "I;16", "I;16B", "F")
_TURNED_BY_THEIR_PLUGIN = ("TIFF", "HEIF")


class Refused(Exception):
    """Carries the cause for which a file is not read, ready to show."""


class Decoder(ABC):
    """Making one reads only the file's header."""

    header: Image.Image
    """Holds the file's metadata as Pillow gives it. Its pixels are not to be used."""
    pixels: int
    seconds = 0.0
    """How long a clip lasts."""

    def capture(self) -> Capture:
        return capture_of(self.header)

    def picture_hash(self, frame: Image.Image) -> str:
        """`frame` is the first frame, on white."""
        return identity.pixel_digest(frame)

    def background(self) -> Image.Image | None:
        """For a clip, a small picture of its view without what moves through it."""
        return None

    @abstractmethod
    def first_frame(self) -> Image.Image:
        """In eight bits and not turned. The picture's hash is made of this, so it must never change."""

    def whole_picture(self) -> Image.Image | None:
        """What to show, not turned, if the first frame is only a part or a misreading of the picture."""
        return None


class PillowDecoder(Decoder):
    def __init__(self, stream: BinaryIO) -> None:
        self.header = Image.open(stream, formats=pillow_formats())
        self.pixels = self.header.width * self.header.height

    def first_frame(self) -> Image.Image:
        image = self.header
        if image.format in _TURNED_BY_THEIR_PLUGIN:
            # The TIFF plugin forgets the orientation when it loads.
            orientation = orientation_of(image)
            image.load()
            return turn_back(image, orientation)
        return deep.to_eight_bits(np.asarray(image)[..., None]) if image.mode in _DEEP_MODES else image


class DeepPngDecoder(PillowDecoder):
    def __init__(self, stream: BinaryIO) -> None:
        super().__init__(stream)
        self._stream = stream

    def first_frame(self) -> Image.Image:
        from imagecodecs import png_decode

        self._stream.seek(0)
        samples = np.atleast_3d(png_decode(self._stream.read()))
        return deep.to_eight_bits(samples, has_alpha=samples.shape[2] in (2, 4))
