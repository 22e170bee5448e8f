"""Reads the rows of a CSV or JSON Lines table of labels, as spreadsheets and scripts write them."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from charset_normalizer import from_bytes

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
# What Excel saves: "CSV UTF-8", "Unicode Text" and, in western locales, plain "CSV".
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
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
        decoded = from_bytes(table.read_bytes(), cp_isolation=_ENCODINGS).best()
    except OSError as error:
        raise UserError(f"{table} cannot be read ({error.strerror}); check its name.") from error
    if decoded is None:
        raise UserError(f"{table} is not a text table; save it as CSV UTF-8.")
    text = str(decoded)
    rows = _json_rows(table, text) if text.lstrip().startswith("{") else _csv_rows(table, text)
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
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        try:
            for headings in islice(reader, _TITLE_ROWS):
                fields = _fields(headings)
                if {"path", "label"} <= fields.keys():
                    for cells in reader:
                        found = {field: cells[at] for field, at in fields.items() if at < len(cells)}
                        yield Row(reader.line_num, **{f: unguard(cell.strip()) for f, cell in found.items()})
                    return
        except csv.Error as error:
            raise UserError(f"Line {reader.line_num} of {table} is not CSV ({error}); correct it.") from error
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
