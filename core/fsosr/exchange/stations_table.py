"""The table of stations, with a row for each deployment: writing it, and reading it as people save it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, time, timedelta
from math import isfinite
from pathlib import Path
from typing import BinaryIO

from fsosr.errors import UserError
from fsosr.exchange.csv_table import guard, guard_path, table_writer, unguard
from fsosr.exchange.importing.camtrap_dp import deployment_rows, is_package
from fsosr.exchange.importing.sources import read_table
from fsosr.exchange.importing.table import ColumnChoice, plain, trimmed
from fsosr.images.capture import parse_time
from fsosr.scenes.stations import Deployment
from fsosr.survey.effort import Effort

_HEADINGS = {
    "station": ("station", "locationname", "locationid", "deploymentid", "site"),
    "folder": ("folder",),
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "lon", "long", "lng"),
    "start": ("start", "deploymentstart", "setupdate", "startdate"),
    "end": ("end", "deploymentend", "retrievaldate", "enddate"),
    "utc_offset": ("utcoffset",),
    "clock_offset": ("clockoffset",),
}
"""The headings that each column may have: ours first, then Camtrap DP's, camtrapR's and the short ones."""
_CAMERA_HEADINGS = "camera", "cameraid"
_LIMITS = {"latitude": 90, "longitude": 180, "clock_offset": 100 * 366 * 86_400}
_YEAR_LAST = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4})(.*)")
_ZONE = re.compile(r"(?:UTC|GMT)? ?(?:([+-]?)(\d\d?)(?::?([0-5]\d))?(?::00)?)?|Z", re.IGNORECASE)
_ZONE_OF_TIME = re.compile(r":\d\d ?(Z|[+-]\d\d:?\d\d)$")
_YEARS = range(1971, 2100)
_PROBLEM = re.compile(r"(problem\d+)(?:from|to)")
_END_OF_DAY, _SECOND = time(23, 59, 59), timedelta(seconds=1)


def write_stations(efforts: Iterable[Effort], stream: BinaryIO) -> None:
    writer = table_writer(stream)
    writer.writerow(_HEADINGS)
    for each in sorted((effort.deployment for effort in efforts), key=order_of):
        offset = int(each.clock_offset) if each.clock_offset % 1 == 0 else each.clock_offset
        writer.writerow([guard(each.station), guard_path(each.folder), *each[2:-1], offset])


def order_of(deployment: Deployment) -> tuple[str, datetime, str]:
    return deployment.station, deployment.start or datetime.min, deployment.folder


def read_stations(file: Path) -> list[Deployment]:
    """From a table, a workbook or a Camtrap DP package."""
    rows = deployment_rows(file) if is_package(file) else _rows(file)
    cells = [(line, named, _problems(row)) for line, row in rows if any((named := _by_name(row)).values())]
    if not any(row["station"] for _, row, _ in cells):
        raise UserError(
            f"{file} names no station; give it a column “station”, and a row for each deployment."
        )
    day_first = _is_day_first([row[end] for _, row, _ in cells for end in ("start", "end")])
    deployments = []
    for line, row, problems in cells:
        try:
            deployments += _between_problems(parse_deployment(row, day_first), problems, day_first)
        except UserError as error:
            raise UserError(f"Line {line} of {file}: {error}") from None
    has_cameras = not is_package(file) and any(plain(heading) in _CAMERA_HEADINGS for heading in rows[0][1])
    return _joined(deployments) if has_cameras else deployments


def _joined(deployments: Iterable[Deployment]) -> list[Deployment]:
    """Cameras that stand at a station together are one deployment, unless their folders or clocks differ."""
    joined: list[Deployment] = []
    for each in sorted(deployments, key=lambda each: (each.station, each.folder, each.start or datetime.min)):
        last = joined[-1] if joined else None
        if last and _camera_site(last) == _camera_site(each) and _overlap(last, each):
            joined[-1] = last._replace(end=last.end and each.end and max(last.end, each.end))
        else:
            joined.append(each)
    return joined


def _camera_site(deployment: Deployment) -> tuple[str, str, float]:
    return deployment.station, deployment.folder, deployment.clock_offset


def _overlap(first: Deployment, second: Deployment) -> bool:
    return (second.start or datetime.min) <= (first.end or datetime.max)


def parse_deployment(cells: Mapping[str, str], day_first: bool | None = None) -> Deployment:
    """From the text of each field. A date with the year last needs `day_first`, unless it has dots."""
    folder = cells["folder"].replace("\\", "/").removeprefix("./").rstrip("/")
    if not cells["station"]:
        raise UserError("A deployment needs the name of its station.")
    if ".." in folder.split("/") or re.match(r"/|\w:", folder):
        raise UserError(f"The folder “{folder}” must be given from the scanned folder down.")
    start, end = _time(cells["start"], day_first, time.min), _time(cells["end"], day_first, _END_OF_DAY)
    if start and end and end < start:
        raise UserError(f"The deployment ends on {end}, before it starts.")
    in_start = _ZONE_OF_TIME.search(cells["start"])
    latitude, longitude, clock_offset = (_number(name, cells[name]) for name in _LIMITS)
    zone = _zone(cells["utc_offset"] or (in_start[1] if in_start else ""))
    return Deployment(cells["station"], folder, latitude, longitude, start, end, zone, clock_offset or 0)


def _rows(file: Path) -> list[tuple[int, dict[str, str]]]:
    table = read_table(file, ColumnChoice(path="station"))
    return [(line, dict(zip(table.headings, cells, strict=False))) for line, cells in table.rows]


def _problems(row: Mapping[str, str]) -> list[tuple[str, str]]:
    """The cells of camtrapR's columns `Problem1_from`, `Problem1_to` and so on: when the camera failed."""
    cells = {
        plain(heading): trimmed(cell) for heading, cell in row.items() if trimmed(cell) not in ("", "NA")
    }
    names = dict.fromkeys(found[1] for found in map(_PROBLEM.fullmatch, cells) if found)
    return [(cells.get(f"{name}from", ""), cells.get(f"{name}to", "")) for name in names]


