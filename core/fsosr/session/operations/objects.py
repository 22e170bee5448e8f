"""Drawing, moving and removing boxes, each as one undoable step."""

from collections.abc import Sequence

import numpy as np

from fsosr.errors import UserError
from fsosr.images.boxes import SMALLEST_SIDE, refuse_too_many_boxes, upright_box
from fsosr.images.region import Region
from fsosr.results import Origin, Result
from fsosr.session.editing.edit import Edit
from fsosr.session.editing.matching import SAME_OBJECT, overlap
from fsosr.session.operations.labelling import Items, Labelling
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.operations.upkeep import Upkeep
from fsosr.session.storage.places import PathName
from fsosr.session.storage.rows import Box, Role
from fsosr.wording import counted


class Objects(Operations):
    """A box is left, top, right and bottom, as fractions of the upright image.

    An object keeps its box for good, so that features and history stay true. Moving one puts a new object
    in its place.
    """

    def results(self) -> list[Result]:
        """Every object's result, in order of path. `object_id` is what `Session.confirm` takes."""
        Upkeep.settle().run(self._project)
        return [result for result in self._project.presenter.results().values() if result.is_object]

    @operation(writes=True)
    def draw(self, image: PathName | int, box: Sequence[float]) -> int:
        """Add an object to an image, or to that of another object, and return its id.

        The first one takes over the image's label, unless that is the background class.
        """
        contents, catalogue = self._project.contents, self._project.catalogue
        whole = int(catalogue.image_ids[Labelling(self._project).ids([image])[0]])
        others = contents.objects_in(whole)
        item = self._item(whole, box, len(others) + 1)
        if item not in others:
            edit = Edit(contents)
            for other, stored in edit.boxes_in(whole).items():
                is_the_same = overlap(catalogue.boxes[other], catalogue.boxes[item]) >= SAME_OBJECT
                if stored.role is Role.SUBJECT and is_the_same:
                    edit.put_box(other, None)
            edit.add_objects({item: Box(Origin.DRAWN)}, may_take_over=not others)
            edit.commit("draw a box")
        return item

    @operation(writes=True, repeatable=False)
    def move(self, item: int, box: Sequence[float]) -> int:
        """Give an object another box, and return the id that it has from now on. Its label stays."""
        contents, [item] = self._project.contents, self._present([item])
        moved = self._item(int(self._project.catalogue.image_ids[item]), box)
        if moved != item:
            if contents.answers.is_object[moved]:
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
        """Say that all the objects in these items' images have boxes, or take that back."""
        labelling, edit = Labelling(self._project), Edit(self._project.contents)
        images = np.unique(self._project.catalogue.image_ids[labelling.readable(labelling.ids(items))])
        edit.finish(images.tolist(), finished)
        edit.commit(f"mark {counted(len(images))} as {'finished' if finished else 'not finished'}")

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
