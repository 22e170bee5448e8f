"""What the user asked to export, the tally of what goes in and what stays out, and the report of it."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from fsosr.arrays import Floats
from fsosr.errors import UserError
from fsosr.exchange.registry import INCLUDES, VALIDATION_SHARE
from fsosr.images.region import Region
from fsosr.progress import OnProgress, tracked
from fsosr.results import Result, Status
from fsosr.survey.effort import Effort
from fsosr.wording import counted, tallied

_LONGEST_INTERVAL = 7 * 24 * 60


@dataclass(frozen=True)
class ExportRequest:
    results: list[Result]
    classes: list[str]
    """Each class at its number, which it keeps for good. A class that was deleted leaves ""."""
    destination: Path
    format: str
    include: str = "confirmed"
    """`confirmed` takes confirmed and accepted images; `all` takes suggestions too."""
    validation: float = VALIDATION_SHARE
    """The share of each class that a format with splits sets aside."""
    seed: int = 0
    alike: list[list[int]] = field(default_factory=list)
    """Groups of indices into `results` that must share a split: copies and bursts."""
    selected: Collection[int] | None = None
    """The indices into `results` of the only images to export."""
    only_classes: Collection[str] = ()
    skip_classes: Collection[str] = ()
    duplicates: list[list[int]] = field(default_factory=list)
    """Groups of indices into `results`, of which each keeps one image for each label."""
    heat: Callable[[int], tuple[Floats, Region] | None] | None = None
    """From an index into `results` to that image's heat map, and the part of the picture that it covers."""
    background: str = ""
    """The name of the background class, if there is one."""
    held_out: Mapping[str, int] = field(default_factory=dict)
    """By the digest of a finished image, how many objects a detector found that had not learnt from it."""
    count_error: float | None = None
    """How far the counts of the unfinished images are off, as estimated from those."""
    efforts: Sequence[Effort] = ()
    """The deployments that the results' `deployment` refers to."""
    independence: float = 0
    """The minutes after a record within which an event of its species at its station joins it."""
    about: Mapping[str, Any] = field(default_factory=dict)
    """The description of the survey that a public package needs."""
    people: Collection[str] = ()
    """The classes that show people."""
    private: Collection[int] = ()
    """The indices into `results` of the pictures that are not to be passed on, as they may show people."""

    def __post_init__(self) -> None:
        if not 0 <= self.independence <= _LONGEST_INTERVAL:
            raise UserError(f"The independence interval is from 0 to {_LONGEST_INTERVAL:,} minutes.")
        if self.include not in INCLUDES:
            raise UserError(f"An export cannot include {self.include!r}; choose {' or '.join(INCLUDES)}.")
        if not 0 < self.validation < 1:
            raise UserError("The validation share must lie between 0 and 1; try 0.2.")
        for name in (*self.only_classes, *self.skip_classes):
            if not name or name not in self.classes:
                known = ", ".join(filter(None, self.classes))
                raise UserError(f"There is no class called {name!r}; the session has {known or 'none'}.")

    def wants_class(self, name: str) -> bool:
        return name not in self.skip_classes and (not self.only_classes or name in self.only_classes)

    def counts_as_labelled(self, result: Result) -> bool:
        if result.status is Status.SUGGESTED:
            return self.include == "all"
        return result.status in (Status.CONFIRMED, Status.ACCEPTED)


MAY_SHOW_PEOPLE = "that may show people"
NOT_REVIEWED = "not reviewed"
"""Why an image without a label was left out, if the recogniser has not judged it."""


@dataclass(frozen=True)
class ExportReport:
    written: dict[str, int]
    """Images by status."""
    left_out: dict[str, int]
    """Images by status, or by what else kept them out."""
    destination: Path
    notes: list[str] = field(default_factory=list)
    """Sentences on anything else that the user should know."""
    objects: int = 0
    """How many of those written are objects."""
    recogniser: str = ""
    """A few words on it, if it is the recogniser that is exported and not images."""

    @property
    def counts(self) -> str:
        """The numbers alone, worded to suit a preview too."""
        if self.recogniser:
            return self.recogniser
        images = sum(self.written.values()) - self.objects
        total = counted(self.objects, "object") if self.objects else counted(images)
        total += f" and {counted(images)}" if self.objects and images else ""
        written = f"{total} ({tallied(self.written)})" if self.written else total
        return f"{written}; left out: {tallied(self.left_out)}" if self.left_out else written

    def __str__(self) -> str:
        return " ".join([f"Exported to {self.destination}: {self.counts}.", *self.notes])