def _between_problems(
    deployment: Deployment, problems: Iterable[tuple[str, str]], day_first: bool | None
) -> list[Deployment]:
    """A deployment for each stretch of time in which the camera ran."""
    stretches = [deployment]
    for first, last in problems:
        start, end = _time(first, day_first, time.min), _time(last, day_first, _END_OF_DAY)
        if not (start and end and start <= end):
            raise UserError("A problem needs both of its dates, with the earlier one first.")
        before = [each._replace(end=min(each.end or start, start - _SECOND)) for each in stretches]
        after = [each._replace(start=max(each.start or end, end + _SECOND)) for each in stretches]
        stretches = [
            each for each in before + after if (each.start or datetime.min) <= (each.end or datetime.max)
        ]
    return stretches


def _by_name(row: Mapping[str, str]) -> dict[str, str]:
    cells = {plain(heading): unguard(trimmed(cell)) for heading, cell in row.items()}
    filled = {
        name: [cells[each] for each in headings if cells.get(each)] for name, headings in _HEADINGS.items()
    }
    # R writes NA in an empty cell, but a station may have that name.
    return {
        name: "" if not each or (each[0] == "NA" and name not in ("station", "folder")) else each[0]
        for name, each in filled.items()
    }


def _number(name: str, cell: str) -> float | None:
    try:
        number = float(cell.replace(",", ".").replace("−", "-")) if cell else None
    except ValueError:
        number = float("nan")
    if number is not None and not (isfinite(number) and abs(number) <= _LIMITS[name]):
        unit = "a number of seconds" if name == "clock_offset" else f"decimal degrees up to ±{_LIMITS[name]}"
        raise UserError(f"The {name} must be {unit}, not “{cell}”.")
    return number


def _zone(cell: str) -> str:
    if not cell:
        return ""
    found = _ZONE.fullmatch(cell.replace("−", "-"))
    if not found or int(found[2] or 0) > 14:
        raise UserError(f"The utc_offset must be written like +01:00, not “{cell}”.")
    return f"{found[1] or '+'}{int(found[2] or 0):02}:{found[3] or '00'}"


def _is_day_first(cells: Sequence[str]) -> bool | None:
    """Whether the table's dates start with the day, or None if there is no telling.

    A spreadsheet saves dates in the order of its country, so one number above 12 settles it for the whole
    table.
    """
    dates = list(filter(None, map(_YEAR_LAST.match, cells)))
    first, second = (any(int(date[place]) > 12 for date in dates) for place in (1, 3))
    return None if first == second else first


def _time(cell: str, day_first: bool | None, hour: time) -> datetime | None:
    """`hour` is for a date that comes without one."""
    if not cell:
        return None
    text = cell
    if found := _YEAR_LAST.match(cell):
        first, separator, second, year, rest = found.groups()
        if day_first is None and separator != "." and first != second:
            raise UserError(f"It is not clear whether “{cell}” starts with the day; write it as 2025-05-31.")
        day, month = (first, second) if day_first or separator == "." else (second, first)
        text = f"{year}-{month}-{day}{rest}"
    parsed = parse_time(text) or parse_time(f"{text} {hour}")
    if parsed is None or parsed.year not in _YEARS:
        raise UserError(f"“{cell}” is not a date; write it as 2025-05-31 or 2025-05-31 14:00.")
    return parsed.replace(microsecond=0)
