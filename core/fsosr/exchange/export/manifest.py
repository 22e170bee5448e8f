"""The tally of what goes into an export and what stays out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeVar

from fsosr.errors import UserError
from fsosr.exchange.export.names import distinct
from fsosr.exchange.export.request import ExportRequest
from fsosr.exchange.reports import NOT_REVIEWED, ExportReport
from fsosr.progress import OnProgress, tracked
from fsosr.results import Result, Status

T = TypeVar("T")


class Manifest:
    """The results that are still in an export, by their index in the request."""

    def __init__(self, request: ExportRequest, on_progress: OnProgress) -> None:
        self.request = request
        self.destination = request.destination.resolve()
        self.written_to = request.destination
        """The destination as it is reported."""
        self.results = dict(enumerate(request.results))
        self.notes: list[str] = []
        self._left_out: Counter[str] = Counter()
        self.on_progress = on_progress

    @property
    def classes(self) -> list[str]:
        """The classes that have an image in the export, in the order of their numbers."""
        used = {result.label for result in self.results.values()}
        return [name for name in self.numbers if name in used]

    @property
    def numbers(self) -> dict[str, int]:
        """Every class's number, which is the same in each export whatever it holds. Some may be skipped."""
        return {name: number for number, name in enumerate(self.request.classes) if name}

    @property
    def numbered_classes(self) -> list[str]:
        """A name for each number, for a format that numbers the classes by their place in a list."""
        names = self.request.classes
        gaps = [f"unused_{number}" for number, name in enumerate(names) if not name]
        fillers = iter(distinct(gaps, reserved=names))
        return [name or next(fillers) for name in names]

    def leave_out(self, index: int, reason: str) -> None:
        """`reason` reads on from a number, as in "3 missing"."""
        del self.results[index]
        self._left_out[reason] += 1

    def leave_out_unlabelled(self, index: int) -> None:
        """By its status. An export of the user's own labels does not ask the recogniser about the rest."""
        result = self.results[index]
        is_unjudged = result.status is Status.UNKNOWN and result.unknown_score is None
        self.leave_out(index, NOT_REVIEWED if is_unjudged else result.status.value)

    def keep_selected(self) -> None:
        if self.request.selected is not None:
            for index in self.results.keys() - set(self.request.selected):
                self.leave_out(index, "not chosen")

    def keep_chosen_classes(self) -> None:
        if self.request.only_classes or self.request.skip_classes:
            for index, result in list(self.results.items()):
                if not self.request.wants_class(result.label):
                    self.leave_out(index, "not of the chosen classes")

    def drop_duplicates(self) -> None:
        """Look-alikes with different labels both stay: they are what a class's edge is learnt from."""
        for group in self.request.duplicates:
            present = [index for index in group if index in self.results]
            kept: set[str] = set()
            for index in sorted(present, key=lambda index: (*_doubt(self.results[index]), index)):
                if (label := self.results[index].label) in kept:
                    self.leave_out(index, "duplicates")
                kept.add(label)

    def require_some(self) -> None:
        if not self.results:
            raise UserError(
                f"There is nothing to export: {self.report().counts}. "
                "Confirm some images, include suggestions, or choose more."
            )

    def track(self, stage: str, items: Sequence[T], every: int = 1) -> Iterator[T]:
        return tracked(stage, items, self.on_progress, len(items), every)

    def report(self) -> ExportReport:
        written = Counter(result.status.value for result in self.results.values())
        objects = sum(result.is_object for result in self.results.values())
        return ExportReport(dict(written), dict(self._left_out), self.written_to, self.notes, objects)


def _doubt(result: Result) -> tuple[bool, int]:
    """Statuses are listed from the surest down."""
    return result.missing, list(Status).index(result.status)
