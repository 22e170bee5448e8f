"""What the user asked to export, and the tally of what goes in and what stays out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from fsosr.errors import UserError
from fsosr.exchange.registry import INCLUDES, VALIDATION_SHARE
from fsosr.exchange.reports import ExportReport
from fsosr.progress import OnProgress, Progress
from fsosr.results import Result

T = TypeVar("T")


@dataclass(frozen=True)
class ExportRequest:
    results: list[Result]
    classes: list[str]
    destination: Path
    format: str
    include: str = "confirmed"
    """`confirmed` takes confirmed and accepted images; `all` takes suggestions too."""
    validation: float = VALIDATION_SHARE
    """The share of each class that a format with splits sets aside."""
    seed: int = 0
    alike: list[list[int]] = field(default_factory=list)
    """Groups of indices into `results` that must share a split: copies and bursts."""

    def __post_init__(self) -> None:
        if self.include not in INCLUDES:
            raise UserError(f"An export cannot include {self.include!r}; choose {' or '.join(INCLUDES)}.")
        if not 0 < self.validation < 1:
            raise UserError("The validation share must lie between 0 and 1; try 0.2.")


class Manifest:
    """The results that are still in an export, by their index in the request."""

    def __init__(self, request: ExportRequest, on_progress: OnProgress) -> None:
        self.request = request
        self.destination = request.destination.resolve()
        self.results = dict(enumerate(request.results))
        self.notes: list[str] = []
        self._left_out: Counter[str] = Counter()
        self._on_progress = on_progress

    @property
    def classes(self) -> list[str]:
        """The classes that have an image in the export, in the session's order."""
        used = dict.fromkeys(result.label for result in self.results.values())
        return [name for name in dict.fromkeys([*self.request.classes, *used]) if name in used]

    def leave_out(self, index: int, reason: str) -> None:
        """`reason` reads on from a number, as in "3 missing"."""
        del self.results[index]
        self._left_out[reason] += 1

    def require_some(self) -> None:
        if not self.results:
            raise UserError(
                f"There is nothing to export: {self.report().counts}. "
                "Confirm some images, or include suggestions."
            )

    def track(self, stage: str, items: Sequence[T], every: int = 1) -> Iterator[T]:
        """The items, with progress reported, and so a chance to cancel, along the way and at the end."""
        for done, item in enumerate(items):
            if done % every == 0:
                self._on_progress(Progress(stage, done, len(items)))
            yield item
        self._on_progress(Progress(stage, len(items), len(items)))

    def report(self) -> ExportReport:
        written = Counter(result.status.value for result in self.results.values())
        return ExportReport(dict(written), dict(self._left_out), self.request.destination, self.notes)
