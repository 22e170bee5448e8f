"""A survey's records as camtrapR's table, and its summary as a page with tables."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache
from pathlib import Path

from fsosr.exchange.csv_table import (
    RANK_COLUMNS,
    box_cell,
    field_cell,
    guard,
    guard_path,
    new_table,
    rank_cells,
    table_writer,
)
from fsosr.exchange.export.manifest import ExportRequest, Manifest
from fsosr.exchange.export.pipeline import Format, OneFile
from fsosr.exchange.names import distinct
from fsosr.exchange.pages import render_page
from fsosr.exchange.stations_table import write_stations
from fsosr.progress import silent
from fsosr.results import Result
from fsosr.survey.effort import time_warnings
from fsosr.survey.records import USUAL_FIELDS, Record, records_of
from fsosr.survey.summary import Cell, Survey, Table, summarise
from fsosr.wording import counted

_COLUMNS = (
    *("Station", "Species", "DateTimeOriginal", "Date", "Time"),
    *("delta.time.secs", "delta.time.mins", "delta.time.hours", "delta.time.days"),
    *("Directory", "FileName", "n_images", "event", "status", "confidence", "Camera"),
    *("file_status", "object", "box", *RANK_COLUMNS),
)
"""The columns from `file_status` on describe the file that the record names, which an import labels."""
_SECONDS_IN = (60, 3600, 86400)


class EventTable(OneFile):
    """A row for each record, with the columns of camtrapR's record table."""

    def select(self, manifest: Manifest) -> None:
        _select_animals(manifest)

    def write(self, manifest: Manifest, draft: Path) -> None:
        manifest.require_some()
        records = records_of(manifest.results.values(), manifest.request.independence)
        _write_records(manifest, records, draft)
        manifest.notes.append(f"They make {counted(len(records), 'record')}.")
        manifest.notes += time_warnings(manifest.request.efforts)
        if untimed := sum(record.taken is None for record in records):
            manifest.notes.append(f"For camtrapR, remove the {counted(untimed, 'record')} without a time.")


class SurveyPage(Format):
    """One page that needs no other file and shows no picture, and each of its tables as CSV."""

    def select(self, manifest: Manifest) -> None:
        _select_animals(manifest)

    def write(self, manifest: Manifest, draft: Path) -> None:
        manifest.require_some()
        draft.mkdir()
        records, survey = _summarised(manifest)
        _write_records(manifest, records, draft / "records.csv")
        with new_table(draft / "stations.csv") as file:
            write_stations(manifest.request.efforts, file)
        for table in (*survey.shown, survey.history):
            _write_table(table, draft / f"{table.name}.csv")
        page = render_page("export/survey.html", survey=survey)
        (draft / "index.html").write_text(page, "utf-8", "backslashreplace")
        manifest.notes += [survey.basis[0], *survey.warnings]


def survey_of(request: ExportRequest) -> Survey:
    """What the page would show."""
    manifest = Manifest(request, silent)
    _select_animals(manifest)
    return _summarised(manifest)[1]


def _select_animals(manifest: Manifest) -> None:
    """Keep the labelled frames that are not background.

    A missing file stays in, since the animal was there even if its card is back in the camera.
    """
    for index, result in list(manifest.results.items()):
        if not manifest.request.counts_as_labelled(result):
            manifest.leave_out_unlabelled(index)
        elif result.is_background:
            manifest.leave_out(index, "of the background class")
        elif not (result.scanned or result.event):
            manifest.leave_out(index, "examples")


def _summarised(manifest: Manifest) -> tuple[list[Record], Survey]:
    request = manifest.request
    records = records_of(manifest.results.values(), request.independence)
    others = (result for index, result in enumerate(request.results) if index not in manifest.results)
    return records, summarise(records, request.efforts, others, request.independence)


def _write_table(table: Table, path: Path) -> None:
    with new_table(path) as file:
        rows: list[Sequence[Cell]] = [table.headings, *table.rows]
        table_writer(file).writerows(
            [guard(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
        )


def _write_records(manifest: Manifest, records: Sequence[Record], path: Path) -> None:
    own = sorted({name for record in records for name in record.fields}.difference(USUAL_FIELDS))
    fields = [*USUAL_FIELDS, *own]
    with new_table(path) as file:
        writer = table_writer(file)
        writer.writerow([*_COLUMNS, *map(guard, distinct(fields, str, _COLUMNS))])
        writer.writerows(_rows(manifest.track("Writing the records", records, every=1000), fields))


def _rows(records: Iterable[Record], fields: Sequence[str]) -> Iterator[tuple[object, ...]]:
    directory = cache(lambda root, folder: guard_path(str(root / folder)))
    last_seen: dict[tuple[str, str], datetime] = {}
    for record in records:
        first, surest, (folder, _, name) = record.first, record.surest, record.first.relative.rpartition("/")
        times: tuple[object, ...] = (None,) * 7
        if taken := record.taken:
            key = record.station, record.species
            seconds = int((taken - last_seen.get(key, taken)).total_seconds())
            last_seen[key] = taken
            times = (
                taken,
                taken.date(),
                taken.time(),
                seconds,
                *(round(seconds / unit, 1) for unit in _SECONDS_IN),
            )
        yield (
            guard(record.station),
            guard(record.species),
            *times,
            directory(first.root, folder),
            guard_path(name),
            record.files,
            guard(first.event),
            surest.status,
            None if surest.confidence is None else f"{surest.confidence:.4f}",
            guard(_camera(first)),
            first.status,
            first.object_id,
            box_cell(first),
            *rank_cells(first),
            *(field_cell(record.fields[each]) if each in record.fields else "" for each in fields),
        )


def _camera(result: Result) -> str:
    """In camtrapR's layout, `Station/Camera`, it is the folder below the station's."""
    return result.camera.removeprefix(f"{result.station}/")
