"""What the user asked to export."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

from fsosr.arrays import Floats
from fsosr.errors import UserError
from fsosr.exchange.registry import INCLUDES, VALIDATION_SHARE
from fsosr.images.region import Region
from fsosr.results import Result, Status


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

    def __post_init__(self) -> None:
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
