"""How large an image may be, and how much memory decoding may take at once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

MAX_PIXELS = 250_000_000
"""Above the 200 megapixels of the largest phone cameras."""
MAX_TEXT_BYTES = 256 << 20
"""Of the metadata in a PNG, once it is unpacked."""

_PIXELS_AT_ONCE = 100_000_000
_room = threading.Condition()
_pixels_in_use = 0


@contextmanager
def room_for(pixels: int) -> Iterator[None]:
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