T = TypeVar("T")


class Manifest:
    """The results that are still in an export, by their index in the request."""

    def __init__(self, request: ExportRequest, on_progress: OnProgress) -> None:
        self.request = request
        self.destination = request.destination.resolve()
        self.written_to = request.destination
        """The destination as it is reported."""
        self.results = dict(enumerate(request.results))
        self.negatives: set[int] = set()
        """The results that only bring in their image, as one without objects."""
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
    def object_numbers(self) -> dict[str, int]:
        """The numbers without that of the background class, which is no kind of object."""
        results = self.request.results
        background = {self.request.background, *(each.label for each in results if each.is_background)}
        return {name: number for name, number in self.numbers.items() if name not in background}

    def leave_out(self, index: int, reason: str) -> None:
        """`reason` reads on from a number, as in "3 missing"."""
        del self.results[index]
        self._left_out[reason] += 1

    def leave_out_unlabelled(self, index: int) -> None:
        """By its status. An export of the user's own labels does not ask the recogniser about the rest."""
        result = self.results[index]
        is_unjudged = result.status is Status.UNKNOWN and result.unknown_score is None
        self.leave_out(index, NOT_REVIEWED if is_unjudged else result.status.value)

    def leave_out_people(self) -> None:
        for index in self.results.keys() & set(self.request.private):
            self.leave_out(index, MAY_SHOW_PEOPLE)

    def keep_selected(self) -> None:
        if self.request.selected is not None:
            for index in self.results.keys() - set(self.request.selected):
                self.leave_out(index, "not chosen")
            self._mark_gaps(range(len(self.request.results)))

    def keep_chosen_classes(self) -> None:
        if self.request.only_classes or self.request.skip_classes:
            for index, result in list(self.results.items()):
                if not self.request.wants_class(result.label):
                    self.leave_out(index, "not of the chosen classes")

    def drop_duplicates(self) -> None:
        """Look-alikes with different labels both stay: they are what a class's edge is learnt from."""
        listed = list(self.results) if self.request.duplicates else []
        for group in self.request.duplicates:
            present = [index for index in group if index in self.results]
            kept: set[str] = set()
            for index in sorted(present, key=lambda index: (*_doubt(self.results[index]), index)):
                if (label := self.results[index].label) in kept:
                    self.leave_out(index, "duplicates")
                kept.add(label)
        self._mark_gaps(listed)

    def _mark_gaps(self, listed: Collection[int]) -> None:
        """An image that has lost some of the `listed` objects must not pass as finished."""
        lost = (self.request.results[index] for index in listed if index not in self.results)
        if images := {(result.root, result.relative) for result in lost if result.is_object}:
            for index, result in self.results.items():
                if (result.root, result.relative) in images:
                    self.results[index] = replace(result, finished=False)

    def require_some(self) -> None:
        if not self.results:
            raise UserError(
                f"There is nothing to export: {self.report().counts}. "
                "Confirm some images, include suggestions, or choose more."
            )

    def track(self, stage: str, items: Sequence[T], every: int = 1) -> Iterator[T]:
        return tracked(stage, items, self.on_progress, len(items), every)

    def report(self) -> ExportReport:
        items = [result for index, result in self.results.items() if index not in self.negatives]
        written = Counter(result.status.value for result in items)
        written += Counter({"without objects": len(self.results) - len(items)})
        objects = sum(result.is_object for result in items)
        return ExportReport(dict(written), dict(self._left_out), self.written_to, self.notes, objects)


def holds_nothing(result: Result) -> bool:
    """Whether a box or an image shows no object: it is rejected, or of the background class."""
    return result.is_background or result.status is Status.REJECTED


def pixel_box(result: Result) -> list[float]:
    """An object's left, top, width and height in the upright image."""
    assert result.box is not None
    left, top, right, bottom = Region(*result.box).box(*result.image_size)
    return [round(value, 2) for value in (left, top, right - left, bottom - top)]


def require_objects(manifest: Manifest) -> None:
    if not any(result.is_object for result in manifest.request.results):
        raise UserError("This format is for objects, and the session has none; import or draw some boxes.")
    manifest.require_some()


def has_no_objects(image: Result) -> bool:
    """Whether a person or a box file has said so of an image without boxes, and no label contradicts it."""
    return image.finished and (image.answer is None or holds_nothing(image))


def _doubt(result: Result) -> tuple[bool, int]:
    """Statuses are listed from the surest down."""
    return result.missing, list(Status).index(result.status)
