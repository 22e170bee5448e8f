"""Writes a session's results in one of the formats: whole, or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fsosr.errors import UserError
from fsosr.exchange.registry import create_format
from fsosr.exchange.reports import ExportReport
from fsosr.exchange.selection import ExportRequest, Selection
from fsosr.exchange.staging import draft_of
from fsosr.progress import OnProgress, silent

__all__ = ["ExportRequest", "check_destination", "export", "preview"]


def preview(request: ExportRequest) -> ExportReport:
    """The counts that an export would give if the files are as the session last saw them."""
    selection = Selection(request, silent)
    create_format(request.format).select(selection)
    return selection.report()


def check_destination(destination: Path, format: str) -> None:
    """Refuse now what `export` would refuse, for a caller with long work to do first."""
    with _explained(destination):
        create_format(format).check(destination.resolve())


def export(request: ExportRequest, on_progress: OnProgress = silent) -> ExportReport:
    check_destination(request.destination, request.format)
    writer = create_format(request.format)
    selection = Selection(request, on_progress)
    writer.select(selection)
    with _explained(request.destination), draft_of(selection.destination) as draft:
        writer.write(selection, draft)
        # Writing can take an hour, in which the user may have put something there.
        writer.check(selection.destination)
        writer.publish(selection, draft)
    return selection.report()


@contextmanager
def _explained(destination: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(
            f"Nothing was exported to {destination} ({error.strerror or error}); "
            "check that the drives are connected and have room, or choose another place."
        ) from error
