"""What an import would do, as data and as sentences."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from fsosr.arrays import Ints
from fsosr.labels import Answer, Fields
from fsosr.results import Edges
from fsosr.wording import counted, tallied


class Disagreement(NamedTuple):
    """An image that the user has confirmed or rejected, and that the source says is something else."""

    mine: Answer
    theirs: Answer
    line: int
    path: str

    def __str__(self) -> str:
        return about(self.line, self.path, f"is {self.theirs} here but stays {self.mine}, as in the session.")


class NewObject(NamedTuple):
    """An object that an export lists, and whose box the session does not have yet."""

    image: int
    edges: Edges
    answer: Answer | None
    fields: Fields


class Layout(NamedTuple):
    """A table's headings, and those that were read. Several `labels` are a column for each class."""

    headings: tuple[str, ...] = ()
    path: str = ""
    folders: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()

    def __str__(self) -> str:
        paths = " + ".join(map(repr, (*self.folders, self.path)))
        labels = f"{len(self.labels)} columns of ones and zeros" if self.labels[1:] else repr(self.labels[0])
        return f"Paths come from {paths}, and labels from {labels}."


@dataclass(frozen=True)
class ImportPlan:
    source: str
    """The name that is kept with each label."""
    layout: Layout
    question: str = ""
    """What the user must choose before any row can be read."""
    changes: dict[Answer, Ints] = field(default_factory=dict)
    """The ids of the images that get each answer."""
    fields: dict[int, Fields] = field(default_factory=dict)
    """By item id, the fields to set. Those that an item has already are changed only by an overwrite."""
    new_objects: list[NewObject] = field(default_factory=list)
    overwrites: bool = False
    """Whether the user asked that the source win wherever it differs."""
    disagreements: dict[int, Disagreement] = field(default_factory=dict)
    """By image id. They are not among the changes until they are taken."""
    overruled: frozenset[int] = frozenset()
    """The images for which the user chose the source's label over their own."""
    classes: frozenset[str] = frozenset()
    """The session's, before the import."""
    unchanged: int = 0
    """How many images have their answer already."""
    skipped: dict[str, int] = field(default_factory=dict)
    """Rows that ask for nothing, by reason."""
    problems: list[str] = field(default_factory=list)
    """A sentence for each row that cannot be used."""
    notes: list[str] = field(default_factory=list)
    is_ours: bool = False
    """Whether fsgui wrote the source."""

    @property
    def _answers(self) -> Counter[Answer]:
        """How many items get each."""
        counts = Counter({answer: len(ids) for answer, ids in self.changes.items()})
        return counts + Counter(each.answer for each in self.new_objects if each.answer)

    @property
    def new_classes(self) -> dict[str, int]:
        """The classes that the import would create, each with the number of items that it gets."""
        counts: Counter[str] = Counter()
        for answer, count in self._answers.items():
            counts[answer.label] += count
        return {name: count for name, count in counts.most_common() if name and name not in self.classes}

    @property
    def changes_anything(self) -> bool:
        return bool(self.changes or self.fields or self.new_objects)

    @property
    def is_usable(self) -> bool:
        """Whether any row changes a label or agrees with one. Our own table may have only suggestions."""
        return bool(self.changes_anything or self.unchanged) or (
            self.is_ours and not (self.problems or self.disagreements)
        )

    def taking(self, images: Collection[int]) -> Self:
        """The plan in which the source wins the disagreements about these images."""
        taken: dict[Answer, list[int]] = {}
        for image in images:
            taken.setdefault(self.disagreements[image].theirs, []).append(image)
        added = {answer: np.array([*self.changes.get(answer, []), *ids]) for answer, ids in taken.items()}
        overruled = self.overruled | set(images)
        kept = {image: each for image, each in self.disagreements.items() if image not in overruled}
        return replace(self, changes=self.changes | added, disagreements=kept, overruled=overruled)

    @property
    def counts(self) -> str:
        """The numbers alone, worded to suit a preview too."""
        taken: Counter[str] = Counter()
        for answer, count in self._answers.items():
            taken[answer.status.value] += count
        parts = [tallied(taken) or "no labels"]
        if self.overruled:
            parts[0] += f" ({len(self.overruled):,} in place of yours)"
        if self.fields:
            parts[0] += f", and fields for {counted(len(self.fields), 'item')}"
        if self.new_objects:
            parts.append(f"{counted(len(self.new_objects), 'object')} added")
        if skipped := tallied({"already in the session": self.unchanged, **self.skipped}):
            parts.append(f"skipped: {skipped}")
        if self.disagreements:
            parts.append(f"{counted(len(self.disagreements), 'disagreement')} with your labels")
        if self.problems:
            parts.append(f"{counted(len(self.problems), 'row')} could not be used")
        return "; ".join(parts if parts[1:] or taken or self.fields else [*parts, "the table has no rows"])

    @property
    def explanation(self) -> list[str]:
        """How the source was read, and the classes that it brings."""
        new = ", ".join(f"{name} ({count:,})" for name, count in self.new_classes.items())
        columns = [str(self.layout)] if self.layout.path and self.layout.labels else []
        return [*columns, *self.notes, *([f"New classes: {new}."] if new else [])]

    def __str__(self) -> str:
        return f"Imported {self.counts}."


def about(line: int, path: str, statement: str) -> str:
    """A sentence about a row, which starts with its line if the source has lines."""
    return f"Line {line}: {path!r} {statement}" if line else f"{path!r} {statement}"
