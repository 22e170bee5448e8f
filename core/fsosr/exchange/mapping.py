"""The way back from an export: what each name stood for, and what the session knew of each picture.

Most formats hold only a label for each copy. A `Record` keeps the rest, so that an import can tell a label
that comes back unchanged, and keeps its rank, from one that a person has corrected.
"""

import json
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from operator import sub
from pathlib import Path, PurePosixPath
from typing import Literal, Self, get_args

import msgspec
from msgspec import Struct

from fsosr.exchange.documents import checked, read_json
from fsosr.images.find import MAPPING_FILE, is_export
from fsosr.labels import Answer, FieldValue, Rank
from fsosr.results import Edges, Result

RECORD = "fsgui"
"""The key under which a record is kept in a format's own file, which may travel without the mapping."""

_RankName = Literal["answered", "accepted", "guessed", "suggested"]
RANK_NAMES: dict[Rank, _RankName] = dict(zip(Rank, get_args(_RankName), strict=True))
RANKS: dict[str, Rank] = {name: rank for rank, name in RANK_NAMES.items()}

_ROUNDING = 2e-4
"""The most by which a format of ours shifts an edge, as a fraction of the image."""
_LEVELS_UP = 2
"""How far above a source its mapping file is looked for. `labels/train` lies two levels down."""


def same_edges(edges: Edges, among: Collection[Edges]) -> Edges | None:
    """The box that these edges stand for once a file has rounded them, if there is one."""
    if edges in among:
        return edges
    gaps = {
        other: max(map(abs, map(sub, edges, other)))
        for other in among
        if abs(other[0] - edges[0]) <= _ROUNDING
    }
    return min((other for other in gaps if gaps[other] <= _ROUNDING), key=gaps.__getitem__, default=None)


class Item(Struct, omit_defaults=True):
    """An image or an object as it was exported."""

    label: str
    rank: _RankName = "answered"
    box: Edges | None = None
    """An object's, as fractions of the upright image."""
    score: float | None = None
    """The confidence of the detector that found the object."""
    fields: dict[str, FieldValue] = {}
    shown_at: Edges | None = None
    """The box that stands for a whole image, in a format that has only boxes."""
    hidden: bool = False
    """The exported file has no trace of the item, as when its box is a false detection."""

    @classmethod
    def of(cls, result: Result) -> Self:
        box, score = (result.box, result.subject_score) if result.is_object else (None, None)
        return cls(result.label, RANK_NAMES[result.rank], box, score, dict(result.fields))

    def returned_as(self, label: str) -> Answer | None:
        """What it means that the item comes back with this label. Only a person would have changed it."""
        if label != self.label:
            return Answer(Rank.ANSWERED, label) if label else None
        return None if RANKS[self.rank] is Rank.SUGGESTED else Answer(RANKS[self.rank], label)


class Record(Struct, omit_defaults=True):
    """The items that one exported picture shows."""

    items: list[Item] = []
    finished: bool = False
    classes: dict[str, str] = {}
    """As in the mapping, for a record that travels without it."""

    @classmethod
    def of(cls, results: Iterable[Result]) -> Self:
        return cls([Item.of(result) for result in results])

    @property
    def is_needed(self) -> bool:
        """Whether it says more than an import assumes anyway, which is a confirmed image without fields."""
        return self.items != [Item(item.label) for item in self.items]

    def as_text(self) -> str:
        return json.dumps(self, default=msgspec.to_builtins, separators=(",", ":"))

    @classmethod
    def from_text(cls, text: str) -> Self | None:
        """None if it is damaged."""
        try:
            return msgspec.convert(json.loads(text), cls)
        except (msgspec.ValidationError, ValueError, RecursionError):
            return None


class Originals(Struct, dict=True):
    """The content of a mapping file. Its keys are the names in the export."""

    classes: dict[str, str] = {}
    images: dict[str, str] = {}
    records: dict[str, Record] = {}

    @classmethod
    def near(cls, folder: Path) -> Self:
        """Those of the export that the folder is, or lies in. They are empty if there is none."""
        for place in (folder, *folder.parents[:_LEVELS_UP]):
            if is_export(place):
                return cls.read(place / MAPPING_FILE)
        return cls()

    @classmethod
    def read(cls, file: Path) -> Self:
        return checked(read_json(file), cls, file)

    def find(self, name: str) -> tuple[str, Record | None] | None:
        """The original's path and its record, for a copy's path, file name or stem."""
        copy = name if name in self.images else self._by_name.get(name)
        return None if copy is None else (self.images[copy], self.records.get(copy))

    @cached_property
    def _by_name(self) -> dict[str, str]:
        paths = {PurePosixPath(copy): copy for copy in self.images}
        return {name: copy for path, copy in paths.items() for name in (path.stem, path.name)}


def mapping_beside(archive: Path) -> Path:
    return archive.with_name(f"{archive.name}.{MAPPING_FILE}")


def write_mapping(
    folder: Path,
    classes: Mapping[str, str],
    images: Mapping[str, str],
    records: Mapping[str, Record] | None = None,
) -> None:
    content = {"classes": classes, "images": images, **({"records": records} if records else {})}
    write_json(folder / MAPPING_FILE, content)


def write_json(path: Path, value: object, indent: int | None = 1) -> None:
    """In ASCII with escapes, because some readers open JSON in the system's code page.

    Without an `indent` it is several times as quick, for a file that only programs read.
    """
    path.write_text(json.dumps(value, indent=indent, default=msgspec.to_builtins), encoding="ascii")
