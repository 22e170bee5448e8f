"""Reads JSON: a record on each line, a list of records, Label Studio's tasks or FiftyOne's labels."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fsosr.errors import UserError
from fsosr.exchange.importing.table import SEVERAL, Table
from fsosr.results import Status

Record = dict[str, Any]

# Numbers stay as they were written.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)


def json_table(file: Path, text: str) -> Table:
    try:
        records = [(line, _flat(record)) for line, value in _values(file, text) for record in _records(value)]
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise UserError(f"{file} is not a list of labels; give each record a path and a label.") from error
    if not records:
        raise UserError(f"{file} is empty; choose a table with a path and a label in each row.")
    return Table.of_records(records)


def _cell(value: Any) -> str:
    """A JSON value as a cell. Label Studio wraps several choices in an object."""
    if isinstance(value, dict):
        return _cell(value.get("choices") or value.get("label"))
    if isinstance(value, list):
        return SEVERAL.join(dict.fromkeys(map(_cell, value)))
    return "" if value is None else str(value)


def _values(file: Path, text: str) -> Iterator[tuple[int, Any]]:
    """The value on each line of JSON Lines, or else the one value of the whole file, at line 0."""
    numbered = enumerate(io.StringIO(text, newline=None), start=1)
    lines = [(line, each) for line, each in numbered if each.strip()]
    one_per_line = len(lines) > 1 and lines[0][1].rstrip().endswith("}") and text.lstrip().startswith("{")
    for line, each in lines if one_per_line else [(0, text)]:
        try:
            yield line, _DECODER.decode(each)
        except json.JSONDecodeError as error:
            raise UserError(
                f"Line {line or error.lineno} of {file} is not JSON ({error.msg}); correct it."
            ) from error


def _records(value: Any) -> list[Record]:
    if isinstance(value, list):
        return [record for each in value for record in _records(each)]
    if isinstance(value.get("labels"), dict):
        return _fiftyone(value["labels"], value.get("classes"))
    if isinstance(value.get("images"), list):
        raise TypeError("COCO and MegaDetector files hold boxes")
    return [_label_studio(value) if isinstance(value.get("data"), dict) else value]


def _fiftyone(labels: Record, classes: list[str] | None) -> list[Record]:
    """Each label is a name, or its number in `classes`."""
    given = {stem: _cell(label) for stem, label in labels.items()}
    return [
        {"path": stem, "label": classes[int(label)] if classes and label.isdecimal() else label}
        for stem, label in given.items()
    ]


def _label_studio(task: Record) -> Record:
    """A column for each question. Predictions are nobody's answer."""
    answers = [each for each in task.get("annotations", []) if not each.get("was_cancelled")]
    choices: dict[str, list[str]] = {}
    for result in (result for answer in answers for result in answer["result"]):
        if result.get("type") == "choices":
            choices.setdefault(result["from_name"], []).extend(result["value"]["choices"])
    status = Status.SUGGESTED if task.get("predictions") and not answers else ""
    return {**task["data"], **choices, "status": status}


def _flat(record: Record) -> dict[str, str]:
    return {key: value if type(value) is str else _cell(value) for key, value in record.items()}
