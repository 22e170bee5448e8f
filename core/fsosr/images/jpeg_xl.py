"""JPEG XL, which Pillow does not read."""

from typing import BinaryIO

import numpy as np
from PIL import Image

from fsosr.images.decoder import Decoder
from fsosr.images.deep import DeepPicture

_CODESTREAM, _CONTAINER = SIGNATURES = b"\xff\x0a", b"\0\0\0\x0cJXL "
_ASPECT_RATIOS = (None, 1, 12 / 10, 4 / 3, 3 / 2, 16 / 9, 5 / 4, 2)
_BITS_OF_A_SIDE = (9, 13, 18, 30)
_SIZE_BYTES = 12


class JpegXlDecoder(Decoder):
    """The library turns the picture upright itself, and hands over no metadata."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.header = Image.Image()
        stream.seek(_start_of_codestream(stream) + len(_CODESTREAM))
        self.pixels = _pixels(stream.read(_SIZE_BYTES))

    def first_frame(self) -> Image.Image:
        from imagecodecs import jpegxl_decode

        self._stream.seek(0)
        samples = jpegxl_decode(self._stream.read(), index=0, numthreads=1)
        samples = np.atleast_3d(samples)
        return DeepPicture.of(samples, has_alpha=samples.shape[2] in (2, 4)).drawn()


def _start_of_codestream(stream: BinaryIO) -> int:
    position = stream.seek(0)
    if stream.read(len(_CODESTREAM)) == _CODESTREAM:
        return 0
    while True:
        stream.seek(position)
        length, kind = int.from_bytes(stream.read(4)), stream.read(4)
        if length == 1:
            length = int.from_bytes(stream.read(8))
        if kind in (b"jxlc", b"jxlp"):
            # A part of a codestream starts with its number.
            return stream.tell() + (4 if kind == b"jxlp" else 0)
        if length < 8:
            raise ValueError("it holds no picture")
        position += length


def _pixels(size_header: bytes) -> int:
    """The library tells a picture's size only by decoding it, which is too late for the limit."""
    bits = int.from_bytes(size_header, "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    def side() -> int:
        return 8 * (take(5) + 1) if in_eighths else take(_BITS_OF_A_SIDE[take(2)]) + 1

    in_eighths = take(1)
    height, ratio = side(), _ASPECT_RATIOS[take(3)]
    return height * (int(height * ratio) if ratio else side())
