"""Two hashes: one of a file's bytes, and one of its picture, which outlasts edits to the metadata."""

import os
import struct
from contextlib import suppress
from typing import BinaryIO

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile
from xxhash import xxh3_128

from fsosr.images.ranges import Ranges

_BLOCK_BYTES = 1 << 20
_STRIP_ROWS = 256


def file_digest(stream: BinaryIO) -> str:
    stream.seek(0)
    digest = xxh3_128()
    while block := stream.read(_BLOCK_BYTES):
        digest.update(block)
    return digest.hexdigest()


def digest_at(path: str | os.PathLike[str]) -> str:
    """That of the file at a path, or "" if there is no ordinary file there that can be read."""
    with suppress(OSError):
        if os.path.isfile(path):  # noqa: PTH113 - making a Path takes as long as hashing a small file
            with open(path, "rb", buffering=0) as stream:  # noqa: PTH123
                return file_digest(stream)
    return ""


def picture_key(digest: str, ranges: Ranges) -> str:
    """What names a file's picture in the cache: its digest, with the ranges in which it is shown, if any."""
    return "+".join([digest, *(struct.pack("<2d", *each).hex() for each in ranges)])


def split_key(key: str) -> tuple[str, Ranges]:
    """The digest and the ranges in a `picture_key`, or in a feature key, which has more after a dash."""
    digest, *ranges = key.partition("-")[0].split("+")
    return digest, tuple(struct.unpack("<2d", bytes.fromhex(each)) for each in ranges)


def with_extents(picture_hash: str, extents: Ranges) -> str:
    return xxh3_128(picture_key(picture_hash, extents).encode()).hexdigest()


def jpeg_digest(image: JpegImageFile, compressed: memoryview) -> str:
    """A hash of the compressed data.

    That of the pixels would depend on the scale at which they are decoded.
    """
    digest = xxh3_128(repr((image.size, sorted(image.quantization.items()))).encode())
    digest.update(compressed)
    return digest.hexdigest()


def pixel_digest(image: Image.Image) -> str:
    digest = xxh3_128(repr(image.size).encode())
    for top in range(0, image.height, _STRIP_ROWS):
        digest.update(image.crop((0, top, image.width, min(top + _STRIP_ROWS, image.height))).tobytes())
    return digest.hexdigest()
