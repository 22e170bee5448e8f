"""When each deployment ran, and what its frames say about its clock."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

import numpy as np

from fsosr.arrays import Mask
from fsosr.scenes.frames import NO_TIME, as_times
from fsosr.scenes.grouping import Grouping
from fsosr.scenes.partitions import members
from fsosr.scenes.stations import Deployment
from fsosr.wording import counted


class Effort(NamedTuple):
    """A deployment as it was `given`, and what its frames add.

    `first` and `last` are the earliest and latest of the times that can be trusted.
    """

    given: Deployment
    first: datetime | None = None
    last: datetime | None = None
    files: int = 0
    without_time: int = 0
    doubtful: int = 0

    @property
    def deployment(self) -> Deployment:
        """With the start and the end that the frames give, where none was set."""
        return self.given._replace(start=self.given.start or self.first, end=self.given.end or self.last)

    @property
    def trouble(self) -> str:
        """What is wrong with its times, or ""."""
        parts = {
            f"{counted(self.without_time, 'file')} without a time": self.without_time,
            f"{counted(self.doubtful, 'file')} with a time that is implausible or outside its dates": (
                self.doubtful
            ),
        }
        return " and ".join(text for text, count in parts.items() if count)


def efforts_of(grouping: Grouping, is_file: Mask) -> list[Effort]:
    """One for each of the grouping's deployments, in their order. A copy does not count."""
    efforts = [Effort(each) for each in grouping.deployments]
    rows = np.flatnonzero(
        is_file & (grouping.deployment >= 0) & (grouping.original == np.arange(len(is_file)))
    )
    for part in filter(len, members(grouping.deployment[rows])):
        own = rows[part]
        index, times, doubtful = grouping.deployment[own[0]], grouping.time[own], grouping.doubtful[own]
        trusted = as_times(times[(times != NO_TIME) & ~doubtful]).astype("datetime64[s]")
        first, last = (trusted.min().item(), trusted.max().item()) if len(trusted) else (None, None)
        counts = len(part), int(np.count_nonzero(times == NO_TIME)), int(doubtful.sum())
        efforts[index] = Effort(grouping.deployments[index], first, last, *counts)
    return efforts


def time_warnings(efforts: Iterable[Effort]) -> list[str]:
    """A sentence for each deployment whose times need looking into."""
    return [f"The station “{each.given.station}” has {each.trouble}." for each in efforts if each.trouble]


def periods(deployments: Iterable[Deployment]) -> list[tuple[datetime, datetime]]:
    """The times that the deployments cover, in order and without overlaps."""
    joined: list[tuple[datetime, datetime]] = []
    for start, end in sorted((each.start, each.end) for each in deployments if each.start and each.end):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined
