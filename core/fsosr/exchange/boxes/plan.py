"""The boxes of a source on a session's images, and what taking them in did."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from fsosr.arrays import Floats, Ints, Mask
from fsosr.errors import UserError
from fsosr.results import Status
from fsosr.wording import counted, listed, tallied


@dataclass(frozen=True, eq=False)
class BoxPlan:
    """The arrays up to `score` have a row for each box.

    image: the id of the box's image. edges: (boxes, 4), fractions of the upright image.
    category: an index into `categories`. score: a detector's confidence, or NaN.
    searched: the images that are empty if no box of theirs is taken.
    unused: counts by causes that read on from a number.
    """

    source: str
    image: Ints
    edges: Floats
    category: Ints
    score: Floats
    categories: tuple[str, ...]
    searched: Ints
    unused: dict[str, int]
    from_megadetector: bool
    confidence: float
    unlabelled: frozenset[str]

    @property
    def taken(self) -> Mask:
        return ~(self.score < self.confidence)

    @property
    def is_guessed(self) -> bool:
        return bool(np.isfinite(self.score).any())

    def choosing(self, unlabelled: list[str], confidence: float | None) -> Self:
        """With more categories that give no class, in any case, and perhaps with another confidence."""
        if confidence is not None and not 0 <= confidence <= 1:
            raise UserError(f"A detector's confidence is from 0 to 1, not {confidence}.")
        asked = {name.casefold(): name for name in unlabelled}
        chosen = {name for name in self.categories if name.casefold() in asked}
        if absent := asked.keys() - {name.casefold() for name in chosen}:
            raise UserError(
                f"{self.source} has no category called “{asked[min(absent)]}”; "
                f"it has {listed(list(filter(None, self.categories))) or 'none'}."
            )
        return replace(
            self,
            unlabelled=self.unlabelled | chosen,
            confidence=self.confidence if confidence is None else confidence,
        )

    def answer(self, row: int) -> tuple[Status, str] | None:
        """The label that a box brings. MegaDetector's people and vehicles are unseen, so accepted."""
        name = self.categories[self.category[row]]
        if not name or name in self.unlabelled:
            return None
        if np.isnan(self.score[row]):
            return Status.CONFIRMED, name
        return (Status.ACCEPTED, name) if self.from_megadetector else None


@dataclass(frozen=True)
class BoxReport:
    """`added` objects, in that many `images`. `labelled` counts objects by status."""

    added: int
    images: int
    labelled: dict[str, int] = field(default_factory=dict)
    empty: int = 0
    """The images in which the detector found nothing, now accepted as the background class."""
    unused: dict[str, int] = field(default_factory=dict)
    """Counts by causes that read on from a number."""

    def __str__(self) -> str:
        parts = [f"Added {counted(self.added, 'object')}" + bool(self.added) * f" in {counted(self.images)}"]
        if labels := tallied(self.labelled):
            parts.append(f"labels: {labels}")
        if self.empty:
            parts.append(f"{counted(self.empty)} without a detection accepted as empty")
        if unused := tallied(self.unused):
            parts.append(f"not used: {unused}")
        return "; ".join(parts) + "."
