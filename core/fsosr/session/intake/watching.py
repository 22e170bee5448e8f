"""Scanning a folder again and again, as images arrive in it."""

import time
from pathlib import Path
from typing import NoReturn

from fsosr.features.reading import Reading
from fsosr.images.find import Found, ImageFile
from fsosr.progress import Progress, Steps
from fsosr.session.intake.library import Library

WATCHING = "Watching"
"""The stage that is reported while there is nothing to do. Whoever steps should then sleep a little."""
_PAUSE = 1.0
_PATIENCE = 30.0
"""How many seconds a file that does not decode may stand still before it counts as unreadable."""


def watch(library: Library, path: Path) -> Steps[NoReturn]:
    """Take in each file once its size and time have stood still between two looks.

    It polls, because network drives, where cameras and rigs write, send no notice of a change.
    """
    first_seen: dict[ImageFile, float] = {}
    taken: list[ImageFile] | None = None
    held_back = False

    def is_whole(reading: Reading) -> bool:
        nonlocal held_back
        file = ImageFile(reading.path.relative_to(path).as_posix(), reading.size, reading.mtime_ns)
        if file in first_seen and (not reading.error or time.monotonic() - first_seen[file] > _PATIENCE):
            return True
        held_back = True
        return False

    while True:
        started = time.monotonic()
        found = yield from _quietly(library.reader.listing(path))
        # A large folder is listed less often, so that watching takes a tenth of a core at most.
        next_look = time.monotonic() + max(_PAUSE, 10 * (time.monotonic() - started))
        still = [file for file in found.files if file in first_seen]
        is_first_look = taken is None
        first_seen = {file: first_seen.get(file, started) for file in found.files}
        if is_first_look:
            taken = []
        elif still != taken or held_back:
            taken, held_back = still, False
            yield from library.take_in(path, Found(still, found.left_out), is_whole)
        while time.monotonic() < next_look:
            yield Progress(WATCHING)


def _quietly(steps: Steps[Found]) -> Steps[Found]:
    while True:
        try:
            next(steps)
        except StopIteration as end:
            found: Found = end.value
            return found
        yield Progress(WATCHING)
