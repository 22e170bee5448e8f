"""Finds the images that a row means: by content where the row's file is at hand, and otherwise by path."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from pathlib import Path, PurePosixPath
from stat import S_ISREG
from typing import NamedTuple

from fsosr.exchange.importing.paths import Folder, FolderMap, folded, is_absolute, split
from fsosr.images.identity import file_digest
from fsosr.labels import Answer, Fields, Rank
from fsosr.results import Edges


class KnownBox(NamedTuple):
    id: int
    edges: Edges
    answer: Answer | None
    is_object: bool
    """False for one that the user has removed or moved."""


@dataclass(frozen=True)
class KnownImages:
    """The images that are on disk, as a list per field, which is quick to send to another process."""

    ids: list[int]
    root: list[str]
    relative: list[str]
    """Below `root`. Both have forward slashes."""
    size: list[int]
    digest: list[str]
    """The hash of the file's bytes. An unreadable file has none."""
    picture_hash: list[str]
    """The hash of its picture, which copies share, as they share a label. An unreadable file has none."""
    rank: list[Rank | None]
    """Of the stored label, if there is one."""
    label: list[str]
    classes: list[str]
    fields: dict[int, Fields] = field(default_factory=dict)
    """By item id, for those that have any."""
    boxes: dict[str, dict[Edges, KnownBox]] = field(default_factory=dict)
    """By picture hash."""
    synonyms: dict[str, str] = field(default_factory=dict)
    """The job's other words for the background class, each with that class's name."""

    def answer(self, index: int) -> Answer | None:
        return Answer(rank, self.label[index]) if (rank := self.rank[index]) else None

    def path(self, index: int) -> str:
        return f"{self.root[index].rstrip('/')}/{self.relative[index]}"


Index = dict[str, list[int]]
"""Positions in `KnownImages`, by some key."""


class ImageIndex:
    """The session's images by folder and name."""

    def __init__(self, known: KnownImages) -> None:
        self.known = known
        self.names: list[str] = []
        """Each file's name, folded."""
        spelt: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        for index, (root, relative) in enumerate(zip(known.root, known.relative, strict=True)):
            below, _, name = folded(relative).rpartition("/")
            self.names.append(name)
            spelt[root, below].append(index)
        self.places = {known.path(indices[0]).rpartition("/")[0] for indices in spelt.values()}
        self.members: defaultdict[Folder, list[int]] = defaultdict(list)
        for (root, below), indices in spelt.items():
            self.members[Folder(split(root), split(below))] += indices

    @property
    def folder_names(self) -> set[str]:
        return {name for folder in self.members for name in folder.whole[-1:]}

    @cached_property
    def by_digest(self) -> Index:
        return _grouped(zip(self.known.digest, range(len(self.names)), strict=True))

    @cached_property
    def sizes(self) -> set[int]:
        return set(self.known.size)


class Matcher:
    """For the paths of one table, which lies in the folder `beside`. For `likeliest`, see `FolderMap`."""

    def __init__(
        self, images: ImageIndex, paths: Iterable[str], beside: Path, likeliest: Iterable[str] = ()
    ) -> None:
        self._images, self._beside = images, beside
        self._beside_name = f"/{beside.name}/"
        given = {path.rpartition("/")[0] for path in paths}
        sizes = {folder: len(members) for folder, members in images.members.items()}
        self.folders = FolderMap(sizes, {split(folder) for folder in given}, set(map(split, likeliest)))
        # A table has few folders and many rows.
        self._place, self._groups = cache(self._find_place), cache(self._find_groups)
        self._group, self._as_spelt = cache(partial(_Group, images)), cache(self._find_as_spelt)

    def find(self, path: str) -> list[int]:
        """The images that fit best: none, the one, or several that the row cannot tell apart."""
        folder, _, name = path.rpartition("/")
        if place := self._place(folder):
            if place in self._images.places and (found := self._named(place, name)):
                return found
            with suppress(OSError, ValueError):
                return self._by_content(f"{place}/{name}")
        return self._named(folder, name) or self._sent_along(path)

    def has_namesake(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return bool(self._named(folder, name))

    def _sent_along(self, path: str) -> list[int]:
        """By content, if the table came from another computer in a folder with its images."""
        _, found, below = path.rpartition(self._beside_name)
        with suppress(OSError, ValueError):
            return self._by_content(f"{self._beside}/{below}") if found else []
        return []

    def _find_place(self, folder: str) -> str | None:
        """Where the folder is on this computer, if anywhere."""
        place = Path(folder) if is_absolute(folder) else self._beside / folder
        if place.as_posix() in self._images.places:
            return place.as_posix()
        with suppress(OSError, ValueError):
            # Looking at a network path would call on a host of the table's choosing.
            if not folder.startswith("//") and place.is_absolute() and place.is_dir():
                return place.resolve().as_posix()
        return None

    def _by_content(self, file: str) -> list[int]:
        found = os.stat(file)  # noqa: PTH116 - a Path for each row would take longer than the call
        if not S_ISREG(found.st_mode) or found.st_size not in self._images.sizes:
            return []
        with Path(file).open("rb") as stream:
            return self._images.by_digest.get(file_digest(stream), [])

    def _named(self, folder: str, name: str) -> list[int]:
        groups, key = self._groups(folder), folded(name)
        for group in groups:
            if found := group.by_name.get(key):
                return found if len(found) == 1 else self._as_spelt(group, folder, name)
        return next(filter(None, (group.by_loose_name.get(_loose(key)) for group in groups)), [])

    def _find_groups(self, folder: str) -> list["_Group"]:
        return [self._group(tuple(folders)) for folders in self.folders.candidates(split(folder))]

    def _find_as_spelt(self, group: "_Group", folder: str, name: str) -> list[int]:
        """Among files whose names differ only in case, the one that is spelt as in the row."""
        found, tail = group.by_name[folded(name)], "/" + PurePosixPath(folder, name).as_posix().lstrip("/")
        return [index for index in found if self._images.known.path(index).endswith(tail)] or found


class _Group:
    """The images of some folders."""

    def __init__(self, images: ImageIndex, folders: tuple[Folder, ...]) -> None:
        members = (index for folder in folders for index in images.members[folder])
        self.by_name = _grouped((images.names[index], index) for index in members)

    @cached_property
    def by_loose_name(self) -> Index:
        """The images by their `_loose` names, both with and without the file ending."""
        return _grouped(
            (key, index)
            for name, indices in self.by_name.items()
            for key in {_loose(name), _loose(name.rpartition(".")[0])}
            for index in indices
        )


def _loose(name: str) -> str:
    """A spreadsheet drops the zeros before a number, and Label Studio turns spaces into underscores."""
    return name.lstrip("0") if name.isdecimal() else name.replace(" ", "_")


def _grouped(pairs: Iterable[tuple[str, int]]) -> Index:
    groups: Index = {}
    for key, index in pairs:
        groups.setdefault(key, []).append(index)
    return groups
