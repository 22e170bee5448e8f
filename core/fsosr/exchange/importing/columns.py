"""Chooses the columns that name the image and give its label, by their headings and their first cells."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from fsosr.errors import UserError
from fsosr.exchange.importing import headings
from fsosr.exchange.importing.class_names import ClassNames
from fsosr.exchange.importing.headings import is_image_name, plain
from fsosr.exchange.importing.table import ColumnChoice, Table

TICKS = ("1", "1.0", "1,0")
_BLANKS = ("0", "0.0", "0,0", "")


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
        """A heading such as `path` may also stand over folders, and one such as `image` over bare ids."""
        usual, ids = self._headed(headings.PATH), self._headed(headings.ID)
        of_files = [column for column in (*usual, *ids, *range(len(self._plain))) if self._of_files[column]]
        not_folders = [column for column in usual if self._plain[column] not in headings.FOLDER]
        ranked = [column for column in usual if self._of_files[column]] + not_folders + of_files + usual + ids
        return next(iter(ranked), None)

    def status(self) -> int | None:
        return next(iter(self._headed(headings.STATUS)), None)

    def labels(self, among: Sequence[int], names: ClassNames) -> list[int]:
        """Best first. A column that holds the session's classes beats one with a better heading."""
        given = [self._table.headings.index(heading) for heading in self._table.label_headings]
        headed = [column for column in given or self._headed(headings.LABEL) if column in among]
        familiar = {
            column: any(names.existing(cell) for cell in set(self._filled[column]) - {*TICKS, *_BLANKS})
            for column in headed or among
        }
        ranked = sorted(headed, key=lambda column: (not familiar[column], not self._filled[column]))
        # With no heading to go by, a number may be a count, and two columns may be a person's and a model's.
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
        usual = [each for each in self._headed(headings.FOLDER) if each in among and not self._of_files[each]]
        if path is None or usual or any("/" in cell or "\\" in cell for cell in self._filled[path]):
            return usual
        sites = (column for column in self._headed(headings.SITE) if column in among)
        return [each for each in sites if any(c.casefold() in folder_names for c in self._filled[each])][:1]

    def _headed(self, names: Iterable[str]) -> list[int]:
        return [self._plain.index(name) for name in names if name in self._plain]
