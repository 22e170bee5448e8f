"""Reads a file of labels as a table, whatever its format."""

from pathlib import Path

from fsosr.errors import UserError
from fsosr.exchange.importing.cells import WORKBOOK_SUFFIXES, delimited_table, workbook_table
from fsosr.exchange.importing.records import json_table
from fsosr.exchange.importing.table import ColumnChoice, Table
from fsosr.exchange.text_file import read_text


def read_table(file: Path, choice: ColumnChoice) -> Table:
    try:
        if file.suffix.lower() in WORKBOOK_SUFFIXES:
            return workbook_table(file, choice)
    except OSError as error:
        raise UserError(f"{file} cannot be read ({error.strerror or error}); check its name.") from error
    text, encoding = read_text(file, "save it as CSV UTF-8, or as a workbook")
    is_json = file.suffix.lower() in (".json", ".jsonl", ".ndjson") or text.lstrip().startswith(("{", "[{"))
    table = json_table(file, text) if is_json else delimited_table(file, text, choice)
    if not encoding.lower().startswith(("utf", "ascii")):
        table.notes = [f"The text was read as {encoding}. If names look wrong, save the table as CSV UTF-8."]
    return table
