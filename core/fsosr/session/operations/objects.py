"""Drawing, moving, removing and finding boxes. Each change is one undoable step."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from fsosr.errors import UserError
from fsosr.images.boxes import LOWEST_SCORE, SMALLEST_SIDE, refuse_too_many_boxes, upright_box
from fsosr.images.region import Region
from fsosr.jobs import OBJECTS
from fsosr.labels import Answer, Rank
from fsosr.results import Origin, Result
from fsosr.session.editing.edit import Edit
from fsosr.session.editing.matching import SAME_OBJECT, overlap
from fsosr.session.operations.labelling import Items, Labelling
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.operations.upkeep import Upkeep
from fsosr.session.recognising.state import Mode
from fsosr.session.storage.places import PathName
from fsosr.session.storage.rows import Box, Role
from fsosr.wording import counted


class Objects(Operations):
    """A box is left, top, right and bottom, as fractions of the upright image.

    An object keeps its box for good, so that features and history stay true. Moving one puts a new object
    in its place. A proposal stays as it is once it is labelled or moved, or its image is finished.
    """

    def results(self) -> list[Result]:
        """Every object's result, in order of path. `object_id` is what `Session.confirm` takes."""
        Upkeep.settle().run(self._project)
        return [result for result in self._project.presenter.results().values() if result.is_object]

    @operation(writes=True)
    def draw(self, image: PathName | int, box: Sequence[float], name: str | None = None) -> int:
        """Add an object to an image, or to that of another object, and return its id.

        With a `name`, it is confirmed as that class. The first one takes over the image's label,
        unless that is the background class.
        """
        contents, catalogue = self._project.contents, self._project.catalogue
        whole = int(catalogue.image_ids[Labelling(self._project).ids([image])[0]])
        others = Edit(contents).objects_in(whole)
        item = self._item(whole, box, len(others) + 1)
        if item not in others:
            edit = Edit(contents)
            for other, stored in edit.boxes_in(whole).items():
                is_the_same = overlap(catalogue.boxes[other], catalogue.boxes[item]) >= SAME_OBJECT
                if stored.role is Role.SUBJECT and is_the_same:
                    edit.put_box(other, None)
            if name:
                edit.give({item: Answer(Rank.ANSWERED, name)})
            edit.add_objects({item: Box(Origin.DRAWN)}, may_take_over=not others)
            edit.commit("draw a box")
        return item

    @operation(writes=True, repeatable=False)
    def move(self, item: int, box: Sequence[float]) -> int:
        """Give an object another box, and return the id that it has from now on. Its label stays."""
        contents, [item] = self._project.contents, self._present([item])
        moved = self._item(int(self._project.catalogue.image_ids[item]), box)
        if moved != item:
            if contents.answers.is_object[moved] and not contents.answers.is_proposal[moved]:
                raise UserError("Another object has just that box; remove one of them.")
            edit = Edit(contents)
            edit.move_box(item, moved)
            edit.commit("move a box")
        return moved

    @operation(writes=True, repeatable=False)
    def remove(self, items: Items) -> None:
        """Remove objects, which no import brings back. An image that loses its last is whole again.

        If that object had taken over the image's label, the image gets the label as it is now.
        """
        objects, edit = self._present(items), Edit(self._project.contents)
        edit.remove_boxes(set(objects))
        edit.commit(f"remove {counted(len(objects), 'object')}")

    @operation(writes=True)
    def finish(self, items: Items, finished: bool = True) -> None:
        """Say that all the objects in these items' images have boxes, or take that back.

        The proposals in them are kept as boxes, and the detector learns from the whole of each image.
        """
        contents, image_of = self._project.contents, self._project.catalogue.image_ids
        images, edit = np.unique(image_of[Labelling(self._project).readable(items)]), Edit(contents)
        if finished:
            proposals = contents.answers.is_proposal & np.isin(image_of, images)
            edit.keep_proposals(np.flatnonzero(proposals).tolist())
        edit.finish(images.tolist(), finished)
        edit.commit(f"mark {counted(len(images))} as {'finished' if finished else 'not finished'}")

    @operation(writes=True)
    def finish_as_shown(self, image: int, shown: Mapping[int, str]) -> None:
        """Finish an image with just the objects that the user saw, though the proposals may be newer.

        `shown` maps each object's id to the class that was suggested, which is accepted, or to "" for none.
        """
        contents, edit = self._project.contents, Edit(self._project.contents)
        items = set(contents.catalogue.items_of(contents.catalogue.file_of(image).id)[1:]) & shown.keys()
        for item in items:
            if not edit.box(item):
                edit.put_box(item, contents.proposal(item) or Box(Origin.FOUND))
        objects = items.intersection(edit.objects_in(image))
        edit.offer({item: Answer(Rank.ACCEPTED, shown[item]) for item in objects if shown[item]})
        edit.finish([image])
        edit.commit("mark 1 image as finished")

    @operation(writes=True)
    def find(self, on: bool = True) -> None:
        """Propose boxes in every image that is not finished, from now on; or propose none.

        The detector learns from the boxes that were drawn, imported or removed, and from finished images.
        """
        project, settings = self._project, dict[str, object]({"find": bool(on)})
        if project.recognition.mode is not Mode.LIVE:
            if on and project.passes.finding.weights is None:
                raise UserError("The recogniser was frozen without a detector; unfreeze it to find objects.")
        elif on and not project.decisions.setting("job"):
            settings["job"] = OBJECTS.name
        title = "find objects" if on else "stop finding objects"
        project.decisions.change(title, settings=settings, may_stay_unsaved=True)

    @operation(writes=True)
    def set_least_score(self, score: float | None) -> None:
        """Propose the boxes that the detector scores at least this high. None restores the default."""
        if score is not None and not LOWEST_SCORE <= score <= 1:
            raise UserError(f"The least score of a proposal is from {LOWEST_SCORE} to 1, not {score}.")
        settings = {"least_score": None if score is None else float(score)}
        self._project.decisions.change("ask for fewer or more proposals", settings=settings)

    @operation(writes=False)
    def look_at(self, image: int) -> None:
        """Have this item's image searched before the others."""
        self._project.passes.finding.open_image = int(self._project.catalogue.image_ids[image])

    def next_to_finish(self) -> Path | None:
        """The image in which the detector is least sure, and from which it has most to learn."""
        Upkeep.catch_up().run(self._project)
        image = self._project.passes.finding.state().next_image
        return None if image is None else self._project.catalogue.paths([image])[0]

    def _present(self, items: Items) -> list[int]:
        ids = Labelling(self._project).ids(items)
        present = np.unique(ids[self._project.contents.answers.is_object[ids]]).tolist()
        if len(ids) and not present:
            raise UserError("That is no object in this session; choose one that has a box.")
        return list(present)

    def _item(self, image: int, edges: Sequence[float], count: int = 0) -> int:
        """The item with that box, if the image can have it and that many objects."""
        catalogue, box = self._project.catalogue, upright_box(Region(*np.clip(edges, 0, 1).tolist()), 1)
        file = catalogue.file_of(image)
        if file.missing or not file.digest:
            raise UserError(f"{file.relative} is missing or unreadable; relink or repair it first.")
        left, top, right, bottom = box.box(file.width, file.height)
        if not (right - left >= SMALLEST_SIDE and bottom - top >= SMALLEST_SIDE):
            raise UserError(
                "A box's left, top, right and bottom must be in order, each from 0 to 1, "
                f"and at least {SMALLEST_SIDE} pixels apart."
            )
        refuse_too_many_boxes(file.relative, count)
        return catalogue.provide_boxes([(image, box)])[0]
