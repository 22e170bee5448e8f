"""Writes a session's results in one of the formats: whole, or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fsosr.errors import UserError
from fsosr.exchange.export.formats.format import Format
from fsosr.exchange.export.manifest import Manifest
from fsosr.exchange.export.request import ExportRequest
from fsosr.exchange.export.staging import check_writable, draft_of
from fsosr.exchange.registry import create_format
from fsosr.exchange.reports import ExportReport
from fsosr.progress import OnProgress, silent


def preview(request: ExportRequest) -> ExportReport:
    """The counts that an export would give if the files are as the session last saw them."""
    return _manifest(request, create_format(request.format), silent).report()


def check_destination(destination: Path, format: str) -> None:
    """Refuse now what `export` would refuse, for a caller with long work to do first."""
    with _explained(destination):
        create_format(format).check(destination.resolve())
        check_writable(destination.resolve())


def export(request: ExportRequest, on_progress: OnProgress = silent) -> ExportReport:
    return export_with(create_format(request.format), request, on_progress)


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
