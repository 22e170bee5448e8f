"""Writes a session's results in one of the formats: whole, or not at all."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name

from fsosr.errors import UserError
from fsosr.exchange.export.manifest import ExportReport, ExportRequest, Manifest
from fsosr.exchange.export.staging import check_writable, draft_of, publish_file, publish_folder
from fsosr.exchange.registry import FORMATS
from fsosr.progress import OnProgress, silent


class Format(ABC):
    """What an export format does. The defaults suit a labelled set in a folder of its own."""

    def select(self, manifest: Manifest) -> None:
        """Leave out the results that do not belong in this export, touching no file."""
        for index, result in list(manifest.results.items()):
            if not manifest.request.counts_as_labelled(result):
                manifest.leave_out_unlabelled(index)
            elif result.missing:
                manifest.leave_out(index, "missing")

    def preview(self, manifest: Manifest) -> None:  # noqa: B027
        """For a preview, refuse or leave out what `write` would, touching no file."""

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


def preview(request: ExportRequest) -> ExportReport:
    """The counts that an export would give if the files are as the session last saw them."""
    writer = _format(request.format)
    manifest = _manifest(request, writer, silent)
    writer.preview(manifest)
    return manifest.report()


def check_destination(destination: Path, format: str) -> None:
    """Refuse now what `export` would refuse, for a caller with long work to do first."""
    with _explained(destination):
        _format(format).check(destination.resolve())
        check_writable(destination.resolve())


def export(request: ExportRequest, on_progress: OnProgress = silent) -> ExportReport:
    return export_with(_format(request.format), request, on_progress)


def export_with(writer: Format, request: ExportRequest, on_progress: OnProgress) -> ExportReport:
    with _explained(request.destination):
        writer.check(request.destination.resolve())
    manifest = _manifest(request, writer, on_progress)
    with _explained(request.destination), draft_of(manifest.destination) as draft:
        writer.write(manifest, draft)
        # Writing can take an hour, in which the user may have put something there.
        writer.check(manifest.destination)
        writer.publish(manifest, draft)
    return manifest.report()


def _format(name: str) -> Format:
    if name not in FORMATS:
        raise UserError(f"There is no format called {name!r}; choose one of {', '.join(FORMATS)}.")
    created: Format = resolve_name(f"{__package__}.{FORMATS[name].location}")()
    return created


def _manifest(request: ExportRequest, writer: Format, on_progress: OnProgress) -> Manifest:
    manifest = Manifest(request, on_progress)
    manifest.keep_selected()
    writer.select(manifest)
    manifest.keep_chosen_classes()
    manifest.drop_duplicates()
    return manifest


@contextmanager
def _explained(destination: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(
            f"Nothing was exported to {destination} ({error.strerror or error}); "
            "check that the drives are connected and have room, or choose another place."
        ) from error
