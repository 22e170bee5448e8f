"""The results as CSV text that is safe to open in a spreadsheet, and that an import reads back exactly."""

import codecs
import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from fsosr.labels import FieldValue, Rank
from fsosr.results import Result

if TYPE_CHECKING:
    from _csv import Writer

COLUMNS = ("path", "status", "label", "best_class", "confidence", "unknown_score", "note", "root", "taken")
"""A table that has all of these columns is taken for a table of results."""
RANK_COLUMNS = ("rank", "exported_label")
"""`exported_label` repeats the label, so that an import can see which labels were edited."""
_RANK_CELLS = {rank: rank.name.lower() for rank in Rank} | {Rank.SUGGESTED: ""}
FIELD_PREFIX = "field."
MISSING_NOTE = "The file is gone or now holds another picture."

NO_VALUE = re.compile(
    r"n/?a|<na>|nan|null|\\n|#(n/a|(value|ref|div/0|num|null|spill)!|name\?)", re.IGNORECASE
)
"""The ways in which R, pandas, databases and spreadsheets write a missing value. "None" is not among them,
because it is a usual class in inspection.
"""
THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_NUMBER = re.compile(r"-?(0|[1-9]\d*)(?P<fraction>([.,]\d+)?([eE][+-]\d+)?)", re.ASCII)
# Text that already has the apostrophe gets one more, so that taking one off always restores it.
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def table_writer(stream: BinaryIO) -> "Writer":
    """UTF-8 with no byte order mark. A byte of a file name that is not UTF-8 is spelt as an escape."""
    return csv.writer(codecs.getwriter("utf-8")(stream, "backslashreplace"))


@contextmanager
def new_table(path: Path) -> Iterator[BinaryIO]:
    """A file for a spreadsheet. Without the byte order mark, Excel reads it in the system's old code page."""
    with path.open("wb") as file:
        file.write(codecs.BOM_UTF8)
        yield file


def write_csv(
    results: Iterable[Result], stream: BinaryIO, header: bool = True, fields: Sequence[str] = ()
) -> None:
    """`fields` are the names of those that get a column."""
    writer = table_writer(stream)
    if header:
        more = "subject_score", "box", "camera", "event", *RANK_COLUMNS, *field_headings(fields)
        writer.writerow(COLUMNS + more)
    writer.writerows(
        (
            guard_path(result.relative),
            *verdict_cells(result),
            *source_cells(result),
            result.subject_score,
            result.box and " ".join(f"{edge:.4f}" for edge in result.box),
            guard(result.camera),
            guard(result.event),
            *rank_cells(result),
            *(fields and field_cells(result, fields)),
        )
        for result in results
    )


def verdict_cells(result: Result) -> tuple[object, ...]:
    """The cells from `status` to `unknown_score`. The score is not rounded, as many lie close to 0 or 1."""
    confidence = None if result.confidence is None else f"{result.confidence:.4f}"
    return result.status, guard(result.label), guard(result.best_class), confidence, result.unknown_score


def source_cells(result: Result) -> tuple[object, ...]:
    """The cells `note`, `root` and `taken`.

    The time is in whole seconds, because Excel would otherwise hide its date and hour.
    """
    note = MISSING_NOTE if result.missing else guard(result.note)
    return note, guard_path(str(result.root)), result.taken and result.taken.replace(microsecond=0)


def box_cell(result: Result) -> str:
    """An object's edges with all their decimals, since an import finds the object by them."""
    return " ".join(f"{edge:.6f}" for edge in result.box) if result.is_object and result.box else ""


def rank_cells(result: Result) -> tuple[str, str]:
    return _RANK_CELLS[result.rank], guard(result.label)


def field_names(results: Iterable[Result]) -> list[str]:
    return sorted({name for result in results for name in result.fields})


def field_headings(names: Iterable[str]) -> list[str]:
    return [FIELD_PREFIX + name for name in names]


def field_cells(result: Result, names: Iterable[str]) -> list[str]:
    return [field_cell(result.fields[name]) if name in result.fields else "" for name in names]


def field_cell(value: FieldValue) -> str:
    """Text gets an apostrophe if it would run as a formula, lose its spaces or come back as a number."""
    if not isinstance(value, str):
        return str(value)
    return f"'{value}" if value and (_FORMULA.match(value) or field_in(value) != value) else value


def field_in(cell: str) -> FieldValue | None:
    """The value that `field_cell` wrote, as a spreadsheet or R may have saved it again.

    007 stays text, and so do 1,200 and 1.200, whose sign may mark thousands or decimals.
    """
    if cell.startswith("'"):
        return cell[1:]
    if not (cell := cell.strip()) or NO_VALUE.fullmatch(cell):
        return None
    if not (number := _NUMBER.fullmatch(cell)):
        return cell
    value = float(cell.replace(",", "."))
    if not isfinite(value) or (THOUSANDS.fullmatch(cell) and str(value) != cell):
        return cell
    return value if number["fraction"] else int(cell)


@lru_cache(4096)
def guard(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unguard(cell: str) -> str:
    """The text that a cell stood for before it was kept from running as a formula."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def guard_path(path: str) -> str:
    """Put `./` before a path that would run as a formula, or lose its leading space.

    Unlike an apostrophe, that leaves a path that still opens.
    """
    return f"./{path}" if _FORMULA.match(path) or path[:1].isspace() else path
