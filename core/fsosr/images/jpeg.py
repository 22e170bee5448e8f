"""JPEG files, including those that a camera or a copy left without their last bytes."""

import os
import re
from typing import BinaryIO, NamedTuple

import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

SIGNATURE = b"\xff\xd8\xff"
_END = b"\xff\xd9"
_START_OF_SCAN = re.compile(b"\xff\xda\x00[\x08\x0a\x0c\x0e]")
_MOST_ROWS_LOST = 0.1
_BLOCK_ROWS = 16
_LAST_PASS = 63, 0
"""In a progressive file, a colour's last pass is the one that reaches this coefficient and this bit."""


class Compressed(NamedTuple):
    data: memoryview
    is_cut: bool
    """Whether the marker that ends the picture is missing."""


class Jpeg(JpegImageFile):
    """A JPEG that remembers where its header ends.

    It is not made by `Image.open`, which takes a camera's JPEG with a preview for an MPO.
    """

    def __init__(self, stream: BinaryIO) -> None:
        stream.seek(0)
        super().__init__(stream)
        self._stream, self._header_end, self._rows = stream, stream.tell(), self.height
        self._ran_out = False

    def compressed(self) -> Compressed:
        """The picture without the metadata around it."""
        length = self._stream.seek(0, os.SEEK_END) - self._stream.seek(self._header_end)
        data = self._stream.read(length)
        # Phones and editors append previews, clips and metadata after the picture.
        end = _find_end(data)
        return Compressed(memoryview(data)[:end], is_cut=end is None)

    def load_read(self, read_bytes: int) -> bytes:
        """Give Pillow an end marker if the file lacks one, so that a cut file is decoded as far as it goes.

        Pillow's own switch for this is global, and would let through cut files of every format.
        """
        data = self._stream.read(read_bytes)
        if data or self._ran_out:
            return data
        self._ran_out = True
        return _END

    def is_mostly_there(self) -> bool:
        """Decode the picture, and tell whether it lacks no more than a strip, or its finest detail."""
        self.load()
        if not self._ran_out:
            return True
        if self.info.get("progressive"):
            return len(self._finished_colours()) >= len(self.getbands())
        # The decoder fills what it had no data for with middle grey.
        rows = np.asarray(self).reshape(self.height, -1)
        reached = np.flatnonzero(((rows < 127) | (rows > 128)).any(axis=1))
        lost = 1 - (reached[-1] + 1) / self.height if len(reached) else 1
        return bool(lost <= max(_MOST_ROWS_LOST, min(_BLOCK_ROWS / self._rows, 0.25)))

    def _finished_colours(self) -> set[int]:
        """The colour components whose last pass has at least begun."""
        data = self.compressed().data
        colours: set[int] = set()
        for scan in _START_OF_SCAN.finditer(data):
            header = data[scan.end() : scan.end() + scan[0][-1] - 2]
            if len(header) > 3 and (header[-2], header[-1] & 0x0F) == _LAST_PASS:
                colours.update(header[1:-3:2])
        return colours


def _find_end(data: bytes) -> int | None:
    """The position of the end marker. NumPy is several times as fast as `bytes.find`, and frees the GIL."""
    values = np.frombuffer(data, np.uint8)
    markers = np.flatnonzero(values[:-1] == _END[0])
    ends = markers[values[markers + 1] == _END[1]]
    return int(ends[0]) if len(ends) else None
