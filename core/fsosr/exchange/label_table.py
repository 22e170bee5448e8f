"""Reads the rows of a CSV or JSON Lines table of labels, as spreadsheets and scripts write them."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

from bs4.dammit import UnicodeDammit

from fsosr.errors import UserError
from fsosr.exchange.csv_table import unguard

# The headings that each field may have, best first, without case, spaces or punctuation.
_HEADINGS = {
    "path": ("path", "filepath", "imagepath", "filename", "file", "imagename", "image"),
    "label": ("label", "class", "classname", "category", "species"),
    "status": ("status",),
    "best_class": ("bestclass",),
    "root": ("root",),
    "note": ("note",),
}
# Tried in order if there is no byte order mark. The second is Excel's plain "CSV" in western locales.
_ENCODINGS = ["utf-8", "cp1252"]
_DELIMITERS = ",;\t|"
_TITLE_ROWS = 20


class Row(NamedTuple):
    line: int
    path: str = ""
    label: str = ""
    status: str = ""
    best_class: str = ""
    root: str = ""
    note: str = ""


def read_rows(table: Path) -> list[Row]:
    try:
        text = UnicodeDammit(table.read_bytes(), user_encodings=_ENCODINGS).unicode_markup or ""
    except OSError as error:
        raise UserError(f"{table} cannot be read ({error.strerror}); check its name.") from error
    is_json = table.suffix.lower() in (".json", ".jsonl") or text.lstrip().startswith("{")
    rows = _json_rows(table, text) if is_json else _csv_rows(table, text)
    return [row for row in rows if row.path or row.label]


def _fields(headings: Iterable[str]) -> dict[str, int]:
    """The position of each field that these headings have."""
    plain = [re.sub(r"[\W_]", "", heading).casefold() for heading in headings]
    return {
        field: positions[0]
        for field, names in _HEADINGS.items()
        if (positions := [plain.index(name) for name in names if name in plain])
    }


def _csv_rows(table: Path, text: str) -> Iterator[Row]:
    lines = io.StringIO(text, newline="").readlines()
    line, delimiter, headings = _find_headings(table, lines)
    fields, above = _fields(headings), line
    # Strict, or a quote that is never closed would take all later rows into one label.
    reader = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            if any(cells[len(headings) :]):
                raise csv.Error("more cells than headings")
            found = {field: unguard(cells[at].strip()) for field, at in fields.items() if at < len(cells)}
            yield Row(line + 1, **found)
            line = above + reader.line_num
    except csv.Error as error:
        raise UserError(f"Line {line + 1} of {table} is not CSV ({error}); check its quotes.") from error


def _find_headings(table: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """The line of the headings, the delimiter that reveals them, and the headings."""
    for (line, text), delimiter in product(enumerate(lines[:_TITLE_ROWS], start=1), _DELIMITERS):
        headings = next(csv.reader([text[: csv.field_size_limit()]], delimiter=delimiter))
        if {"path", "label"} <= _fields(headings).keys():
            return line, delimiter, headings
    raise UserError(f"{table} has no columns headed path and label; add those headings, and save it as CSV.")


def _json_rows(table: Path, text: str) -> Iterator[Row]:
    for line, record in enumerate(io.StringIO(text, newline=None), start=1):
        if not record.strip():
            continue
        try:
            values = json.loads(record, parse_int=str, parse_float=str)
        except json.JSONDecodeError:
            values = None
        if not isinstance(values, dict):
            raise UserError(f"Line {line} of {table} is not a JSON object; write one object on each line.")
        cells = ["" if value is None else value for value in values.values()]
        found = {field: cells[at] for field, at in _fields(values).items()}
        if "path" not in found or not all(isinstance(cell, str) for cell in found.values()):
            raise UserError(f"Line {line} of {table} needs a path and a label, each as one text; correct it.")
        yield Row(line, **{field: cell.strip() for field, cell in found.items()})
