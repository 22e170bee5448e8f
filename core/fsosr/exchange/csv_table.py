"""The results as CSV text that is safe to open in a spreadsheet."""

import codecs
import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from fsosr.results import Result

if TYPE_CHECKING:
    from _csv import Writer

COLUMNS = ("path", "status", "label", "best_class", "confidence", "unknown_score", "note", "root", "taken")
"""What marks a table as one of results."""
_SUBJECT_COLUMNS = ("subject_score", "box", "camera", "event")
MISSING_NOTE = "The file is gone or now holds another picture."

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


def write_csv(results: Iterable[Result], stream: BinaryIO, header: bool = True) -> None:
    writer = table_writer(stream)
    if header:
        writer.writerow(COLUMNS + _SUBJECT_COLUMNS)
    writer.writerows(map(_cells, results))


def unguard(cell: str) -> str:
    """The text that a cell stood for before it was kept from running as a formula."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def guard(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def guard_path(path: str) -> str:
    """Unlike an apostrophe, this leaves a path that opens. It also saves a first space from being trimmed."""
    return f"./{path}" if _FORMULA.match(path) or path[:1].isspace() else path


def _cells(result: Result) -> tuple[object, ...]:
    return (
        guard_path(result.relative),
        result.status,
        guard(result.label),
        guard(result.best_class),
        None if result.confidence is None else f"{result.confidence:.4f}",
        # Scores crowd near 0 and 1, where any rounding would tie them.
        result.unknown_score,
        MISSING_NOTE if result.missing else guard(result.note),
        guard_path(str(result.root)),
        # Excel shows a time with a fraction of a second as minutes alone.
        result.taken and result.taken.replace(microsecond=0),
        result.subject_score,
        result.box and " ".join(f"{edge:.4f}" for edge in result.box),
        guard(result.camera),
        guard(result.event),
    )
