"""Puts an export in place safely: it is written in a hidden folder, and then renamed."""

import os
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

from filelock import FileLock, Timeout
from xxhash import xxh32_hexdigest

from fsosr.errors import UserError
from fsosr.renaming import rename_patiently

_SECOND = 10**9
_TICK = 100
"""The finest time that NTFS keeps, in nanoseconds."""


@contextmanager
def draft_of(destination: Path) -> Iterator[Path]:
    """A free path for the file or folder that will become `destination`. What stays there is removed.

    It lies in a hidden folder, which a scan skips. That folder's name follows from the destination's,
    so the next try clears away what a killed export left.
    """
    hidden = _home(destination) / f".fsgui-partial-{xxh32_hexdigest(os.fsencode(destination.name))}"
    work, lock = hidden / "work", hidden / "lock"
    hidden.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(lock).acquire(blocking=False)
    except Timeout:
        raise UserError(f"Another export to {destination} is running; wait until it ends.") from None
    try:
        with held:
            shutil.rmtree(work, ignore_errors=True)
            work.mkdir()
            try:
                yield work / "draft"
            finally:
                shutil.rmtree(work, ignore_errors=True)
    finally:
        with suppress(OSError):
            lock.unlink(missing_ok=True)
            hidden.rmdir()


def check_writable(destination: Path) -> None:
    """Raise now the error that writing the draft would.

    It tries to make a file, because permissions alone do not tell on network drives and under access lists.
    """
    home = next(folder for folder in (_home(destination), *destination.parents) if folder.exists())
    TemporaryFile(dir=home, prefix=".fsgui-").close()


def move(draft: Path, target: Path) -> None:
    """Rename the draft, or copy it if another program holds it open and so prevents the renaming."""
    try:
        rename_patiently(draft, target)
    except PermissionError:
        if target.exists():
            raise
        with ExitStack() as undo:
            if draft.is_dir():
                undo.callback(shutil.rmtree, target, ignore_errors=True)
                shutil.copytree(draft, target)
            else:
                undo.callback(target.unlink, missing_ok=True)
                shutil.copy2(draft, target)
            undo.pop_all()


def publish_file(draft: Path, destination: Path) -> None:
    # Windows flushes only what is open for writing, which a program that holds the draft may forbid.
    with suppress(PermissionError), draft.open("rb+") as file:
        os.fsync(file.fileno())
    move(draft, destination)


def publish_folder(draft: Path, destination: Path) -> None:
    """Rename the draft to the destination, or move its contents there if that folder must stay."""
    if draft.is_relative_to(destination):
        move_into(destination, draft, sorted(draft.iterdir()))
        return
    if destination.exists():
        shutil.copymode(destination, draft)
        destination.rmdir()
    move(draft, destination)


def move_into(destination: Path, draft: Path, entries: Iterable[Path]) -> None:
    """Move entries of the draft to the same places in `destination`, and take new ones back on failure."""
    with ExitStack() as undo:
        for entry in entries:
            target = destination / entry.relative_to(draft)
            is_new = not target.exists()
            target.parent.mkdir(parents=True, exist_ok=True)
            move(entry, target)
            if is_new:
                undo.callback(move, target, entry)
        undo.pop_all()


def _home(destination: Path) -> Path:
    return destination if _must_stay(destination) else destination.parent


def _must_stay(folder: Path) -> bool:
    """Whether this is a folder that cannot be replaced by renaming another to its name."""
    return folder.is_dir() and (
        any(folder.iterdir())
        or os.path.ismount(folder)
        or folder.samefile(os.curdir)
        or not os.access(folder.parent, os.W_OK)
    )


def seal(path: Path) -> None:
    """Mark a file as written by fsgui, so that a later export may replace it unless it was edited.

    A CSV has no room for a checksum, so it goes in the fraction of a second of the modification time.
    Any edit breaks the seal. So does a drive with a coarse clock, which errs on the safe side.
    """
    times = path.stat()
    whole_seconds = times.st_mtime_ns - times.st_mtime_ns % _SECOND
    os.utime(path, ns=(times.st_atime_ns, whole_seconds + _checksum(path)))


def is_sealed(path: Path) -> bool:
    return path.is_file() and path.stat().st_mtime_ns % _SECOND == _checksum(path)


def _checksum(path: Path) -> int:
    return zlib.crc32(path.read_bytes()) * _TICK % _SECOND
