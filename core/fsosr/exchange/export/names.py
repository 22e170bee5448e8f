"""Turns users' names into ones that a format or a file system can hold, and keeps them apart."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from pathvalidate import sanitize_filename

# Leaves room for a class, a file and the user's own folders within the 260 characters of a Windows path.
_LONGEST = 80
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# A camera's names, which need no slow check. Those that Windows reserves are shorter, or have other signs.
_PLAIN = re.compile(rf"\w[\w-]{{4,{_LONGEST - 1}}}", re.ASCII)


def printable(name: str) -> str:
    """The name without the characters that XML or UTF-8 cannot hold."""
    return _UNPRINTABLE.sub("_", name)


def file_name(name: str) -> str:
    """A name that is valid and visible on Windows, macOS and Linux."""
    if _PLAIN.fullmatch(name):
        return name
    short = printable(name).encode()[:_LONGEST].decode(errors="ignore")
    visible = re.sub(r"^\.|\.$", "_", short.strip())
    return sanitize_filename(visible, "_", platform="universal", fs_encoding="utf-8") or "_"


def distinct(
    names: Sequence[str], clean: Callable[[str], str] = file_name, reserved: Iterable[str] = ()
) -> list[str]:
    """The cleaned names, numbered where a drive that ignores case or Unicode form would confuse them."""
    cleaned = [clean(name) for name in names]
    taken = {_folded(name) for name in reserved}
    clashes = []
    # A name that needed no cleaning has the first claim to itself.
    for index in sorted(range(len(names)), key=lambda index: cleaned[index] != names[index]):
        if _folded(cleaned[index]) in taken:
            clashes.append(index)
        taken.add(_folded(cleaned[index]))
    repeats: Counter[str] = Counter()
    for index in clashes:
        base = cleaned[index]
        while _folded(cleaned[index]) in taken:
            repeats[base] += 1
            cleaned[index] = f"{base}_{repeats[base] + 1}"
        taken.add(_folded(cleaned[index]))
    return cleaned


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
