"""Turns users' names into ones that a format or a file system can hold, and keeps them apart."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from pathvalidate import sanitize_filename

# Leaves room for a class, a file and the user's own folders within the 260 characters of a Windows path.
_LONGEST = 80
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# Names like those from a camera are valid everywhere, and skip the slow check. The names that Windows
# reserves, such as CON and COM1, are too short to match.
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


def _folded(name: str) -> str:
    """Some drives ignore case and Unicode form."""
    return unicodedata.normalize("NFC", name).casefold()


def distinct(
    names: Sequence[str],
    clean: Callable[[str], str] = file_name,
    reserved: Iterable[str] = (),
    fold: Callable[[str], str] = _folded,
) -> list[str]:
    """The cleaned names, numbered where `fold` makes two the same."""
    cleaned = [clean(name) for name in names]
    taken = {fold(name) for name in reserved}
    clashes = []
    # A name that needed no cleaning has the first claim to itself.
    for index in sorted(range(len(names)), key=lambda index: cleaned[index] != names[index]):
        if fold(cleaned[index]) in taken:
            clashes.append(index)
        taken.add(fold(cleaned[index]))
    repeats: Counter[str] = Counter()
    for index in clashes:
        base = cleaned[index]
        while fold(cleaned[index]) in taken:
            repeats[base] += 1
            cleaned[index] = f"{base}_{repeats[base] + 1}"
        taken.add(fold(cleaned[index]))
    return cleaned


def by_number(numbers: Mapping[str, int]) -> list[str]:
    """A name for each number, for a format that numbers the classes by their place in a list."""
    names = {number: name for name, number in numbers.items()}
    places = range(max(names, default=-1) + 1)
    fillers = iter(distinct([f"unused_{place}" for place in places if place not in names], reserved=numbers))
    return [names.get(place) or next(fillers) for place in places]
