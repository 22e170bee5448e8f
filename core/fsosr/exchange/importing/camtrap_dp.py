"""Reads a Camtrap DP package: its observations as labels, and its deployments as rows of stations."""

import csv
import io
from bisect import bisect, bisect_left
from collections import defaultdict
from datetime import datetime
from operator import itemgetter
from pathlib import Path
from posixpath import commonpath, dirname
from urllib.parse import unquote

from msgspec import Struct

from fsosr.errors import UserError
from fsosr.exchange.csv_table import FIELD_PREFIX, unguard
from fsosr.exchange.documents import checked, read_json, read_text
from fsosr.exchange.importing.table import Table
from fsosr.labels import Rank, status_of
from fsosr.survey.records import COUNT, LIFE_STAGE, NOTE, SEX

DESCRIPTOR = "datapackage.json"
FIELD_COLUMNS = {COUNT: "count", SEX: "sex", LIFE_STAGE: "lifeStage", NOTE: "observationComments"}
CLASS_TAG, RANK_TAG = "class", "rank"
"""fsgui's own export keeps these in `observationTags`, with every field that has no column."""

_NEEDED = {
    "deployments": ("deploymentID",),
    "media": ("mediaID", "deploymentID", "timestamp", "filePath"),
    "observations": ("deploymentID", "observationLevel", "observationType", "eventStart", "eventEnd"),
}
_NO_VALUE = "", "NA", "NaN", "nan"
_TIME = itemgetter(0)

_Row = dict[str, str]


class _Resource(Struct):
    name: str = ""
    path: str | list[str] = ""


class _Package(Struct):
    resources: list[_Resource]


def is_package(source: Path) -> bool:
    return source.name == DESCRIPTOR or (source / DESCRIPTOR).is_file()


def observation_table(source: Path) -> Table:
    """A row for each observation of a file.

    An observation of a whole event gives a row for each of the event's files, unless one of those has an
    observation of its own that is at least as trusted.
    """
    media = {row["mediaID"]: row for _, row in _read(source, "media")}
    observations = [
        row for _, row in _read(source, "observations") if row["observationType"] != "unclassified"
    ]
    own = [row for row in observations if row["observationLevel"] == "media" and row.get("mediaID") in media]
    records = [_record(media[row["mediaID"]], row, True) for row in own]
    best_rank = {row["mediaID"]: _rank(row) for row in sorted(own, key=_rank, reverse=True)}
    by_deployment = defaultdict(list)
    for moment, file in sorted(
        ((_moment(each["timestamp"], source), each) for each in media.values()), key=_TIME
    ):
        by_deployment[file["deploymentID"]].append((moment, file))
    for row in (row for row in observations if row["observationLevel"] == "event"):
        start, end = (_moment(row[name], source) for name in ("eventStart", "eventEnd"))
        timed = by_deployment[row["deploymentID"]]
        files = [
            file for _, file in timed[bisect_left(timed, start, key=_TIME) : bisect(timed, end, key=_TIME)]
        ]
        if all(_rank(row) < best_rank[file["mediaID"]] for file in files if file["mediaID"] in best_rank):
            records += (_record(file, row, file is files[0]) for file in files)
    if not records:
        raise UserError(f"{source} has no observation that names a file; there are no labels to take.")
    table = Table.of_records([(0, record) for record in records])
    table.notes = ["`fsgui stations`, or Stations in the window, takes the package's deployments."]
    return table


def deployment_rows(source: Path) -> list[tuple[int, _Row]]:
    """Each with the folder that holds its files, if the package has them."""
    folders = defaultdict(list)
    for _, row in _read(source, "media"):
        if not _is_remote(row["filePath"]):
            folders[row["deploymentID"]].append(dirname(row["filePath"]).lstrip("/"))
    return [
        (line, row | {"folder": commonpath(folders[row["deploymentID"]] or [""])})
        for line, row in _read(source, "deployments")
    ]


