"""Drawing, moving and removing objects, each as one undoable step."""

from collections.abc import Sequence

import numpy as np

from fsosr.errors import UserError
from fsosr.images.boxes import SMALLEST_SIDE, refuse_too_many_boxes, upright_box
from fsosr.images.region import Region
from fsosr.results import Result, Status
from fsosr.session.operations.labelling import Items, Labelling
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.operations.upkeep import Upkeep
from fsosr.session.snapshot import ObjectInfo
from fsosr.session.storage.places import PathName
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

        The first one takes over the image's confirmed class, unless that is the background class.
        """
        project = self._project
        whole = int(project.catalogue.image_ids[Labelling(project).ids([image])[0]])
        others, label = project.contents.objects_in(whole), project.contents.label(whole)
        item = self._item(whole, box, len(others) + 1)
        if item not in others:
            is_class = (
                label and label.status is Status.CONFIRMED and label.class_id != project.contents.background
            )
            labels = {item: label if is_class and not others else None}
            project.decisions.change("draw a box", objects={item: ObjectInfo()}, labels=labels)
        return item

    @operation(writes=True, repeatable=False)
    def move(self, item: int, box: Sequence[float]) -> int:
        """Give an object another box, and return the id that it has from now on. Its label stays."""
        contents, [(item, info)] = self._project.contents, self._present([item]).items()
        whole = int(self._project.catalogue.image_ids[item])
        moved = self._item(whole, box)
        if moved == item:
            return item
        if moved in contents.objects_in(whole):
            raise UserError("Another object has just that box; remove one of them.")
        objects = {item: info._replace(removed=True), moved: info}
        labels = {item: None, moved: contents.label(item)}
        self._project.decisions.change("move a box", objects=objects, labels=labels)
        return moved

    @operation(writes=True, repeatable=False)
    def remove(self, items: Items) -> None:
        """Remove objects, which no import brings back. An image that loses its last is whole again."""
        objects = {item: info._replace(removed=True) for item, info in self._present(items).items()}
        title = f"remove {counted(len(objects), 'object')}"
        self._project.decisions.change(title, objects=objects, labels=dict.fromkeys(objects))

    def _present(self, items: Items) -> dict[int, ObjectInfo]:
        ids = Labelling(self._project).ids(items).tolist()
        present = {
            item: info for item in ids if (info := self._project.decisions.object(item)) and not info.removed
        }
        if ids and not present:
            raise UserError("That is no object in this session; choose one that has a box.")
        return present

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
        return catalogue.provide_objects([(image, box)])[0]
