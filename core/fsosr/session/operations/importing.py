"""Taking labels from a table, from images' keywords or from another session."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from fsosr.arrays import Ints
from fsosr.errors import UserError
from fsosr.exchange.importing.plan import ImportPlan
from fsosr.exchange.importing.table import ColumnChoice
from fsosr.labels import Answer, Rank
from fsosr.progress import Progress, Steps, hand_over
from fsosr.session.editing.edit import Edit
from fsosr.session.editing.events import handed_on
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.storage.places import PathName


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
        from fsosr.exchange.importing.planning import plan_import
        from fsosr.session.sharing.hand_over import read_session
        from fsosr.session.sharing.known import known_images
        from fsosr.session.sharing.returning import Return

        contents, path = self._project.contents, Path(source).absolute()
        plan: ImportPlan
        if path.suffix.lower() == ".fsgui":
            theirs = yield from hand_over(partial(read_session, path))
            plan = Return(contents, theirs, self._project.database.path.name, overwrite).plan(path.name)
        else:
            choice = ColumnChoice(path_column, label_column, folder_column)
            planning = partial(plan_import, path, known_images(contents), choice, overwrite=overwrite)
            plan = self._without_summaries((yield from hand_over(planning)))
        return plan.taking(plan.disagreements) if overwrite else plan

    @operation(writes=True)
    def apply(self, plan: ImportPlan) -> Steps[ImportPlan]:
        """Make a plan's changes as one undoable step, and return the plan with just those that were made."""
        from fsosr.bulk import without_collecting
        from fsosr.session.editing.box_import import add_listed_objects
        from fsosr.session.sharing.returning import ReturnPlan, take_back

        if plan.question:
            raise UserError(plan.question)
        yield Progress("Saving the labels")
        contents, edit = self._project.contents, Edit(self._project.contents, plan.source)
        theirs = None
        if isinstance(plan, ReturnPlan):
            theirs, edit.next_class = plan.their_pictures, plan.next_class
        with without_collecting():
            answers = self._without_disputed_events(plan)
            add_listed_objects(contents, edit, plan.new_objects)
            # What the user has answered since the plan was made stays too.
            for item in edit.offer(answers, plan.overruled):
                del answers[item]
            edit.offer(self._handed_on(answers, theirs))
            for item, fields in plan.fields.items():
                own = edit.fields(speaker := int(contents.answers.speaker[item]))
                edit.change_fields(speaker, fields if plan.overwrites else {**fields, **own})
            if isinstance(plan, ReturnPlan):
                take_back(plan, contents, edit)
            edit.commit(f"import {plan.source}")
        return replace(plan, changes=_by_answer(answers))

    def _without_summaries(self, plan: ImportPlan) -> ImportPlan:
        """Drop the rows that only sum up the labels of an image's objects, as a row of our own CSV does."""
        contents, edit = self._project.contents, Edit(self._project.contents)
        is_summed_up = contents.images & ~contents.shown & ~contents.decided
        changes, repeated = dict[Answer, Ints](), 0
        for answer, ids in plan.changes.items():
            kept = np.ones(len(ids), bool)
            for row in np.flatnonzero(is_summed_up[ids]).tolist():
                labels = list(map(contents.label, contents.objects_in(int(ids[row]))))
                given = [edit.answer_of(label) for label in labels if label and label.rank <= answer.rank]
                kept[row] = len(given) < len(labels) or answer.label not in (each.label for each in given)
            repeated += int((~kept).sum())
            changes |= {answer: ids[kept]} if kept.any() else {}
        return replace(plan, changes=changes, unchanged=plan.unchanged + repeated)

    def _without_disputed_events(self, plan: ImportPlan) -> dict[int, Answer]:
        """The plan's labels by item, without those that an event handed on from a disputed answer."""
        answers = {item: answer for answer, ids in plan.changes.items() for item in ids.tolist()}
        if not plan.disagreements:
            return answers
        events = self._project.contents.grouping.event.tolist()
        disputed = {(events[item], each.theirs.label) for item, each in plan.disagreements.items()}
        return {
            item: answer
            for item, answer in answers.items()
            if answer.rank is Rank.ANSWERED or (events[item], answer.label) not in disputed
        }

    def _handed_on(self, answers: dict[int, Answer], their_pictures: Ints | None) -> dict[int, Answer]:
        """The labels for the other frames of each imported answer's event.

        They go to the frames that had the old label unseen, and to those that a colleague was not given.
        """
        contents = self._project.contents
        if not contents.grouping.has_events:
            return {}
        follows = contents.decided
        if their_pictures is not None:
            follows |= ~np.isin(contents.catalogue.picture_ids, their_pictures)
        speaker = contents.answers.speaker
        seen = {
            int(speaker[item]): answer for item, answer in answers.items() if answer.rank is Rank.ANSWERED
        }
        offers = handed_on(self._project, seen)
        return {frame: answer for frame, answer in offers.items() if follows[frame] and frame not in answers}


def _by_answer(answers: dict[int, Answer]) -> dict[Answer, Ints]:
    items = defaultdict(list)
    for item, answer in answers.items():
        items[answer].append(item)
    return {answer: np.array(ids) for answer, ids in items.items()}
