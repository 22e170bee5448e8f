"""Finding what a session refers to after the project was moved, copied or zipped."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from fsosr.images.identity import digest_at

PathName = str | os.PathLike[str]


def prefix(folder: Path) -> str:
    """What the place of everything in the folder starts with. A place is a path with forward slashes."""
    return folder.as_posix().rstrip("/") + "/"


def seen_from(home: Path, folder: Path) -> str | None:
    """The way from one folder to another, or None if they are on different drives."""
    try:
        return Path(os.path.relpath(folder, home)).as_posix()
    except ValueError:
        return None


def namesakes(home: Path, path: str) -> Iterator[Path]:
    """For the path `/a/b/c`, those of `home/a/b/c`, `home/b/c` and `home/c` that exist.

    The path may have been saved on another operating system, so both kinds of slash divide it.
    """
    parts = [part for part in re.split(r"[/\\]", path)[1:] if part not in ("", "..")]
    places = (home.joinpath(*parts[start:]) for start in range(len(parts)))
    return filter(os.path.exists, places)


def find_folder(home: Path, path: Path, nearby: str | None, sample: Iterable[tuple[str, str]]) -> Path:
    """Where a folder is now. The place near the session file wins, if it holds the folder's files.

    home: the session file's folder. nearby: the way from there, as it was saved.
    sample: the relative paths and digests of a few of the folder's files.
    """
    near = None if nearby is None else Path(os.path.normpath(home / nearby))
    if near == path:
        return path
    files = list(sample)

    def held_in(folder: Path) -> int:
        return sum(digest_at(folder / name) == digest for name, digest in files)

    if near and held_in(near):
        return near.resolve()
    if near and held_in(path):
        return path
    # These are only guesses, so one file is not enough.
    guesses = (
        each.resolve() for each in [*namesakes(home, str(path)), home] if 2 * held_in(each) > len(files)
    )
    return next(guesses, path)
