"""The one shape that every source of labels is read into."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple, Self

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

    def __post_init__(self) -> None:
        rest = iter(self.rows)
        self._sample = list(islice(rest, _SAMPLE_ROWS))
        self.rows = chain(self._sample, rest)

    @classmethod
    def of_records(cls, records: Sequence[tuple[int, dict[str, str]]]) -> Self:
        """From lines and their values by heading."""
        headings = list(dict.fromkeys(heading for _, record in records for heading in record))
        rows = ((line, [record.get(heading, "") for heading in headings]) for line, record in records)
        return cls(headings, rows, len(records))

    def sample(self, column: int) -> list[str]:
        """The cells of the first rows."""
        return [trimmed(cells[column]) for _, cells in self._sample]


def trimmed(cell: str) -> str:
    """Without the padding of fixed-width exports and web pages."""
    return cell.strip().strip("\0\u200b\ufeff ")
