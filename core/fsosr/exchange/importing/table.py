"""The one shape that every source of labels is read into, and which of its columns say what."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple, Self

from fsosr.errors import UserError
from fsosr.exchange.importing.class_names import ClassNames
from fsosr.images.formats import IMAGE_SUFFIXES

if TYPE_CHECKING:
    from fsosr.exchange.mapping import Originals

SEVERAL = "\x1f"
"""Stands between the values of a cell that has more than one."""
_SAMPLE_ROWS = 1000

Row = tuple[int, Sequence[str]]
"""The line that the user's editor shows, or 0 if the source has none, and a cell for each heading."""


class ColumnChoice(NamedTuple):
    """The headings that the user chose. None leaves it to the import; a `folder` of "" means no column."""

    path: str | None = None
    label: str | None = None
    folder: str | None = None


@dataclass
class Table:
    headings: list[str]
    rows: Iterable[Row]
    """To be read once: a large table is never held as cells."""
    length: int
    """About how many rows there are."""
    notes: Sequence[str] = ()
    label_headings: Sequence[str] = ()
    """The columns that may hold labels, best first, if the source knows that."""
    is_guarded: bool = True
    """Whether an apostrophe before a formula's sign only keeps a spreadsheet from running it."""
    originals: "Originals | None" = None
    """The mapping of the export that the rows are about, if it is not in the source's folder."""

    def __post_init__(self) -> None:
        rest = iter(self.rows)
        self._sample = list(islice(rest, _SAMPLE_ROWS))
        self.rows = chain(self._sample, rest)

    @classmethod
    def of_records(cls, records: Sequence[tuple[int, dict[str, str]]]) -> Self:
        """From lines and their values by heading."""
        headings = list(dict.fromkeys(heading for _, record in records for heading in record))
        rows = ((line, [record.get(heading, "") for heading in headings]) for line, record in records)
        return cls(headings, rows, len(records), is_guarded=False)

    def sample(self, column: int) -> list[str]:
        """The cells of the first rows."""
        return [trimmed(cells[column]) for _, cells in self._sample]


def trimmed(cell: str) -> str:
    """Without the padding of fixed-width exports and web pages."""
    return cell.strip().strip("\0\u200b\ufeff ")


# What people and other tools call their columns. Each list is in the form that `plain` gives, best first.
PATH = (
    *("path", "filepath", "imagepath", "imgpath", "fullpath", "absolutepath", "relativepath", "sourcefile"),
    *("filename", "imgfilename", "imagefilename", "file", "imagefile", "imagename", "image", "img", "photo"),
)
ID = ("imageid", "objectid", "url", "id", "name")
"""These may name an image, or anything else."""
FOLDER = ("root", "absolutepath", "rootfolder", "directory", "dir", "folder", "path", "relativepath")
"""In the order in which they are joined."""
SITE = ("camera", "deployment", "deploymentid", "station", "site", "location")
"""These are folders only if the session has folders of their names."""
LABEL = (
    *("label", "labels", "classificationlabel", "objectannotationcategory", "choice"),
    *("species", "commonname", "scientificname", "taxon", "breed", "defect", "diagnosis"),
    *("classname", "class", "category", "target", "tag"),
)
"""`species` comes before `class`, because in a table of taxa the class is something like Mammalia."""
STATUS = ("filestatus", "status", "objectannotationstatus", "humanverified", "isverified")
TICKS = ("1", "1.0", "1,0")
_BLANKS = ("0", "0.0", "0,0", "")


def plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading)).casefold()


def is_image_name(cell: str) -> bool:
    return cell[cell.rfind(".") :].lower() in IMAGE_SUFFIXES


def heading_row(top: Sequence[Sequence[str]], choice: ColumnChoice) -> tuple[tuple[int, ...], int]:
    """How much the best of a sheet's first rows looks like headings, and which row that is.

    In a table without headings, it is the first row that names an image.
    """
    wanted = [{*PATH, *ID}, set(LABEL), *({plain(name)} for name in choice if name)]
    fits: list[tuple[int, ...]] = []
    for row in top:
        cells = [cell for cell in map(trimmed, row) if cell]
        names, is_data = set(map(plain, cells)), any(map(is_image_name, cells))
        fits.append((len(cells) > 1, sum(bool(names & each) for each in wanted), not is_data, len(cells)))
        if is_data and len(cells) > 1:
            break
    return (max(fits), fits.index(max(fits))) if fits else ((), 0)


