"""The boxes of a source on a session's images."""

from dataclasses import dataclass

import numpy as np

from fsosr.arrays import Floats, Ints, Mask
from fsosr.labels import Answer, Rank


@dataclass(frozen=True, eq=False)
class BoxPlan:
    """The arrays up to `score` have a row for each box.

    image: the id of the box's image. edges: (boxes, 4), fractions of the upright image.
    category: an index into `categories`. score: a detector's confidence, or NaN.
    searched: the images that are empty if no box of theirs is taken.
    listed: all the images that the source lists, with boxes or without. They become finished.
    unused: counts what could not be used, by cause.
    """

    source: str
    image: Ints
    edges: Floats
    category: Ints
    score: Floats
    categories: tuple[str, ...]
    searched: Ints
    listed: Ints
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

    @property
    def brings_labels(self) -> bool:
        return self.from_megadetector or bool(np.isnan(self.score).any())

    def answer(self, row: int) -> Answer | None:
        """The label that a box brings. Of a detector's categories, only MegaDetector's are kept."""
        name = self.categories[self.category[row]]
        if not name or name in self.unlabelled:
            return None
        if np.isnan(self.score[row]):
            return Answer(Rank.ANSWERED, name)
        return Answer(Rank.GUESSED, name) if self.from_megadetector else None
