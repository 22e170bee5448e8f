"""Taking labels from a table, from images' keywords or from another session."""

from functools import partial
from pathlib import Path

import numpy as np

from fsosr.errors import UserError
from fsosr.exchange.importing.plan import ImportPlan
from fsosr.exchange.importing.table import ColumnChoice
from fsosr.progress import Progress, Steps, hand_over
from fsosr.results import Status
from fsosr.session.operations.labelling import Labelling
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.snapshot import ANSWER_CODES
from fsosr.session.storage.places import PathName
from fsosr.wording import counted


class Importing(Operations):
    @operation(writes=False)
    def plan(
        self,
        source: PathName,
        path_column: str | None = None,
        label_column: str | None = None,
        folder_column: str | None = None,
        overwrite: bool = False,
    ) -> Steps[ImportPlan]:
        """What an import would do. With `overwrite`, the source wins every disagreement."""
        from fsosr.session.sharing.labels import known_images, plan_from

        choice = ColumnChoice(path_column, label_column, folder_column)
        contents, name = self._project.contents, self._project.database.path.name
        job = partial(plan_from, Path(source).absolute(), known_images(contents), name, choice)
        plan = yield from hand_over(job)
        plan = plan.taking(plan.disagreements) if overwrite else plan
        has_objects = contents.images & ~contents.shown
        if count := sum(int(has_objects[ids].sum()) for ids in plan.changes.values()):
            plan.notes.append(
                f"The objects in {counted(count)} keep their labels; the rows label whole images."
            )
        return plan

    @operation(writes=True)
    def apply(self, plan: ImportPlan) -> Steps[None]:
        """Make a plan's changes, as one undoable step."""
        from fsosr.session.storage.catalogue import without_collecting

        if plan.question:
            raise UserError(plan.question)
        yield Progress("Saving the labels")
        # What the user has labelled since the plan was made stays too.
        status, pictures = self._project.contents.answers.status, self._project.catalogue.picture_ids
        is_held = np.isin(pictures, pictures[np.isin(status, ANSWER_CODES)])
        is_held[list(plan.overruled)] = False
        answers: dict[int, tuple[Status, str | None]] = {}
        for answer, ids in plan.changes.items():
            answers |= dict.fromkeys(ids[~is_held[ids]].tolist(), (answer.status, answer.label or None))
        with without_collecting():
            Labelling(self._project).assign(f"import {plan.source}", answers, plan.source)
