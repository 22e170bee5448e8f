"""A quality report as one HTML page that needs no other file, or as JSON."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fsosr.errors import UserError
from fsosr.evaluation.quality.intervals import FEWEST_SCENES, WIDEST_INTERVAL, Rate, percent
from fsosr.evaluation.quality.report import MEASURES, PRECISION, RECALL, QualityReport
from fsosr.exchange.export.staging import draft_of, publish_file
from fsosr.exchange.pages import render_page

GENERATOR = "fsgui quality report"
"""It stands near the start of the HTML and the JSON, and marks a file as a report that may be replaced."""
_START_BYTES = 200


def as_html(report: QualityReport) -> str:
    """It has no script and loads nothing, and it names images only by their paths below their folders."""
    return render_page(
        "quality_report.html",
        report=report,
        generator=GENERATOR,
        matrix=report.matrix(),
        measures=MEASURES,
        columns=[PRECISION, RECALL],
        fewest_scenes=FEWEST_SCENES,
        widest=percent(WIDEST_INTERVAL),
    )


def as_json(report: QualityReport) -> str:
    content = {
        "generator": GENERATOR,
        "title": report.title,
        "made": report.made.isoformat(timespec="seconds"),
        "basis": report.basis,
        "recogniser": report.recogniser,
        "rests_on": report.rests_on,
        "warnings": report.warnings,
        "figures": {key: _rate(rate) for key, rate in report.figures.items()},
        "classes": [
            {"name": name, "precision": _rate(precision), "recall": _rate(recall)}
            for name, precision, recall in report.classes
        ],
        "confusion": [
            {"truth": cell.truth, "given": cell.given, "count": len(cell.names), "images": cell.names}
            for cell in report.cells
        ],
        "spot_checks": [asdict(check) | {"stale": check.stale} for check in report.spot_checks],
    }
    return json.dumps(content, indent=2) + "\n"


def _rate(rate: Rate) -> dict[str, Any]:
    return {"share": rate.share, **asdict(rate), "too_few": rate.too_few}


_FORMS = {".html": as_html, ".json": as_json}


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
        return GENERATOR.encode() in file.read(_START_BYTES)
