"""Reads a source of labels as a table: delimited text, a workbook, JSON, class folders or XMP keywords."""

import csv
import io
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path, PurePath, PurePosixPath
from typing import Any
from zipfile import BadZipFile, ZipFile

from msgspec import Struct, field
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from fsosr.errors import UserError
from fsosr.exchange.documents import checked, read_text, reading
from fsosr.exchange.importing.camtrap_dp import is_package, observation_table
from fsosr.exchange.importing.class_names import ClassNames
from fsosr.exchange.importing.entries import KEYWORD_RECORD
from fsosr.exchange.importing.matching import KnownImages
from fsosr.exchange.importing.table import (
    LABEL,
    SEVERAL,
    ColumnChoice,
    Row,
    Table,
    heading_row,
    is_image_name,
    plain,
    trimmed,
)
from fsosr.exchange.mapping import Originals, mapping_beside
from fsosr.exchange.xmp import PARENT, DamagedXmp, Xmp, xmp_of
from fsosr.images.decode import UnreadableImage
from fsosr.progress import OnProgress, tracked
from fsosr.results import Status
from fsosr.wording import counted

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_DELIMITERS = ",;\t|"
_TITLE_ROWS = 20
_LABEL_FILES = "metadata.jsonl", "labels.json", "tasks.json"
"""Where the exports that have no folder for each class keep their labels."""
# Numbers stay as they were written.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)
_Object = dict[str, Any]


def read_table(file: Path, choice: ColumnChoice) -> Table:
    """`file` may also be the folder of an export."""
    with reading(file):
        if is_package(file):
            return observation_table(file)
        if file.is_dir():
            listed = next(filter(Path.is_file, (file / name for name in _LABEL_FILES)), None)
            table = read_table(listed, choice) if listed else _folder_table(file)
            table.originals = Originals.near(file)
            return table
        if file.suffix.lower() == ".zip":
            return _archive_table(file)
        if file.suffix.lower() in WORKBOOK_SUFFIXES:
            return _workbook_table(file, choice)
        text, encoding = read_text(file, "save it as CSV UTF-8, or as a workbook")
        is_json = file.suffix.lower() in (".json", ".jsonl", ".ndjson") or text.lstrip().startswith(
            ("{", "[{")
        )
        table = _json_table(file, text) if is_json else _delimited_table(file, text, choice)
    if not encoding.lower().startswith(("utf", "ascii")):
        table.notes = [f"The text was read as {encoding}. If names look wrong, save the table as CSV UTF-8."]
    return table


def _delimited_table(file: Path, text: str, choice: ColumnChoice) -> Table:
    """Split at the delimiter that reveals the headings."""
    lines = io.StringIO(text, newline="").readlines()
    tops = {each: [_split(line, each) for line in lines[:_TITLE_ROWS]] for each in _DELIMITERS}
    delimiter = max(tops, key=lambda each: heading_row(tops[each], choice)[0])
    above = heading_row(tops[delimiter], choice)[1]
    return _headed(file, _records(file, lines, above, delimiter), len(lines) - above)


def _workbook_table(file: Path, choice: ColumnChoice) -> Table:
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
    # The last part of a score is the number of columns. Without it, the first sheet that fits wins.
    sheet = max(sheets, key=lambda each: found[each][0][:-1])
    above = found[sheet][1]
    rows = _texts(sheet)
    if merged:
        _fill_down(rows, sheet)
    table = _headed(file, enumerate(rows[above:], start=above + 1), len(rows) - above)
    if sum(bool(each.height) for each in sheets) > 1:
        table.notes = [f"Of the workbook's sheets, only {sheet.name!r} was read."]
    return table


def _folder_table(folder: Path) -> Table:
    if any((folder / name).is_file() for name in ("annotations.json", "data.yaml")):
        raise UserError(f"{folder} is not a list of labels but of boxes; import it as boxes.")
    return _class_folders(folder, [file.relative_to(folder) for file in sorted(folder.rglob("*"))])


def _archive_table(file: Path) -> Table:
    try:
        with ZipFile(file) as archive:
            table = _class_folders(file, map(PurePosixPath, archive.namelist()))
    except BadZipFile as error:
        raise UserError(f"{file} cannot be read as a zip archive ({error}); save it again.") from error
    if mapping_beside(file).is_file():
        table.originals = Originals.read(mapping_beside(file))
    return table


def _class_folders(source: Path, files: Iterable[PurePath]) -> Table:
    """An image's label is the folder that it is in now. CVAT keeps those without one in `no_label`."""
    records = [
        (0, {"path": file.name, "label": "" if file.parent.name == "no_label" else file.parent.name})
        for file in files
        if is_image_name(file.name) and not any(part.startswith(".") for part in file.parts)
    ]
    if not records:
        raise UserError(f"{source} has no images in folders of classes; choose a table of labels.")
    return Table.of_records(records)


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
    """The sheet's cells as text. A workbook stores 7 as 7.0, which is turned back."""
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


