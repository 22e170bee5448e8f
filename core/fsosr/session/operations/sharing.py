"""Handing images over to a colleague. `Importing` takes their labels back."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fsosr.arrays import Ints
from fsosr.errors import UserError
from fsosr.exchange.export.manifest import ExportReport, ExportRequest
from fsosr.exchange.export.pipeline import export_with
from fsosr.progress import Steps, hand_over
from fsosr.results import Origin, Result
from fsosr.session.operations.labelling import Items, Labelling
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.operations.upkeep import Upkeep
from fsosr.session.storage.places import PathName
from fsosr.session.storage.rows import Box, Label, Role

if TYPE_CHECKING:
    from fsosr.session.storage.contents import Contents

EXAMPLES_PER_CLASS = 5
_SHARED_SETTINGS = (
    "job",
    "guessed_job",
    "background",
    "event_gap",
    "look",
    "missed_share",
    "flagged_share",
    "closed_set",
    "deployments",
    "people",
    "find",
)
"""These settings describe the images. The backbone is not shared, as it may need a file or a download."""


class Sharing(Operations):
    @operation(writes=False, repeatable=False)
    def share(self, items: Items, destination: PathName, people: bool = False) -> Steps[ExportReport]:
        """Write a new folder with these images and a session that holds their labels.

        A few confirmed examples of each class go along, so that the colleague sees what the names mean and
        gets suggestions. An object brings its image, with the other objects in it. Events that may show
        `people` stay behind, unless they are asked for.
        """
        from fsosr.session.sharing.shared_session import Item, SharedSession

        project, chosen = self._project, Labelling(self._project).ids(items)
        if not len(chosen):
            raise UserError("There are no images to hand over; choose some.")
        yield from Upkeep.check_files().steps(project)
        if project.contents.people and not people:
            # Only the suggestions tell of people in the frames that nobody has seen.
            yield from Upkeep.settle().steps(project)
        catalogue, decisions = project.catalogue, project.decisions
        images = catalogue.image_ids[[*chosen.tolist(), *self._examples(chosen)]]
        wanted = np.isin(catalogue.image_ids, images)
        results = {id_: result for id_, result in project.presenter.results().items() if wanted[id_]}
        results = _without_proposals(results, project.contents)
        subjects, finished = project.contents.subject_boxes, project.contents.finished
        rows = [
            Item(
                catalogue.file_of(id_),
                self._label(id_),
                project.contents.fields(id_),
                bool(finished[id_]),
                catalogue.boxes.get(id_) or subjects.get(id_),
                Box(Origin.DRAWN, Role.SUBJECT) if id_ in subjects else project.contents.box(id_),
            )
            for id_ in results
        ]
        settings = {name: decisions.setting(name) for name in _SHARED_SETTINGS}
        shared = SharedSession(
            project.database.path.name,
            decisions.setting("id"),
            list(catalogue.folders),
            decisions.classes,
            settings,
            rows,
            catalogue.scales,
        )
        request = ExportRequest(list(results.values()), [], Path(destination).absolute(), "session")
        request = replace(request, private=() if people else project.presenter.private(results))
        return (yield from hand_over(partial(export_with, shared, request)))

    def _label(self, item: int) -> Label | None:
        """The item's label as the colleague gets it. The user's own labels name this session as source."""
        label = self._project.contents.label(item)
        return label and label._replace(source=label.source or self._project.database.path.name, vouched=None)

    def _examples(self, besides: Ints) -> list[int]:
        """A few examples of each class, spread evenly over its confirmed images."""
        labels = self._project.contents.labels()
        usable = ~self._project.catalogue.missing
        usable[besides] = False
        examples = []
        for class_id in self._project.decisions.classes:
            members = np.flatnonzero(usable & (labels == class_id))
            parts = np.array_split(members, EXAMPLES_PER_CLASS)
            examples += [int(part[0]) for part in parts if len(part)]
        return examples


def _without_proposals(results: dict[int, Result], contents: "Contents") -> dict[int, Result]:
    """The colleague's session makes its own proposals, so an image that has no other boxes is sent whole."""
    images, is_proposal = contents.catalogue.image_ids, contents.answers.is_proposal
    kept = {id_: result for id_, result in results.items() if not is_proposal[id_]}
    covered = set(images[list(kept)].tolist())
    return kept | {
        int(images[id_]): replace(result, object_id=None, box=None)
        for id_, result in results.items()
        if images[id_] not in covered
    }
