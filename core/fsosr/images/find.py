"""Finding the image files under a folder."""

import os
import sys
from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from fsosr.errors import UserError
from fsosr.images.exports import MAPPING_FILE, is_export
from fsosr.images.formats import IMAGE_SUFFIXES, LEFT_OUT_REASONS
from fsosr.progress import OnProgress, Progress, silent

UNLISTABLE = "a folder that cannot be listed"
IN_AN_EXPORT = "in an export, which is scanned only if you name its folder"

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
    files: list[ImageFile] = []
    left_out: Counter[str] = Counter()
    for seen, (relative, entry, reason) in enumerate(walk(folder)):
        if seen % _FILES_PER_REPORT == 0:
            on_progress(Progress("Finding images", len(files)))
        if entry and not reason:
            files.append(ImageFile(relative, *size_and_mtime(entry)))
        else:
            left_out[reason] += 1
    return Found(sorted(files), dict(left_out))


def size_and_mtime(file: str | Path | os.DirEntry[str]) -> tuple[int, int]:
    """The size and modification time that tell whether a file has changed.

    Both are zero for a file that cannot be reached, such as a broken link: reading it will give the cause.
    """
    try:
        # On Windows the listing already has the answer. Making a Path would take longer than the call.
        status = file.stat() if isinstance(file, os.DirEntry) else os.stat(file)  # noqa: PTH116
    except OSError:
        return 0, 0
    except UnicodeEncodeError:
        raise UserError(
            f"This locale's encoding ({sys.getfilesystemencoding()}) cannot spell {file!a}; "
            "use a UTF-8 locale, or set PYTHONUTF8=1."
        ) from None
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


def walk(root: Path) -> Iterator[tuple[str, os.DirEntry[str] | None, str]]:
    """Each image once: its path below the root, its entry, and why it is left out, if it is.

    A folder that cannot be listed comes without an entry.
    """
    _require_folder(root)
    queue = deque([("", root.resolve(), "")])
    visited: set[Path] = set()
    while queue:
        prefix, folder, reason = queue.popleft()
        if folder in visited:
            continue
        visited.add(folder)
        try:
            entries = _entries(folder)
        except OSError:
            yield prefix, None, UNLISTABLE
            continue
        if prefix and any(entry.name == MAPPING_FILE for entry in entries) and is_export(folder):
            reason = IN_AN_EXPORT
        for entry in entries:
            if not _is_folder(entry):
                suffix = entry.name[entry.name.rfind(".") :].lower()
                if suffix in IMAGE_SUFFIXES or suffix in LEFT_OUT_REASONS:
                    yield prefix + entry.name, entry, LEFT_OUT_REASONS.get(suffix, reason)
                continue
            target = Path(entry.path).resolve()
            if target == folder / entry.name:
                queue.appendleft((f"{prefix}{entry.name}/", target, reason))
            elif not folder.is_relative_to(target) and not root.resolve().is_relative_to(target):
                # Links come last, so that a folder with two paths is listed under its real one.
                queue.append((f"{prefix}{entry.name}/", target, reason))


def subfolders(folder: Path) -> list[Path]:
    """In order, without litter and without links that lead back up."""
    _require_folder(folder)
    found = (folder / entry.name for entry in _entries(folder) if _is_folder(entry))
    return [each for each in found if not folder.resolve().is_relative_to(each.resolve())]


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        kept = [entry for entry in entries if entry.name[0] != "." and entry.name.lower() not in _LITTER]
    return sorted(kept, key=lambda entry: entry.name)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A link to itself.
        return False
