"""Finding the image files under a folder."""

import os
from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from fsosr.errors import UserError
from fsosr.images.formats import IMAGE_SUFFIXES, LEFT_OUT_REASONS
from fsosr.progress import OnProgress, Progress, silent

UNLISTABLE = "a folder that cannot be listed"

# What archivers, operating systems and network drives leave among the user's files.
_LITTER = frozenset(
    {
        "__macosx",
        "$recycle.bin",
        "recycler",
        "system volume information",
        "lost+found",
        "network trash folder",
        "@eadir",
        "#recycle",
        "#snapshot",
        "@recycle",
        "@recently-snapshot",
        "~snapshot",
    }
)
_FILES_PER_REPORT = 2000


class ImageFile(NamedTuple):
    """`relative` has forward slashes. Bytes of a name that are not UTF-8 are kept as by `os.fsdecode`."""

    relative: str
    size: int
    mtime_ns: int


class Found(NamedTuple):
    """The images, sorted by path, and how many files were left out for each reason."""

    files: list[ImageFile]
    left_out: dict[str, int]


def find_images(folder: Path, on_progress: OnProgress = silent) -> Found:
    """Every file under the folder that is named as an image. None is opened."""
    _require_folder(folder)
    files: list[ImageFile] = []
    left_out: Counter[str] = Counter()
    for seen, (prefix, entry) in enumerate(_walk(folder, left_out)):
        if seen % _FILES_PER_REPORT == 0:
            on_progress(Progress("Finding images", len(files)))
        suffix = entry.name[entry.name.rfind(".") :].lower()
        if suffix in IMAGE_SUFFIXES:
            files.append(ImageFile(prefix + entry.name, *file_stamp(entry)))
        elif suffix in LEFT_OUT_REASONS:
            left_out[LEFT_OUT_REASONS[suffix]] += 1
    return Found(sorted(files), dict(left_out))


def find_classes(folder: Path) -> dict[str, list[Path]]:
    """The images of each subfolder, by the subfolder's name, in order. An empty subfolder is a class too."""
    _require_folder(folder)
    subfolders = sorted(folder / entry.name for entry in _entries(folder) if _is_folder(entry))
    return {
        subfolder.name: [subfolder / file.relative for file in find_images(subfolder).files]
        for subfolder in subfolders
        if not folder.resolve().is_relative_to(subfolder.resolve())
    }


def file_stamp(file: str | Path | os.DirEntry[str]) -> tuple[int, int]:
    """The size and modification time that tell whether a file has changed.

    Both are zero for a file that cannot be reached, such as a broken link: reading it will give the cause.
    """
    try:
        # On Windows the listing already has the answer. Making a Path would take longer than the call.
        status = file.stat() if isinstance(file, os.DirEntry) else os.stat(file)  # noqa: PTH116
    except OSError:
        return 0, 0
    # Wrong clocks and Windows' zero time give dates that do not fit SQLite's integers.
    return status.st_size, (status.st_mtime_ns + 2**63) % 2**64 - 2**63


def _require_folder(folder: Path) -> None:
    try:
        os.scandir(folder).close()
    except OSError as error:
        raise UserError(
            f"{folder} cannot be opened as a folder ({error.strerror}); "
            "check the path, and that its drive is connected."
        ) from error


def _walk(root: Path, left_out: Counter[str]) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Each file once, with the path of its folder below the root."""
    queue = deque([("", root.resolve())])
    visited: set[Path] = set()
    while queue:
        prefix, folder = queue.popleft()
        if folder in visited:
            continue
        visited.add(folder)
        try:
            entries = _entries(folder)
        except OSError:
            left_out[UNLISTABLE] += 1
            continue
        for entry in entries:
            if not _is_folder(entry):
                yield prefix, entry
                continue
            target = Path(entry.path).resolve()
            if target == folder / entry.name:
                queue.appendleft((f"{prefix}{entry.name}/", target))
            elif not folder.is_relative_to(target) and not root.resolve().is_relative_to(target):
                # Links come last, so that a folder with two paths is listed under its real one.
                queue.append((f"{prefix}{entry.name}/", target))


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        kept = [entry for entry in entries if entry.name[0] != "." and entry.name.lower() not in _LITTER]
    return sorted(kept, key=lambda entry: entry.name)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A link to itself.
        return False