class Columns(NamedTuple):
    """Positions in a table's rows. There may be no path and no label, if the user has yet to choose."""

    path: int | None
    folders: list[int]
    labels: list[int]
    """One column, or a column of ones and zeros for each class."""
    rivals: list[int]
    """Other columns that might have held the labels."""
    status: int | None


def choose_columns(
    table: Table, choice: ColumnChoice, names: ClassNames, folder_names: Collection[str]
) -> Columns:
    chooser = _Chooser(table)
    path = chooser.path() if choice.path is None else chooser.named(choice.path)
    status = chooser.status()
    others = [column for column in range(len(table.headings)) if column not in (path, status)]
    if choice.label is not None:
        labels, rivals = [chooser.named(choice.label)], []
    elif ranked := chooser.labels(others, names):
        labels, rivals = ranked[:1], ranked[1:]
    else:
        labels, rivals = chooser.one_hot(others), []
    if choice.folder is not None:
        folders = [chooser.named(choice.folder)] if choice.folder else []
    else:
        folders = chooser.folders([column for column in others if column not in labels], path, folder_names)
    return Columns(path, folders, labels, rivals, None if status in labels else status)


class _Chooser:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._plain = [plain(heading) for heading in table.headings]
        self._cells = [table.sample(column) for column in range(len(self._plain))]
        self._filled = [[cell for cell in cells if cell] for cells in self._cells]
        self._of_files = [any(map(is_image_name, cells)) for cells in self._filled]

    def named(self, heading: str) -> int:
        if heading in self._table.headings:
            return self._table.headings.index(heading)
        if plain(heading) in self._plain:
            return self._plain.index(plain(heading))
        raise UserError(f"There is no column {heading!r}; choose one of: {', '.join(self._table.headings)}.")

    def path(self) -> int | None:
        """The column that names the images.

        Its cells count as well as its heading, because a column called `path` may hold only folders, and one
        called `image` only ids.
        """
        usual, ids = self._headed(PATH), self._headed(ID)
        of_files = [column for column in (*usual, *ids, *range(len(self._plain))) if self._of_files[column]]
        not_folders = [column for column in usual if self._plain[column] not in FOLDER]
        ranked = [column for column in usual if self._of_files[column]] + not_folders + of_files + usual + ids
        return next(iter(ranked), None)

    def status(self) -> int | None:
        return next(iter(self._headed(STATUS)), None)

    def labels(self, among: Sequence[int], names: ClassNames) -> list[int]:
        """Best first. A column that holds the session's classes beats one with a better heading."""
        given = [self._table.headings.index(heading) for heading in self._table.label_headings]
        headed = [column for column in given or self._headed(LABEL) if column in among]
        familiar = {
            column: any(names.existing(cell) for cell in set(self._filled[column]) - {*TICKS, *_BLANKS})
            for column in headed or among
        }
        ranked = sorted(headed, key=lambda column: (not familiar[column], not self._filled[column]))
        # Without a known heading, a column is taken only if it alone holds class names. Numbers may be
        # counts, and of two such columns one may be a model's guesses.
        wordy = [each for each in familiar if familiar[each] and not self._filled[each][0].isdecimal()]
        return ranked or (wordy if len(wordy) == 1 else [])

    def one_hot(self, among: Sequence[int]) -> list[int]:
        columns = [
            each for each in among if self._filled[each] and set(self._cells[each]) <= {*TICKS, *_BLANKS}
        ]
        rows = zip(*(self._cells[column] for column in columns), strict=True)
        single = [sum(cell in TICKS for cell in row) == 1 for row in rows]
        return columns if len(columns) > 1 and 2 * sum(single) >= len(single) else []

    def folders(self, among: Sequence[int], path: int | None, folder_names: Collection[str]) -> list[int]:
        usual = [each for each in self._headed(FOLDER) if each in among and not self._of_files[each]]
        if path is None or usual or any("/" in cell or "\\" in cell for cell in self._filled[path]):
            return usual
        sites = (column for column in self._headed(SITE) if column in among)
        return [each for each in sites if any(c.casefold() in folder_names for c in self._filled[each])][:1]

    def _headed(self, names: Iterable[str]) -> list[int]:
        return [self._plain.index(name) for name in names if name in self._plain]
