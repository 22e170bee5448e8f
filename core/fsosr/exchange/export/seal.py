"""Tells a file that is still as fsgui wrote it from one that holds someone's work.

A CSV has no room for a checksum, so it goes in the fraction of a second of the modification time.
Any edit breaks the seal. So does a drive with a coarse clock, which errs on the safe side.
"""

import os
import zlib
from pathlib import Path

_SECOND = 10**9
_TICK = 100  # The finest time that NTFS keeps, in nanoseconds.


def seal(path: Path) -> None:
    times = path.stat()
    whole_seconds = times.st_mtime_ns - times.st_mtime_ns % _SECOND
    os.utime(path, ns=(times.st_atime_ns, whole_seconds + _checksum(path)))


def is_sealed(path: Path) -> bool:
    return path.is_file() and path.stat().st_mtime_ns % _SECOND == _checksum(path)


def _checksum(path: Path) -> int:
    return zlib.crc32(path.read_bytes()) * _TICK % _SECOND
