"""Finds the image that a table's row means, from as much of its path as the row gives."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property
from itertools import takewhile
from pathlib import Path

from fsosr.results import Result

Parts = tuple[str, ...]


class Matcher:
    """Matches paths as spelt, and failing that without regard to case."""

    def __init__(self, results: Mapping[int, Result]) -> None:
        self._results = results
        self._exact = _Index(results, str)

    @cached_property
    def _caseless(self) -> "_Index":
        return _Index(self._results, str.casefold)

    def candidates(self, root: str, path: str) -> list[int]:
        """The images that fit best: none, the one, or several that the row cannot tell apart."""
        found = self._exact.find(root, path) or self._caseless.find(root, path)
        return [index for index in found if not _is_another_file(Path(root, path), self._results[index].path)]

    def closeness(self, root: str, path: str, index: int) -> int:
        """How many parts, from the end, the row's path shares with the image's."""
        return self._exact.shared_tail(self._exact.join(root, path), index)


class _Index:
    def __init__(self, results: Mapping[int, Result], fold: Callable[[str], str]) -> None:
        self._fold = fold
        split_root = cache(lambda root: self._split(str(root)))
        roots = {index: split_root(result.root) for index, result in results.items()}
        relatives = {index: self._split(result.relative) for index, result in results.items()}
        self._roots = set(roots.values())
        self._paths = {index: roots[index] + relatives[index] for index in results}
        self._by_path = _grouped(self._paths.items())
        self._by_relative = _grouped(relatives.items())
        self._by_folder_name = _grouped((index, roots[index][-1:] + relatives[index]) for index in results)
        self._by_tail: dict[int, dict[Parts, list[int]]] = {}

    def join(self, root: str, path: str) -> Parts:
        return self._split(path) if _is_absolute(path) else self._split(root) + self._split(path)

    def find(self, root: str, path: str) -> list[int]:
        whole, given = self.join(root, path), self._split(path)
        if not given:
            return []
        if whole in self._by_path or (root and self._split(root) in self._roots):
            return self._by_path.get(whole, [])
        found = self._by_relative.get(given) or self._ending_in(given) or self._moved(whole)
        closeness = [self.shared_tail(whole, index) for index in found]
        closest = max(closeness, default=0)
        return [index for index, shared in zip(found, closeness, strict=True) if shared == closest]

    def shared_tail(self, parts: Parts, index: int) -> int:
        pairs = zip(reversed(parts), reversed(self._paths[index]), strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

    def _ending_in(self, tail: Parts) -> list[int]:
        depth = len(tail)
        if depth not in self._by_tail:
            self._by_tail[depth] = _grouped((index, path[-depth:]) for index, path in self._paths.items())
        return self._by_tail[depth].get(tail, [])

    def _moved(self, whole: Parts) -> list[int]:
        """The images at this path in a folder of the same name, wherever that folder is now."""
        tails = (whole[start:] for start in range(len(whole)))
        return next((self._by_folder_name[tail] for tail in tails if tail in self._by_folder_name), [])

    def _split(self, path: str) -> Parts:
        """The same parts however Windows, macOS or our own CSV spells the path."""
        spelt = unicodedata.normalize("NFC", path.encode(errors="backslashreplace").decode())
        return tuple(
            part for part in self._fold(spelt).replace("\\", "/").split("/") if part not in ("", ".")
        )


def _grouped(paths: Iterable[tuple[int, Parts]]) -> dict[Parts, list[int]]:
    groups = defaultdict(list)
    for index, path in paths:
        groups[path].append(index)
    return dict(groups)


def _is_absolute(path: str) -> bool:
    """On whichever system the table was made."""
    return re.match(r"([A-Za-z]:)?[/\\]", path) is not None


def _is_another_file(named: Path, image: Path) -> bool:
    """Whether the row names a file that is still there and is no copy: a namesake from another camera."""
    # Looking at a network path would call on a host of the table's choosing.
    if named == image or not named.is_absolute() or named.drive.startswith("\\\\"):
        return False
    try:
        return named.stat().st_size != image.stat().st_size
    except (OSError, ValueError):
        return False
