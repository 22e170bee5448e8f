"""Reads delimited text and workbooks, as spreadsheets and scripts save them."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from fsosr.errors import UserError
from fsosr.exchange.importing.headings import heading_row, is_image_name
from fsosr.exchange.importing.table import ColumnChoice, Row, Table, trimmed

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_DELIMITERS = ",;\t|"
_TITLE_ROWS = 20


def delimited_table(file: Path, text: str, choice: ColumnChoice) -> Table:
    """Split at the delimiter that reveals the headings."""
    lines = io.StringIO(text, newline="").readlines()
    tops = {each: [_split(line, each) for line in lines[:_TITLE_ROWS]] for each in _DELIMITERS}
    delimiter = max(tops, key=lambda each: heading_row(tops[each], choice)[0])
    above = heading_row(tops[delimiter], choice)[1]
    return _headed(file, _records(file, lines, above, delimiter), len(lines) - above)


def workbook_table(file: Path, choice: ColumnChoice) -> Table:
    """The sheet that has the best headings."""
    try:
        with CalamineWorkbook.from_path(file) as book:
            # The library cannot tell which of OpenDocument's cells are merged.
            merged = file.suffix.lower() != ".ods"
            sheets = [book.get_sheet_by_name(name, load_merged_cells=merged) for name in book.sheet_names]
    except CalamineError as error:
        raise UserError(
            f"{file} cannot be read as a workbook ({error}); save it again, or as CSV."
        ) from error
    found = {sheet: heading_row(_texts(sheet, _TITLE_ROWS), choice) for sheet in sheets}
    # The width is left out, so that the first of several sheets that fit is the one taken.
    sheet = max(sheets, key=lambda each: found[each][0][:-1])
    above = found[sheet][1]
    rows = _texts(sheet)
    if merged:
        _fill_down(rows, sheet)
    table = _headed(file, enumerate(rows[above:], start=above + 1), len(rows) - above)
    if sum(bool(each.height) for each in sheets) > 1:
        table.notes = [f"Of the workbook's sheets, only {sheet.name!r} was read."]
    return table


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True), [])


def _records(file: Path, lines: list[str], above: int, delimiter: str) -> Iterator[Row]:
    # Strict, or a quote that is never closed would take all later rows into one label.
    reader = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = above + 1
    try:
        for cells in reader:
            yield line, cells
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"Line {line} of {file} is not CSV ({error}); check its quotes.") from error


def _texts(sheet: CalamineSheet, count: int | None = None) -> list[list[str]]:
    """A workbook keeps 7 as 7.0."""
    return [
        [str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in row]
        for row in sheet.to_python(skip_empty_area=False, nrows=count)
    ]


def _fill_down(rows: list[list[str]], sheet: CalamineSheet) -> None:
    """A cell that is merged over several rows, such as a site's name, belongs to each of them."""
    for (top, column), (bottom, _) in sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]


def _headed(file: Path, rows: Iterator[Row], length: int) -> Table:
    """The first row gives the headings, unless it is about an image already."""
    first = next(rows, (0, []))
    names: Sequence[str] = [trimmed(cell) for cell in first[1]]
    if not any(names):
        raise UserError(f"{file} is empty; choose a table with a path and a label in each row.")
    if any(map(is_image_name, names)):
        names, rows = [""] * len(names), chain([first], rows)
    headings = [name or f"column {number}" for number, name in enumerate(names, start=1)]
    return Table(headings, _squared(file, rows, len(headings)), length)


def _squared(file: Path, rows: Iterable[Row], width: int) -> Iterator[Row]:
    for line, cells in rows:
        if len(cells) > width and any(map(trimmed, cells[width:])):
            raise UserError(f"Line {line} of {file} has more cells than headings; check its quotes.")
        # EcoTaxa's second row gives each column's type.
        if cells and cells[0] not in ("[t]", "[f]"):
            yield line, cells if len(cells) >= width else [*cells, *[""] * (width - len(cells))]