def _json_table(file: Path, text: str) -> Table:
    """From a record on each line, a list of records, Label Studio's tasks or FiftyOne's labels."""
    records = [
        (line, {key: cell if type(cell) is str else _cell(cell) for key, cell in record.items()})
        for line, value in _values(file, text)
        for record in _json_records(value, file)
    ]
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


def _json_records(value: Any, file: Path) -> list[_Object]:
    if isinstance(value, list):
        return [record for each in value for record in _json_records(each, file)]
    if not isinstance(value, dict):
        raise UserError(f"{file} is not a list of labels; give each record a path and a label.")
    if any(isinstance(value.get(key), list) for key in ("images", "shapes")):
        raise UserError(f"{file} is not a list of labels but of boxes; import it as boxes.")
    if isinstance(value.get("labels"), dict):
        return _fiftyone(value["labels"], checked(value.get("classes") or [], list[str], file), file)
    return [_label_studio(checked(value, _Task, file)) if isinstance(value.get("data"), dict) else value]


def _fiftyone(labels: _Object, classes: list[str], file: Path) -> list[_Object]:
    """Each label is a name, or its number in `classes`."""
    names, records = {str(number): name for number, name in enumerate(classes)}, []
    for stem, label in zip(labels, map(_cell, labels.values()), strict=True):
        if names and label.isdecimal() and label not in names:
            raise UserError(f"{file} gives {stem!r} a number that none of its classes has; mend it.")
        records.append({"path": stem, "label": names.get(label, label)})
    return records


class _Value(Struct):
    choices: list[str] = []


class _Choice(Struct):
    from_name: str = ""
    type: str = ""
    value: _Value = field(default_factory=_Value)


class _Annotation(Struct):
    result: list[_Choice]
    was_cancelled: bool = False


class _Task(Struct):
    data: _Object
    annotations: list[_Annotation] = []
    predictions: Any = None


def _label_studio(task: _Task) -> _Object:
    """A column for each question. Predictions are nobody's answer."""
    answers = [each for each in task.annotations if not each.was_cancelled]
    choices: dict[str, list[str]] = {}
    for result in (result for answer in answers for result in answer.result):
        if result.type == "choices":
            choices.setdefault(result.from_name, []).extend(result.value.choices)
    return {**task.data, **choices, "status": Status.SUGGESTED if task.predictions and not answers else ""}


_PATH, _NO_PARENT = "path", "keywords"


def keyword_table(folder: Path, known: KnownImages, on_progress: OnProgress) -> Table:
    start = f"{folder.resolve().as_posix().rstrip('/')}/"
    files = (known.path(index) for index, digest in enumerate(known.digest) if digest)
    paths = [path for path in files if path.startswith(start)]
    if not paths:
        raise UserError(f"The session has no images in {folder}; scan it, or choose a file of labels.")
    names, records, damaged = ClassNames(known.classes), [], []
    for path in tracked("Reading keywords", paths, on_progress, len(paths)):
        try:
            xmp = xmp_of(Path(path))
            records.append(_by_parent(xmp, names) | {_PATH: path, KEYWORD_RECORD: xmp.exported.record})
        except (DamagedXmp, UnreadableImage):
            damaged.append(path)
    uses = Counter(
        heading for record in records for heading in record if heading not in (_PATH, KEYWORD_RECORD)
    )
    if not uses:
        raise UserError(
            f"No image in {folder} has keywords; have your photo manager write them to the files."
        )
    table = Table.of_records([(0, record) for record in records])
    usual = (PARENT, *LABEL)
    table.label_headings = sorted(
        uses, key=lambda each: (plain(each) not in usual, each == _NO_PARENT, -uses[each], each)
    )
    if damaged:
        table.notes = [f"The keywords of {counted(len(damaged))} cannot be read, such as {damaged[0]!r}."]
    return table


def _by_parent(xmp: Xmp, names: ClassNames) -> dict[str, str]:
    """`Species|Canids|fox` is `fox` in the column `Species`. digiKam lists each parent by itself too."""
    exported = xmp.exported
    # Suggestions are skipped here only without a record, since a record gives the rank of each label.
    suggested = () if exported.record else exported.suggested
    keywords = [each for each in xmp.keywords if not (each[0] == PARENT and each[-1] in suggested)]
    parents = {keyword[:end] for keyword in keywords for end in range(1, len(keyword))}
    columns: dict[str, list[str]] = {}
    for keyword in dict.fromkeys(keywords):
        if keyword not in parents:
            columns.setdefault(keyword[0] if keyword[1:] else _NO_PARENT, []).append(keyword[-1])
    # Keywords without a parent are about anything: the place, the weather, the photographer.
    if classes := [word for word in columns.get(_NO_PARENT, []) if names.existing(word)]:
        columns[_NO_PARENT] = classes
    return {heading: SEVERAL.join(words) for heading, words in columns.items()}
