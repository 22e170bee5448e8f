"""What an export did, as data and as a sentence."""

from dataclasses import dataclass, field
from pathlib import Path

from fsosr.wording import counted, tallied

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
