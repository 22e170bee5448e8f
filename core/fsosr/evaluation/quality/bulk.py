"""How many errors a bulk accept lets in: by the recogniser's own guess, or by a random check."""

from dataclasses import dataclass

from fsosr.evaluation.quality.intervals import Count
from fsosr.wording import counted

CHECK_SIZE = 40
"""Without an error among so many, under a tenth of the rest can be wrong."""


@dataclass(frozen=True)
class BulkCheck:
    """A random sample of the suggestions that had at least some `confidence`.

    `left` of those are still suggested as they were, and are what accepting would take. `errors` is how many
    of them are wrong, and None until the sample has no `pending` ids.
    """

    confidence: float
    asked: int
    wrong: int
    pending: list[int]
    left: int
    errors: Count | None

    def __str__(self) -> str:
        if self.errors is None:
            return f"The check has {counted(len(self.pending))} still to answer."
        return (
            f"You found {self.wrong:,} wrong in a random {self.asked:,}. Of the {self.left:,} that are left, "
            f"{self.errors} are wrong (95% interval)."
        )


def errors_left(wrong: int, asked: int, population: int, left: int) -> Count:
    """The errors among `left` of the unasked labels. The other unasked ones may have been right or wrong.

    Answers teach the recogniser, which then takes back some of the very suggestions that are being checked.
    """
    in_all, gone = Count.of(wrong, asked, population), population - asked - left
    return Count(max(in_all.low - wrong - gone, 0), min(in_all.high - wrong, left))
