"""Writing a quality report to a file, in the form that the file's name asks for."""

from pathlib import Path

from fsosr.errors import UserError
from fsosr.evaluation.quality.report import QualityReport
from fsosr.exchange.export.staging import draft_of, publish_file
from fsosr.exchange.quality.forms import GENERATOR, as_html, as_json

_FORMS = {".html": as_html, ".json": as_json}
_HEAD = 200


def check_report_path(path: Path, overwrite: bool = False) -> None:
    """Refuse now what `save_report` would refuse. Only an earlier report is replaced unasked."""
    if path.suffix.lower() not in _FORMS:
        raise UserError(f"A report is saved as .html or .json; give {path.name} one of those endings.")
    if path.exists() and not (path.is_file() and (overwrite or _is_report(path))):
        raise UserError(f"{path} already exists and is not a quality report; choose another name.")


def save_report(report: QualityReport, path: Path, overwrite: bool = False) -> None:
    check_report_path(path, overwrite)
    try:
        with draft_of(path) as draft:
            # A file's name need not be valid Unicode.
            draft.write_text(_FORMS[path.suffix.lower()](report), "utf-8", errors="replace")
            publish_file(draft, path)
    except OSError as error:
        raise UserError(f"{path} was not saved ({error.strerror or error}); choose another place.") from error


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return GENERATOR.encode() in file.read(_HEAD)
