"""Scanning a folder again and again, as images arrive in it."""

import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import NoReturn, TypeVar

from fsosr.errors import UserError
from fsosr.features.reading import Reading
from fsosr.images.find import Found, ImageFile, size_and_mtime
from fsosr.progress import Progress, Steps, in_steps
from fsosr.session.intake.reader import list_folder

T = TypeVar("T")

_IDLE = Progress("Watching", idle=True)
AWAY = Progress("Waiting for the folder to come back", idle=True)
_PAUSE = 1.0
_PATIENCE = 30.0
"""How many seconds a file that does not decode may stand still before it counts as unreadable."""
_BUSY_FOLDERS = 200
_LONGEST_REST = 5.0
"""The rest after a listing is capped, as a listing seems very slow if the watch was paused during it."""


TakeIn = Callable[[Found, Callable[[Reading], bool]], Steps[object]]
"""Reads a listing's files, and keeps those that pass the test."""


def watch(path: Path, take_in: TakeIn) -> Steps[NoReturn]:
    """Take in each file once its size and time have stood still for a second.

    It polls, because cameras and rigs often write to network drives, which send no notice of a change.
    While nothing happens, listing takes at most a tenth of the time. The subfolders that were last written
    to are checked every second, and a change in one starts the next listing at once.
    """
    first_seen: dict[ImageFile, float] = {}
    taken: list[ImageFile] | None = None
    busy, held_back = [""], False

    def is_whole(reading: Reading) -> bool:
        nonlocal held_back
        file = ImageFile(reading.path.relative_to(path).as_posix(), reading.size, reading.mtime_ns)
        if file in first_seen and (not reading.note or time.monotonic() - first_seen[file] > _PATIENCE):
            return True
        held_back = True
        return False

    while True:
        # Taken first, or a file that arrives during the listing would go unnoticed.
        before = yield from _sizes_and_mtimes(path, busy)
        started = time.monotonic()
        try:
            found = yield from _quietly(list_folder(path))
        except UserError as error:
            # A network drive drops out for a while, but a folder that never was there is a mistake.
            if taken is None or not isinstance(error.__cause__, OSError):
                raise
            yield from _rest(_PAUSE, AWAY)
            continue
        cost = time.monotonic() - started
        fresh = [file for file in found.files if file not in first_seen]
        first_seen = {file: first_seen.get(file, started) for file in found.files}
        growing = yield from _growing(path, fresh)
        still = [file for file in found.files if file not in growing]
        if still != taken or held_back:
            taken, held_back = still, False
            yield from take_in(Found(still, found.left_out), is_whole)
        if fresh:
            busy = _busy_folders(found.files)
        yield from _rest(min(max(_PAUSE, cost), _LONGEST_REST))
        while not (growing or held_back) and time.monotonic() < started + 10 * cost:
            if (yield from _sizes_and_mtimes(path, busy)) != before:
                break
            yield from _rest(_PAUSE)


def _growing(root: Path, files: list[ImageFile]) -> Steps[set[ImageFile]]:
    """The files whose size or time has changed a second later."""
    if not files:
        return set()
    yield from _rest(_PAUSE)
    now = yield from _sizes_and_mtimes(root, [file.relative for file in files])
    return {file for file in files if now[file.relative] != (file.size, file.mtime_ns)}


def _busy_folders(files: list[ImageFile]) -> list[str]:
    """The root, and the subfolders that were last written to."""
    newest_first = sorted(files, key=lambda file: -file.mtime_ns)
    folders = dict.fromkeys(["", *(file.relative.rpartition("/")[0] for file in newest_first)])
    return list(islice(folders, _BUSY_FOLDERS))


def _sizes_and_mtimes(root: Path, names: list[str]) -> Steps[dict[str, tuple[int, int]]]:
    """They are looked up on a thread, because a drive may take long to answer."""
    return _quietly(in_steps("", lambda _: {name: size_and_mtime(f"{root}/{name}") for name in names}))


def _rest(seconds: float, reason: Progress = _IDLE) -> Steps[None]:
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        yield reason


def _quietly(steps: Steps[T]) -> Steps[T]:
    while True:
        try:
            next(steps)
        except StopIteration as end:
            result: T = end.value
            return result
        yield _IDLE
