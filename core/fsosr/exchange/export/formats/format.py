"""What an export format does. The defaults suit a labelled set in a folder of its own."""

from abc import ABC, abstractmethod
from pathlib import Path

from fsosr.errors import UserError
from fsosr.exchange.export.manifest import Manifest
from fsosr.exchange.export.staging import publish_file, publish_folder


class Format(ABC):
    def select(self, manifest: Manifest) -> None:
        """Leave out the results that do not belong in this export, touching no file."""
        for index, result in list(manifest.results.items()):
            if not manifest.request.counts_as_labelled(result):
                manifest.leave_out_unlabelled(index)
            elif result.missing:
                manifest.leave_out(index, "missing")

    def check(self, destination: Path) -> None:
        """Refuse a destination where something of the user's would be lost or mixed into the set."""
        if destination.exists() and (
            not destination.is_dir() or any(not path.name.startswith(".") for path in destination.iterdir())
        ):
            raise UserError(f"{destination} is already in use; export to a new or empty folder.")

    @abstractmethod
    def write(self, manifest: Manifest, draft: Path) -> None:
        """Make the export at `draft`, which does not exist yet. Whatever else is put beside it is removed."""

    def publish(self, manifest: Manifest, draft: Path) -> None:
        """Put the finished draft at the destination."""
        publish_folder(draft, manifest.destination)


class OneFile(Format):
    """A format that is one new file."""

    def check(self, destination: Path) -> None:
        if destination.exists():
            raise UserError(f"{destination} exists already; choose a new file name.")

    def publish(self, manifest: Manifest, draft: Path) -> None:
        publish_file(draft, manifest.destination)
