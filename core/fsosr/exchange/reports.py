"""What an export did and what an import would do, as data and as a sentence."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from fsosr.wording import counted


@dataclass(frozen=True)
class ExportReport:
    written: dict[str, int]
    """Images by status."""
    left_out: dict[str, int]
    """Images by status, or by what else kept them out."""
    destination: Path
    notes: list[str] = field(default_factory=list)
    """Sentences on anything else that the user should know."""

    @property
    def counts(self) -> str:
        """The numbers alone, worded to suit a preview too."""
        total = counted(sum(self.written.values()), "image")
        written = f"{total} ({_listed(self.written)})" if self.written else total
        return f"{written}; left out: {_listed(self.left_out)}" if self.left_out else written

    def __str__(self) -> str:
        return " ".join([f"Exported to {self.destination}: {self.counts}.", *self.notes])


class Problem(NamedTuple):
    """Why a row of a table was not taken."""

    line: int
    text: str

    def __str__(self) -> str:
        return f"Line {self.line}: {self.text}"


@dataclass(frozen=True)
class ImportPlan:
    """The changes that a table asks for. The numbers index the results that it was matched against."""

    confirm: dict[int, str] = field(default_factory=dict)
    accept: dict[int, str] = field(default_factory=dict)
    reject: list[int] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    skipped: dict[str, int] = field(default_factory=dict)
    """Rows that ask for no change, by reason."""

    def __str__(self) -> str:
        taken = {"confirmed": len(self.confirm), "accepted": len(self.accept), "rejected": len(self.reject)}
        parts = [f"Imported {_listed(taken) or 'no labels'}"]
        if self.skipped:
            parts.append(f"skipped: {_listed(self.skipped)}")
        if self.problems:
            parts.append(f"{counted(len(self.problems), 'row')} could not be used")
        return "; ".join(parts) + "."


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
