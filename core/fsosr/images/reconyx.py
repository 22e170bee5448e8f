"""The maker notes of Reconyx trail cameras. Some keep the time, and all the serial number, only there."""

import re
import struct
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple


class Note(NamedTuple):
    taken: datetime | None = None
    serial: str = ""


class _Layout(NamedTuple):
    """Where a note keeps its clock, which reads second, minute, hour, two more fields and year."""

    clock_at: int
    clock_format: str
    month_first: bool
    serial_at: slice
    serial_encoding: str


# By the bytes that the note starts with: HyperFire, HyperFire 2, MicroFire, UltraFire and HyperFire 4K.
_LAYOUTS = {
    b"\x01\xf1": _Layout(22, "6H", True, slice(42, 72), "utf-16-le"),
    b"RECONYXH2\0": _Layout(62, "6H", True, slice(126, 156), "utf-16-le"),
    b"RECONYXMF\0": _Layout(78, "6H", True, slice(140, 170), "utf-16-le"),
    b"RECONYXUF\0": _Layout(59, "5BH", False, slice(75, 90), "ascii"),
    b"RECONYXHF4K\0": _Layout(47, "5BH", False, slice(132, 147), "ascii"),
}
_COMMENT = re.compile(rb"\bDat: (\d{4}-\d\d-\d\d +\d+:\d\d:\d\d)(?: ([AP])M)?.*\bSN: *(\w*)", re.DOTALL)


def read_note(note: bytes) -> Note:
    """What a maker note says, which is nothing if it is another maker's."""
    layout = next((layout for start, layout in _LAYOUTS.items() if note.startswith(start)), None)
    if layout is None:
        return Note()
    serial = note[layout.serial_at].decode(layout.serial_encoding, "ignore").partition("\0")[0]
    # Some HyperFire cameras write just the clock with its bytes swapped.
    for order in "<>":
        with suppress(struct.error, ValueError):
            clock = struct.unpack_from(order + layout.clock_format, note, layout.clock_at)
            second, minute, hour, day, month, year = clock
            if layout.month_first:
                day, month = month, day
            return Note(datetime(year, month, day, hour, minute, second), serial)
    return Note(None, serial)


def read_comment(comment: bytes) -> Note:
    """The same from a JPEG comment, where the older RapidFire cameras write it."""
    if found := _COMMENT.search(comment):
        clock, half, serial = (part.decode() for part in found.groups(b""))
        with suppress(ValueError):
            taken = datetime.strptime(clock, "%Y-%m-%d %H:%M:%S")
            return Note(taken.replace(hour=taken.hour % 12 + 12 * (half == "P")) if half else taken, serial)
    return Note()
