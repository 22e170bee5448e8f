"""The tables that a survey is reported with, the same in the window and on the exported page."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

from fsosr.labels import Rank
from fsosr.results import Result, Status
from fsosr.scenes.stations import Deployment
from fsosr.survey.effort import Effort, periods, time_warnings
from fsosr.survey.records import Record
from fsosr.wording import counted, listed, tallied

Cell = str | int | float | None

_DAY = timedelta(days=1)
_BY_RANK = {
    Rank.ANSWERED: "confirmed by a person",
    Rank.ACCEPTED: "accepted unseen",
    Rank.GUESSED: "guessed by another program",
    Rank.SUGGESTED: "only suggested",
}


class Table(NamedTuple):
    """`name` is that of its file. The first cell of each row says what the row is about."""

    name: str
    title: str
    explanation: str
    headings: list[str]
    rows: list[list[Cell]]


@dataclass(frozen=True)
class Survey:
    """`basis` says what the tables rest on, and `warnings` what to mend before they are published."""

    basis: list[str]
    warnings: list[str]
    species: Table
    rates: Table
    activity: Table
    confirmed: Table
    history: Table

    @property
    def shown(self) -> list[Table]:
        """The detection history is for a program to read."""
        return [self.species, self.rates, self.activity, self.confirmed]


def summarise(
    records: Sequence[Record], efforts: Sequence[Effort], others: Iterable[Result], independence: float
) -> Survey:
    """`others` are the survey's results that are in no record."""
    summary = _Summary(records, efforts)
    return Survey(
        summary.basis(independence),
        [*_unanswered(records, others), *summary.warnings()],
        summary.species(),
        summary.rates(),
        summary.activity(),
        summary.confirmed(),
        summary.history(),
    )


class _Summary:
    def __init__(self, records: Sequence[Record], efforts: Sequence[Effort]) -> None:
        self._records, self._efforts = records, efforts
        self._dated = [record for record in records if record.is_dated]
        self._species = [name for name, _ in Counter(record.species for record in records).most_common()]
        deployments = defaultdict[str, list[Deployment]](list, {record.station: [] for record in records})
        for effort in efforts:
            deployments[effort.given.station].append(effort.deployment)
        self._periods = {station: periods(deployments[station]) for station in sorted(deployments)}
        self._days = {
            station: sum((end - start) / _DAY for start, end in each)
            for station, each in self._periods.items()
        }

    def basis(self, independence: float) -> list[str]:
        ranks = Counter(record.surest.rank for record in self._records)
        joined = f"Events less than {independence:g} minutes after a record of their species join it."
        return [
            f"{counted(len(self._records), 'record')} of {len(self._species):,} species at "
            f"{counted(len(self._days), 'station')}, in {sum(self._days.values()):,.1f} camera days.",
            joined if independence else "Each species in each event is a record.",
            *([f"Their labels: {tallied({_BY_RANK[rank]: ranks[rank] for rank in Rank})}."] * bool(ranks)),
        ]

    def warnings(self) -> list[str]:
        warnings = time_warnings(self._efforts)
        if undated := len(self._records) - len(self._dated):
            warnings.append(
                f"The rates, the activity and the history lack {counted(undated, 'record')} without a "
                "trustworthy time. If the time is wrong, set the station's dates or its clock offset; "
                "a file with no time at all needs one in its name."
            )
        if unset := sorted(
            {each.given.station for each in self._efforts if not (each.given.start and each.given.end)}
        ):
            warnings.append(
                f"The camera days of {listed(unset)} run from the first frame to the last, which is too "
                "short if the camera stood longer. Set the dates of the deployments."
            )
        return warnings

    def species(self) -> Table:
        counts = Counter((record.station, record.species) for record in self._records)
        rows: list[list[Cell]] = [
            [station, round(days, 1), *(counts[station, name] for name in self._species)]
            for station, days in self._days.items()
        ]
        explanation = "The records of each species. Two cameras that stand at one station count as one."
        return Table(
            "species", "Species by station", explanation, ["station", "camera days", *self._species], rows
        )

    def rates(self) -> Table:
        counts = Counter((record.station, record.species) for record in self._dated)

        def row(title: str, stations: Iterable[str]) -> list[Cell]:
            stations = [station for station in stations if self._days[station]]
            days = sum(self._days[station] for station in stations)
            totals = (sum(counts[station, name] for station in stations) for name in self._species)
            return [title, *(round(100 * total / days, 2) if days else None for total in totals)]

        rows = [*(row(station, [station]) for station in self._days), row("all stations", self._days)]
        explanation = "An index of how often a species is seen, which is no measure of its numbers."
        return Table("rates", "Records per 100 camera days", explanation, ["station", *self._species], rows)

    def activity(self) -> Table:
        counts = Counter((record.species, record.taken.hour) for record in self._dated if record.taken)
        rows: list[list[Cell]] = [
            [name, *(counts[name, hour] for hour in range(24))] for name in self._species
        ]
        explanation = "The records that start in each hour of the day, in local time."
        return Table("activity", "Activity by hour", explanation, ["species", *map(str, range(24))], rows)

    def confirmed(self) -> Table:
        counts = Counter((record.species, record.surest.rank) for record in self._records)
        rows: list[list[Cell]] = [[name, *(counts[name, rank] for rank in Rank)] for name in self._species]
        explanation = "A record is confirmed if a person saw and named at least one of its frames."
        return Table(
            "confirmed", "Who labelled the records", explanation, ["species", *_BY_RANK.values()], rows
        )

    def history(self) -> Table:
        running = {
            station: {day for start, end in each for day in _days_from(start.date(), end.date())}
            for station, each in self._periods.items()
        }
        days = sorted(set().union(*running.values()))
        seen = {
            (record.species, record.station, record.taken.date()) for record in self._dated if record.taken
        }
        rows: list[list[Cell]] = [
            [name, station, *(int((name, station, day) in seen) if day in own else "NA" for day in days)]
            for name in self._species
            for station, own in running.items()
        ]
        explanation = "For each day, 1 if the species was recorded, 0 if not, and NA if no camera ran."
        headings = ["species", "station", *map(str, days)]
        return Table("detection-history", "Detection history", explanation, headings, rows)


def _days_from(first: date, last: date) -> list[date]:
    return [first + _DAY * number for number in range((last - first).days + 1)]


def _unanswered(records: Sequence[Record], others: Iterable[Result]) -> list[str]:
    """Warnings about the animals that may be missing from the tables.

    Those are in events that have no record and are not empty, and in frames that suggest a second species.
    """
    species = {(frame.event_key, record.species) for record in records for frame in record.frames}
    recorded = {event for event, _ in species}
    open_: dict[Status, set[object]] = defaultdict(set)
    for result in others:
        is_second = result.status is Status.SUGGESTED and (result.event_key, result.label) not in species
        # A file that cannot be read has no station.
        is_in_survey = result.station or result.scanned
        if is_in_survey and not result.is_background and (is_second or result.event_key not in recorded):
            open_[result.status].add(result.event_key)
    lacking = [
        (open_[Status.SUGGESTED] | open_[Status.UNKNOWN], "event", "still to review"),
        (open_[Status.REJECTED], "event", "of no class"),
        (open_[Status.CONFIRMED] | open_[Status.ACCEPTED], "event", "that you left out of the export"),
        (open_[Status.UNREADABLE], "file", "that could not be read"),
    ]
    return [f"The tables lack {counted(len(each), noun)} {cause}." for each, noun, cause in lacking if each]
