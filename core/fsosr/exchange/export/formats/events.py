"""A row for each event and class, with the columns of camtrapR's record table."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

from fsosr.exchange.csv_table import guard, guard_path, new_table, table_writer
from fsosr.exchange.export.formats.format import OneFile
from fsosr.exchange.export.manifest import Manifest
from fsosr.results import Result, Status
from fsosr.wording import counted

_COLUMNS = (
    *("Station", "Species", "DateTimeOriginal", "Date", "Time"),
    *("delta.time.secs", "delta.time.mins", "delta.time.hours", "delta.time.days"),
    *("Directory", "FileName", "n_images", "event", "status", "confidence"),
)
_SECONDS_IN = (60, 3600, 86400)


class EventTable(OneFile):
    def select(self, manifest: Manifest) -> None:
        """A missing file stays in: the animal was there, though the card is back in the camera."""
        for index, result in list(manifest.results.items()):
            if not manifest.request.counts_as_labelled(result):
                manifest.leave_out_unlabelled(index)
            elif result.is_background:
                manifest.leave_out(index, "of the background class")
            elif not (result.scanned or result.event):
                manifest.leave_out(index, "examples")

    def write(self, manifest: Manifest, draft: Path) -> None:
        manifest.require_some()
        records = _records(manifest.results.values())
        with new_table(draft) as file:
            writer = table_writer(file)
            writer.writerow(_COLUMNS)
            writer.writerows(_rows(manifest.track("Writing the table", records, every=1000)))
        manifest.notes.append(f"They make {counted(len(records), 'record')}.")


def _records(results: Iterable[Result]) -> list[list[Result]]:
    """The frames of each event and class in the order taken, sorted by station, class and time."""
    records = defaultdict(list)
    for result in sorted(
        results, key=lambda each: (each.taken or datetime.max, not each.scanned, each.relative)
    ):
        records[result.event or result.path, result.label].append(result)
    return sorted(records.values(), key=lambda frames: (_station(frames[0]), frames[0].label))


def _station(result: Result) -> str:
    return result.camera or result.path.parent.name


def _rows(records: Iterable[list[Result]]) -> Iterator[tuple[object, ...]]:
    last_seen: dict[tuple[str, str], datetime] = {}
    for frames in records:
        first = frames[0]
        surest = min(frames, key=lambda each: (list(Status).index(each.status), -(each.confidence or 0)))
        times: tuple[object, ...] = (None,) * 7
        if first.taken:
            taken, key = first.taken.replace(microsecond=0), (_station(first), first.label)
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
            guard(_station(first)),
            guard(first.label),
            *times,
            guard_path(str(first.path.parent)),
            guard_path(first.path.name),
            len({each.digest or each.path for each in frames}),
            guard(first.event),
            surest.status,
            None if surest.confidence is None else f"{surest.confidence:.4f}",
        )
