"""Two hashes: one of a file's bytes, and one of its picture, which outlasts edits to the metadata."""

from typing import BinaryIO

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile
from xxhash import xxh3_128

_BLOCK_BYTES = 1 << 20
_STRIP_ROWS = 256


def file_digest(stream: BinaryIO) -> str:
    stream.seek(0)
    digest = xxh3_128()
    while block := stream.read(_BLOCK_BYTES):
        digest.update(block)
    return digest.hexdigest()


def jpeg_digest(image: JpegImageFile, compressed: memoryview) -> str:
    """Of the compressed picture, since the pixels depend on the scale at which it is decoded."""
    digest = xxh3_128(repr((image.size, sorted(image.quantization.items()))).encode())
    digest.update(compressed)
    return digest.hexdigest()


def pixel_digest(image: Image.Image) -> str:
    digest = xxh3_128(repr(image.size).encode())
    for top in range(0, image.height, _STRIP_ROWS):
        digest.update(image.crop((0, top, image.width, min(top + _STRIP_ROWS, image.height))).tobytes())
    return digest.hexdigest()
