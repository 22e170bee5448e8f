"""Finding the image files under a folder, and spelling their paths as the folder lists them."""

import os
import re
import sys
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from fsosr.errors import UserError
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

MAPPING_FILE = "mapping.json"
"""Every labelled set that fsgui exports has one, which leads back to the originals."""

# The file can list a million images, so only its start is read. Windows writes it with other line ends.
_MAPPING_START = re.compile(rb'\{\s*"classes": \{.*?\},\s*"images": \{', re.DOTALL)
_MAPPING_START_BYTES = 1 << 20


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


def find_left_out(folders: Iterable[Path], on_progress: OnProgress = silent) -> dict[Path, str]:
    """What `find_images` only counts, each with its reason."""
    found = ((folder / relative, reason) for folder in folders for relative, _, reason in walk(folder))
    left_out: dict[Path, str] = {}
    for seen, (path, reason) in enumerate(found):
        if seen % _FILES_PER_REPORT == 0:
            on_progress(Progress("Finding files", len(left_out)))
        if reason:
            left_out[path] = reason
    return left_out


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


def is_litter(name: str) -> bool:
    return name[0] == "." or name.lower() in _LITTER


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        kept = [entry for entry in entries if not is_litter(entry.name)]
    return sorted(kept, key=lambda entry: entry.name)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A link to itself.
        return False


def is_export(folder: Path) -> bool:
    """Whether it is a labelled set that fsgui exported, and not one of the user's own folders."""
    mapping = folder / MAPPING_FILE
    try:
        if not mapping.is_file():
            return False
        with mapping.open("rb") as file:
            return _MAPPING_START.match(file.read(_MAPPING_START_BYTES)) is not None
    except OSError:
        return False


def as_listed(path: Path) -> Path:
    """An absolute path with each name spelt as its folder lists it, and so as a scan finds it.

    Unicode spells `é` in two ways, and a Mac opens a file by either. A session must know it by only one.
    """
    if str(path).isascii():
        return path
    listed = Path(path.anchor)
    for name in path.parts[1:]:
        listed /= name if normalize("NFC", name) == normalize("NFD", name) else _spelling(listed, name)
    return listed


def _spelling(folder: Path, name: str) -> str:
    try:
        spellings = _names(folder, folder.stat().st_mtime_ns).get(normalize("NFC", name), [name])
    except OSError:
        return name
    # Linux can hold both, as two files.
    return name if name in spellings else spellings[0]


@lru_cache(16)
def _names(folder: Path, modified: int) -> dict[str, list[str]]:
    """The folder's names that are not ASCII, by their composed form.

    The result is cached until the folder is `modified`, since thousands of its files may be named at once.
    """
    names: dict[str, list[str]] = {}
    for name in os.listdir(folder):  # noqa: PTH208
        if not name.isascii():
            names.setdefault(normalize("NFC", name), []).append(name)
    return names
