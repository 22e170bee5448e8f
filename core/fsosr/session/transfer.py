"""A session's side of exports and imports."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from fsosr.arrays import Ints
from fsosr.exchange.export import ExportRequest, check_destination, export, preview
from fsosr.exchange.registry import FORMATS, VALIDATION_SHARE
from fsosr.exchange.reports import ExportReport, ImportPlan
from fsosr.progress import Job, OnProgress, Steps
from fsosr.results import Status
from fsosr.session.classes import Classes
from fsosr.session.intake.checks import Checks
from fsosr.session.labelling import Labelling
from fsosr.session.reviewing import Review
from fsosr.session.storage.catalogue import PathName
from fsosr.session.view import View


class Transfer:
    def __init__(
        self, checks: Checks, view: View, classes: Classes, labelling: Labelling, review: Review
    ) -> None:
        self._checks, self._view, self._classes = checks, view, classes
        self._labelling, self._review = labelling, review

    def preview(self, format: str, include: str = "confirmed") -> ExportReport:
        """The counts that an export would give."""
        results = list(self._view.results().values())
        return preview(ExportRequest(results, self._classes.names(), Path(), format, include))

    def export(
        self,
        destination: PathName,
        format: str,
        include: str = "confirmed",
        validation: float = VALIDATION_SHARE,
    ) -> Steps[Job[ExportReport]]:
        """Export the results as they are shown, without waiting for a pending fit."""
        yield from self.prepare(destination, format)
        if needs_features(format, include):
            yield from self._checks.catch_up()
        return self.job(Path(destination), format, include, validation)

    def prepare(self, destination: PathName, format: str) -> Steps[None]:
        """Check the destination, and the files, so that no label goes out with another picture."""
        check_destination(Path(destination), format)
        yield from self._checks.check_files()

    def job(
        self, destination: Path, format: str, include: str, validation: float, seed: int = 0
    ) -> Job[ExportReport]:
        """Write the results as they are now."""
        results = self._view.results()
        request = ExportRequest(
            list(results.values()),
            self._classes.names(),
            destination.absolute(),
            format,
            include,
            validation,
            seed,
        )
        if not FORMATS[format].splits:
            return partial(export, request)
        left_out = () if include == "all" else (Status.SUGGESTED,)
        labelled = [id_ for id_, result in results.items() if result.label and result.status not in left_out]
        return partial(
            _export_split, request, list(results), self._review.duplicates(np.array(labelled, int))
        )

    def import_labels(self, table: PathName) -> ImportPlan:
        """Take labels from a CSV or JSON Lines table, as one undoable step."""
        from fsosr.exchange.importing import plan_import

        results = self._view.results()
        ids, plan = list(results), plan_import(Path(table), list(results.values()))
        answers: dict[int, tuple[Status, str | None]] = {
            ids[row]: (Status.REJECTED, None) for row in plan.reject
        }
        answers |= {ids[row]: (Status.ACCEPTED, name) for row, name in plan.accept.items()}
        answers |= {ids[row]: (Status.CONFIRMED, name) for row, name in plan.confirm.items()}
        self._labelling.assign(f"import {Path(table).name}", answers)
        return plan


def needs_features(format: str, include: str) -> bool:
    """Whether an export rests on more than the user's own labels, which need no backbone and no cache."""
    return include == "all" or FORMATS[format].lists_all or FORMATS[format].splits


def _export_split(
    request: ExportRequest, ids: list[int], duplicates: Job[list[Ints]], on_progress: OnProgress
) -> ExportReport:
    row_of = {id_: row for row, id_ in enumerate(ids)}
    alike = [[row_of[id_] for id_ in group.tolist()] for group in duplicates(on_progress)]
    return export(replace(request, alike=alike), on_progress)
