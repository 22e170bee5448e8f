"""A quality report as plain values, which the window, the page and the JSON all show."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from fsosr.arrays import Ints
from fsosr.evaluation.quality.intervals import Rate
from fsosr.evaluation.quality.spot_check import SpotCheckReport
from fsosr.wording import counted

NO_CLASS_TRUTH, NO_CLASS_GIVEN = "(no class)", "(unknown)"
MOST_IN_MATRIX = 40


class Basis(StrEnum):
    ANSWERS = "answers"
    TEST_FOLDER = "test folder"


class Measure(NamedTuple):
    title: str
    meaning: str


MEASURES = {
    "right": Measure("Right overall", "Images that got their own class, or were rightly flagged as unknown."),
    "missed": Measure("Missed", "Images that show something, but were labelled as the background class."),
    "strangers_caught": Measure("Novel images caught", "Images of no class that were flagged as unknown."),
    "hidden_classes_caught": Measure(
        "Hidden classes caught",
        "Images flagged as unknown while their class was hidden. A new class may be harder.",
    ),
    "hidden_classes_missed": Measure(
        "Hidden classes missed", "Images labelled as the background class while their class was hidden."
    ),
    "known_flagged": Measure("Known images flagged", "Images of a class that were flagged as unknown."),
}
PRECISION = Measure("Precision", "Of the images that were given this label, the share that deserved it.")
RECALL = Measure("Recall", "Of the images of this class, the share that were given its label.")


class ClassQuality(NamedTuple):
    name: str
    precision: Rate
    recall: Rate


class Preview(NamedTuple):
    """A tested image, with a small JPEG of it."""

    name: str
    path: Path
    thumbnail: bytes
    may_show_people: bool = False


@dataclass(frozen=True)
class Cell:
    """The images of class `truth` that were `given` a label. None stands for novel, and for unknown.

    `names` are their paths below their folders. The `ids` of a test folder's images mean nothing to the
    session. Only some of the images have `previews`.
    """

    truth: str | None
    given: str | None
    names: list[str]
    ids: Ints
    previews: list[Preview]

    @property
    def is_right(self) -> bool:
        return self.truth == self.given

    @property
    def title(self) -> str:
        truth = "Of no class" if self.truth is None else f"Really “{self.truth}”"
        return f"{truth}, flagged as unknown" if self.given is None else f"{truth}, labelled “{self.given}”"

    @property
    def shown(self) -> str:
        images = counted(len(self.names))
        return images if len(self.previews) == len(self.names) else f"{len(self.previews):,} of {images}"


class Matrix(NamedTuple):
    """A confusion matrix. Rows are the truth and columns the labels given; a cell without images is None.

    `left_out` classes are not in it.
    """

    rows: list[str]
    columns: list[str]
    cells: list[list[Cell | None]]
    totals: list[int]
    left_out: int

    @property
    def guide(self) -> str:
        rest = (
            f" The {self.left_out:,} classes with the fewest mistakes are left out." if self.left_out else ""
        )
        return (
            "A row is what the images really are, and a column is the label that they were given. "
            f"Click a number to see its images.{rest}"
        )

    def depth(self, row: int, cell: Cell) -> float:
        """How strongly to colour a cell: by its share of the row, so that a rare class stands out as well."""
        return 0.12 + 0.63 * len(cell.names) / self.totals[row]


@dataclass(frozen=True)
class QualityReport:
    """`figures` have the keys of the JSON report, and hold only those that apply.

    `rests_on` says in sentences what was tested and how, and `warnings` what the overall figure hides.
    `recogniser` names the method, backbone and threshold.
    """

    title: str
    made: datetime
    basis: Basis
    recogniser: str
    rests_on: list[str]
    warnings: list[str]
    figures: dict[str, Rate]
    classes: list[ClassQuality]
    cells: list[Cell]
    spot_checks: list[SpotCheckReport]

    def matrix(self) -> Matrix:
        """Of more classes than a page can hold, it has those that are in most mistakes."""
        mistakes = dict.fromkeys((each.name for each in self.classes), 0)
        for cell in self.cells:
            for name in (cell.truth, cell.given):
                if name is not None and not cell.is_right:
                    mistakes[name] += len(cell.names)
        worst = sorted(mistakes, key=lambda name: -mistakes[name])[:MOST_IN_MATRIX]
        names = [name for name in mistakes if name in worst]
        at = {(cell.truth, cell.given): cell for cell in self.cells}
        totals = {each.name: each.recall.total for each in self.classes}
        return Matrix(
            rows=[*names, NO_CLASS_TRUTH],
            columns=[*names, NO_CLASS_GIVEN],
            cells=[[at.get((truth, given)) for given in [*names, None]] for truth in [*names, None]],
            totals=[*(totals[name] for name in names), self.figures["strangers_caught"].total],
            left_out=len(mistakes) - len(names),
        )

    def __str__(self) -> str:
        parts = [
            self.rests_on,
            [f"{MEASURES[key].title}: {rate}" for key, rate in self.figures.items()],
            [f"Warning: {warning}" for warning in self.warnings],
            [f"{name}: precision {precision}; recall {recall}" for name, precision, recall in self.classes],
            [f"Spot check. {check}" for check in self.spot_checks],
        ]
        return "\n\n".join("\n".join(lines) for lines in parts if lines)