def _record(file: _Row, observation: _Row, has_fields: bool) -> _Row:
    tags = _tags(observation)
    kind, rank = observation["observationType"], _rank(observation)
    name = {"animal": observation.get("scientificName") or kind, "unknown": ""}.get(kind, kind)
    label = tags.get(CLASS_TAG, name)
    fields = {FIELD_PREFIX + name: observation.get(column, "") for name, column in FIELD_COLUMNS.items()}
    fields |= {name: value for name, value in tags.items() if name.startswith(FIELD_PREFIX)}
    return {
        "path": file.get("fileName", "") if _is_remote(file["filePath"]) else file["filePath"],
        "label": label,
        "status": "suggested" if rank is Rank.SUGGESTED else status_of(rank, bool(label)),
        "rank": rank.name.lower(),
        "exported_label": label,
        "object": "",
        "box": _edges(observation),
    } | (fields if has_fields else {})


def _rank(observation: _Row) -> Rank:
    """Whoever named a whole event may not have seen each of its files, so that label is only accepted."""
    if observation.get("classificationMethod") == "human":
        return Rank.ANSWERED if observation["observationLevel"] == "media" else Rank.ACCEPTED
    ranks = {"accepted": Rank.ACCEPTED, "suggested": Rank.SUGGESTED}
    return ranks.get(_tags(observation).get(RANK_TAG, ""), Rank.GUESSED)


def _edges(observation: _Row) -> str:
    """As the `objects` table spells a box, or "" for the whole picture. What is no number is passed on."""
    cells = [observation.get(f"bbox{name}", "") for name in ("X", "Y", "Width", "Height")]
    try:
        left, top, width, height = map(float, cells)
    except ValueError:
        return " ".join(cells).strip()
    return f"{left} {top} {min(left + width, 1)} {min(top + height, 1)}"


def _tags(observation: _Row) -> dict[str, str]:
    tags = (tag.strip().partition(":") for tag in observation.get("observationTags", "").split("|"))
    return {unquote(name): unquote(value) for name, _, value in tags}


def _is_remote(path: str) -> bool:
    return "://" in path


def _moment(cell: str, source: Path) -> float:
    try:
        return datetime.fromisoformat(cell).timestamp()
    except ValueError:
        raise UserError(f"{source} has the time “{cell}”, which is not in ISO 8601; mend it.") from None


def _read(source: Path, name: str) -> list[tuple[int, _Row]]:
    """The rows of one of its tables, with their lines. Only a file in the package's own folder is opened."""
    descriptor = source if source.name == DESCRIPTOR else source / DESCRIPTOR
    resources = checked(read_json(descriptor), _Package, descriptor).resources
    path = next((each.path for each in resources if each.name == name), "")
    file = descriptor.parent / str(path)
    if not (path and file.resolve().is_relative_to(descriptor.parent.resolve()) and file.is_file()):
        raise UserError(f"{descriptor} has no table “{name}” in its folder; choose a Camtrap DP 1.0 package.")
    reader = csv.DictReader(io.StringIO(read_text(file, "save it as CSV UTF-8")[0], newline=""), restval="")
    try:
        if lacking := [column for column in _NEEDED[name] if column not in (reader.fieldnames or ())]:
            raise UserError(f"{file} has no column “{lacking[0]}”; choose a Camtrap DP 1.0 package.")
        return [
            (
                reader.line_num,
                {key: "" if cell in _NO_VALUE else _text(key, cell) for key, cell in row.items() if key},
            )
            for row in reader
        ]
    except csv.Error as error:
        raise UserError(
            f"Line {reader.line_num} of {file} is not CSV ({error}); check its quotes."
        ) from error


def _text(column: str, cell: str) -> str:
    """A note keeps the apostrophe that guards it, as the cell of any field does."""
    return cell if column == FIELD_COLUMNS[NOTE] else unguard(cell)
