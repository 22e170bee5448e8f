"""The paths in other people's files, and which of the session's folders each one stands for."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import unquote

Parts = tuple[str, ...]

_ABSOLUTE = re.compile(r"([A-Za-z]:)?[/\\]")
_ADDRESS = re.compile(
    r"""(?: \w+://[^/]* )? /data/local-files/?\?d= (?P<local>[^&]*)
      | (?: \w+://[^/]* )? /data/upload/ (?:\d+/)? [0-9a-f]{8}- (?P<uploaded>[^/]*)$
      | file:// (?:/(?=[A-Za-z]:))? (?P<file>.*)
      | \w\w+://[^/]*/ (?P<served>[^?]*)""",
    re.VERBOSE,
)


def is_absolute(path: str) -> bool:
    """On whichever system the table was made."""
    return _ABSOLUTE.match(path) is not None


def path_in(cell: str) -> str:
    """The path in an address of Label Studio, a web server or a bucket. Any other cell is one already."""
    found = _ADDRESS.match(cell)
    return unquote(found[found.lastgroup]) if found and found.lastgroup else cell


def joined(folders: Sequence[str]) -> str:
    """One folder from the cells of several columns, of which a later one may repeat an earlier."""
    whole = ""
    for folder in (each.replace("\\", "/") for each in folders if each):
        repeats = is_absolute(folder) or f"{folder}/".startswith(f"{whole}/")
        whole = folder if repeats or not whole else f"{whole}/{folder}"
    return whole


class Folder(NamedTuple):
    """A folder with images, as a scanned folder and the way down from it."""

    root: Parts
    below: Parts

    @property
    def whole(self) -> Parts:
        return self.root + self.below


def folded(text: str) -> str:
    """The text in a form that is the same however Windows, macOS or our own CSV spells it."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.encode(errors="backslashreplace").decode())
    return text.casefold().replace("\\", "/")


def split(folder: str) -> Parts:
    return tuple(part for part in folded(folder).split("/") if part not in ("", "."))


class FolderMap:
    """Finds which of the session's folders each folder of a table stands for.

    Two folders match if the table's is the end of the session's path. They also match if they differ only in
    their *top*: the part that stands for the scanned folder, which may have been moved or renamed.

    Cameras give their files the same names, so a top is judged on the whole table and never on one row. If
    nothing but the files' names agree, a top is matched only to the `likeliest` scanned folders, which by
    default is the largest one.
    """

    def __init__(
        self, sizes: Mapping[Folder, int], given: Iterable[Parts], likeliest: Collection[Parts] = ()
    ) -> None:
        self._by_tail: defaultdict[Parts, list[Folder]] = defaultdict(list)
        self._inside: defaultdict[Parts, set[Parts]] = defaultdict(set)
        root_sizes: Counter[Parts] = Counter()
        for folder, size in sizes.items():
            root_sizes[folder.root] += size
            self._inside[folder.root].add(folder.below)
            for start in range(len(folder.whole) + 1):
                self._by_tail[folder.whole[start:]].append(folder)
        self._root_tails = {root[start:] for root in root_sizes for start in range(len(root))}
        self._likeliest = likeliest or [root for root, _ in root_sizes.most_common(1)]
        self._moved: defaultdict[Parts, list[Folder]] = defaultdict(list)
        self.renamed: list[tuple[Parts, Parts]] = []
        """The tops that were taken for a scanned folder of another name, each with that folder."""
        given = [parts for parts in given if parts]
        for root in self._inside:
            self._follow(root, given)

    def candidates(self, parts: Parts) -> list[list[Folder]]:
        """Groups of folders in which to look for a row's file, the likeliest first."""
        ending = self._by_tail.get(parts, [])
        from_root = [folder for folder in ending if parts in (folder.below, folder.whole)]
        return [group for group in (from_root, ending, self._moved.get(parts)) if group]

    def _follow(self, root: Parts, given: list[Parts]) -> None:
        tops: defaultdict[Parts, list[Parts]] = defaultdict(list)
        for parts in given:
            for cut in range(len(parts) + 1):
                if parts[cut:] in self._inside[root]:
                    tops[parts[:cut]].append(parts[cut:])
                    break
        # The best top shares the longest end with the root's path. Matching subfolders break a tie.
        fits = {
            top: (shared_end(top, root) or not top, any(below))
            for top, below in tops.items()
            if self._may_be(top, root, any(below))
        }
        best = max(fits.values(), default=None)
        winners = [top for top, fit in fits.items() if fit == best]
        if best and (best[0] or len(winners) == 1):
            for top in winners:
                for below in tops[top]:
                    self._moved[top + below].append(Folder(root, below))
                if not best[0]:
                    self.renamed.append((top, root))

    def _may_be(self, top: Parts, root: Parts, subfolders_agree: bool) -> bool:
        if not top or not root:
            return True
        shared = shared_end(top, root)
        if len(top) > shared and top[-shared - 1 :] in self._root_tails:
            return False
        if shared:
            return True
        if root[-1] in top or _are_siblings(top[-1], root[-1]):
            return False
        if subfolders_agree:
            return True
        # Only the files' names agree. That is enough only for the likeliest root, if it has no subfolders.
        return root in self._likeliest and self._inside[root] == {()} and top not in self._by_tail


def shared_end(one: Parts, other: Parts) -> int:
    """How many parts are the same, from the end."""
    pairs = zip(reversed(one), reversed(other), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _are_siblings(one: str, other: str) -> bool:
    """Like `cam01` and `cam12`, or `siteA` and `siteC`: two of a series, not two names for one folder."""
    return re.sub(r"\d+", "0", one) == re.sub(r"\d+", "0", other) or (one[:-1] == other[:-1])
