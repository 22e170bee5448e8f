"""What it takes to read one family of formats. JPEG, which can be decoded at a smaller size, is apart."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import BinaryIO

import numpy as np
from numpy.typing import DTypeLike
from PIL import Image

from fsosr.images import identity
from fsosr.images.capture import Capture, capture_of
from fsosr.images.deep import DeepPicture
from fsosr.images.formats import pillow_formats
from fsosr.images.orientation import orientation_of, turn_back

_DEEP_MODES = {"I": np.int32, "I;16": np.uint16, "I;16B": np.uint16, "F": np.float32}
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
    depth = ""
    """For a picture that has to be scaled to eight bits, its type of sample and its channels."""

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

    def deep_picture(self) -> DeepPicture | None:
        """What to show, before it is scaled, if the file has a `depth`."""
        return None


def depth_of(dtype: DTypeLike, is_colour: bool, channels: int = 1) -> str:
    name = f"{np.dtype(dtype).name} {'colour' if is_colour else 'grey'}"
    return name if channels == 1 else f"{name} in {channels} channels"


class PillowDecoder(Decoder):
    def __init__(self, stream: BinaryIO) -> None:
        self.header = Image.open(stream, formats=pillow_formats())
        self.pixels = self.header.width * self.header.height
        if self.header.mode in _DEEP_MODES:
            self.depth = depth_of(_DEEP_MODES[self.header.mode], is_colour=False)

    def first_frame(self) -> Image.Image:
        image = self.header
        if image.format in _TURNED_BY_THEIR_PLUGIN:
            # The TIFF plugin forgets the orientation when it loads.
            orientation = orientation_of(image)
            image.load()
            return turn_back(image, orientation)
        return self._deep.drawn() if self.depth else image

    def deep_picture(self) -> DeepPicture | None:
        return self._deep if self.depth else None

    @cached_property
    def _deep(self) -> DeepPicture:
        return DeepPicture.of(np.asarray(self.header)[..., None])


class DeepPngDecoder(PillowDecoder):
    def __init__(self, stream: BinaryIO) -> None:
        super().__init__(stream)
        self._stream = stream
        self.depth = depth_of(np.uint16, is_colour=self.header.mode.startswith("RGB"))

    @cached_property
    def _deep(self) -> DeepPicture:
        from imagecodecs import png_decode

        self._stream.seek(0)
        samples = np.atleast_3d(png_decode(self._stream.read()))
        return DeepPicture.of(samples, has_alpha=samples.shape[2] in (2, 4))
