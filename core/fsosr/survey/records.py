"""Records: each species in each event, or in each run of events that are not independent."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from fsosr.bulk import without_collecting
from fsosr.labels import Fields, FieldValue
from fsosr.results import Result

COUNT, SEX, LIFE_STAGE, NOTE = "count", "sex", "life_stage", "note"
USUAL_FIELDS = COUNT, SEX, LIFE_STAGE, NOTE
"""The window offers these in a survey, and the table of records always has their columns."""
CHOICES = {SEX: ("female", "male"), LIFE_STAGE: ("adult", "subadult", "juvenile")}
"""The values that Camtrap DP allows."""


@dataclass(frozen=True)
class Record:
    """`frames` are the results of one class, in the order taken."""

    frames: list[Result]

    @property
    def first(self) -> Result:
        return self.frames[0]

    @cached_property
    def station(self) -> str:
        """The station of the first frame that has one. An example's file may lie outside the survey."""
        return next((each.station for each in self.frames if each.station), "") or self.first.path.parent.name

    @property
    def species(self) -> str:
        return self.first.label

    @property
    def taken(self) -> datetime | None:
        return self.first.taken and self.first.taken.replace(microsecond=0)

    @property
    def is_dated(self) -> bool:
        """Whether its time can be trusted, and so lies within the station's camera days."""
        return self.taken is not None and not self.first.has_doubtful_time

    @property
    def files(self) -> int:
        return len({each.digest or (each.root, each.relative) for each in self.frames})

    @property
    def surest(self) -> Result:
        return min(self.frames, key=lambda each: (each.rank, -(each.confidence or 0)))

    @cached_property
    def fields(self) -> Fields:
        """The frames' fields, merged.

        The count is that of the frame with the most animals. The counts on one frame's boxes add up. If
        nobody gave a count, each box is one animal.
        """
        fields = merged(frame.fields for frame in self.frames)
        boxes, sums = Counter[object](), Counter[object]()
        for each in (frame for frame in self.frames if frame.is_object):
            boxes[each.root, each.relative] += 1
            sums[each.root, each.relative] += count if isinstance(count := each.fields.get(COUNT), int) else 0
        if not boxes:
            return fields
        return merged([fields, {COUNT: max((sums if COUNT in fields else boxes).values())}])


def merged(of_frames: Iterable[Fields]) -> Fields:
    """Several frames' fields as one set.

    The count is the highest, since the frames show the same animals again. Any other field lists all its
    different values.
    """
    values: dict[str, dict[FieldValue, None]] = defaultdict(dict)
    for fields in of_frames:
        for name, value in fields.items():
            values[name][value] = None
    joined = {
        name: "; ".join(map(str, each)) if len(each) > 1 else next(iter(each))
        for name, each in values.items()
    }
    counts = [each for each in values.get(COUNT, ()) if not isinstance(each, str)]
    return joined | {COUNT: max(counts)} if counts else joined


@without_collecting()
def records_of(results: Iterable[Result], independence: float = 0) -> list[Record]:
    """Sorted by station, species and time.

    An event that starts less than `independence` minutes after the last record of its species at its station
    joins that record, as with camtrapR's `minDeltaTime` and "lastIndependentRecord".
    """
    events = defaultdict(list)
    for result in sorted(
        results, key=lambda each: (each.taken or datetime.max, not each.scanned, each.relative)
    ):
        events[result.event_key, result.label].append(result)
    records: list[Record] = []
    latest: dict[tuple[str, str], tuple[datetime, Record]] = {}
    for event in sorted(map(Record, events.values()), key=lambda each: (each.station, each.species)):
        # An event with a doubtful time joins no other: a clock gives the same times after each reset.
        if event.taken and event.is_dated:
            start, record = latest.get(key := (event.station, event.species), (datetime.min, event))
            if event.taken - start < timedelta(minutes=independence):
                record.frames.extend(event.frames)
                continue
            latest[key] = event.taken, event
        records.append(event)
    return records
