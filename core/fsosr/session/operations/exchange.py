"""A session's side of exports and imports."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from fsosr.exchange.export import ExportRequest, check_destination, export, preview
from fsosr.exchange.registry import FORMATS, VALIDATION_SHARE
from fsosr.exchange.reports import ExportReport, ImportPlan
from fsosr.progress import Steps, hand_over
from fsosr.results import Status
from fsosr.session.operations.labelling import Labelling
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.operations.review import Review
from fsosr.session.operations.upkeep import Upkeep
from fsosr.session.storage.places import PathName


class Exchange(Operations):
    @operation(writes=False, uses_suggestions=True)
    def preview(self, format: str, include: str = "confirmed") -> ExportReport:
        """The counts that an export would give."""
        results = list(self._project.presenter.results().values())
        return preview(ExportRequest(results, self._class_names(), Path(), format, include))

    @operation(writes=False, repeatable=False)
    def export(
        self,
        destination: PathName,
        format: str,
        include: str = "confirmed",
        validation: float = VALIDATION_SHARE,
        seed: int = 0,
        as_shown: bool = False,
    ) -> Steps[ExportReport]:
        """Write the labelled set, whole or not at all. `as_shown` does not wait for a pending fit."""
        project = self._project
        check_destination(Path(destination), format)
        # So that no label goes out with another picture.
        yield from Upkeep.check_files().steps(project)
        # The user's own labels need no backbone and no cache.
        if include == "all" or FORMATS[format].lists_all or FORMATS[format].splits:
            yield from (Upkeep.catch_up() if as_shown else Upkeep.settle()).steps(project)
            yield from project.recognition.refresh()
        results = project.presenter.results()
        request = ExportRequest(
            list(results.values()),
            self._class_names(),
            Path(destination).absolute(),
            format,
            include,
            validation,
            seed,
        )
        if FORMATS[format].splits:
            labelled = [id_ for id_, result in results.items() if request.counts_as_labelled(result)]
            groups = yield from Review.duplicates(np.array(labelled, int)).steps(project)
            row_of = {id_: row for row, id_ in enumerate(results)}
            request = replace(request, alike=[[row_of[id_] for id_ in group.tolist()] for group in groups])
        return (yield from hand_over(partial(export, request)))

    @operation(writes=True, repeatable=False)
    def import_labels(self, table: PathName) -> ImportPlan:
        """Take labels from a CSV or JSON Lines table, as one undoable step."""
        from fsosr.exchange.importing import plan_import

        results = self._project.presenter.results()
        ids, plan = list(results), plan_import(Path(table), list(results.values()))
        answers: dict[int, tuple[Status, str | None]] = {
            ids[row]: (Status.REJECTED, None) for row in plan.reject
        }
        answers |= {ids[row]: (Status.ACCEPTED, name) for row, name in plan.accept.items()}
        answers |= {ids[row]: (Status.CONFIRMED, name) for row, name in plan.confirm.items()}
        Labelling(self._project).assign(f"import {Path(table).name}", answers)
        return plan

    def _class_names(self) -> list[str]:
        return [info.name for info in self._project.decisions.classes.values()]
