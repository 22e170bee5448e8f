"""Unicode spells `é` in two ways, and a Mac opens a file by either. A session must know it by only one."""

import os
from functools import lru_cache
from pathlib import Path
from unicodedata import normalize


def as_listed(path: Path) -> Path:
    """An absolute path with each name spelt as its folder lists it, and so as a scan finds it."""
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
    """Kept while the folder is unchanged, since thousands of its files may be named at once."""
    names: dict[str, list[str]] = {}
    for name in os.listdir(folder):  # noqa: PTH208
        if not name.isascii():
            names.setdefault(normalize("NFC", name), []).append(name)
    return names
