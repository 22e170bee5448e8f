"""The user's answers about items, each call one undoable step. Copies of a picture share its label."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike

import numpy as np

from fsosr.arrays import Ints
from fsosr.errors import UserError
from fsosr.results import Status, is_object
from fsosr.session.operations.classes import Classes
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.snapshot import CODE, NO_CLASS, Label
from fsosr.session.storage.objects import main_object
from fsosr.session.storage.places import PathName
from fsosr.wording import counted

Items = Iterable[PathName | int] | PathName | Ints
"""Items by id, or images by path. The path of an image that has objects stands for all of those."""
Names = str | Sequence[str]
"""One class for all the items, or one for each."""


class Labelling(Operations):
    @operation(writes=True)
    def confirm(self, items: Items, names: Names) -> None:
        """A class is created if it is new."""
        named = self.named(items, names)
        title = f"confirm {counted(len(named))}" + (f" as {names}" if isinstance(names, str) else "")
        self.assign(title, {item: (Status.CONFIRMED, name) for item, name in named.items()})

    @operation(writes=True)
    def accept(self, items: Items, names: Names) -> int:
        """Keep suggestions unseen, and return how many. An item that has a label keeps that."""
        decided = self._project.contents.decided
        answers = {
            item: (Status.ACCEPTED, name)
            for item, name in self.named(items, names).items()
            if not decided[item]
        }
        self.assign(f"accept {counted(len(answers))}", answers)
        return len(answers)

    @operation(writes=True)
    def reject(self, items: Items) -> None:
        """Say that items fit none of the classes. The recogniser learns from that too."""
        self._give("reject", items, Label(Status.REJECTED))

    @operation(writes=True)
    def unlabel(self, items: Items) -> None:
        """Take back whatever was said of items. An example from outside the scanned folders is removed."""
        self._give("unlabel", items, None)

    @operation(writes=True)
    def vouch(self, items: Items) -> None:
        """Say that confirmed labels are right. They are not doubted again until they change."""
        decisions, ids = self._project.decisions, self.readable(self.ids(items))
        status, class_id, _ = self._project.contents.answers
        labels = {
            item: (decisions.label(item) or Label(Status.CONFIRMED, int(class_id[item])))._replace(
                vouched=True
            )
            for item in ids[status[ids] == CODE[Status.CONFIRMED]].tolist()
        }
        if len(ids) and not labels:
            raise UserError("Only a confirmed label can be vouched for; confirm the image first.")
        decisions.change(f"vouch for {counted(len(labels), 'label')}", labels=self.with_copies(labels))

    def assign(
        self, title: str, answers: Mapping[int, tuple[Status, str | None]], source: str | None = None
    ) -> None:
        """Give items statuses and classes by name, creating the classes that are new."""
        distinct = dict.fromkeys(answers.values())
        names = dict.fromkeys(name for _, name in distinct if name is not None)
        class_ids, new = Classes(self._project).provide(names)
        label_of = {
            (status, name): Label(status, None if name is None else class_ids[name], source=source)
            for status, name in distinct
        }
        labels = {item: label_of[answer] for item, answer in answers.items()}
        decisions = self._project.decisions
        # A label that is only given again stays vouched for.
        for item in labels.keys() & decisions.vouched():
            if (present := decisions.label(item)) and present[:2] == labels[item][:2]:
                labels[item] = present
        decisions.change(title, classes=new, labels=self.with_copies(labels))

    def with_copies(self, labels: Mapping[int, Label | None]) -> dict[int, Label | None]:
        """These labels, and the same for each copy of their pictures."""
        catalogue, items = self._project.catalogue, np.fromiter(labels, np.int64)
        copies = self._project.contents.copies_of(items)
        by_picture: dict[int, Label | None] = {}
        for item in items[np.isin(catalogue.picture_ids[items], catalogue.picture_ids[copies])].tolist():
            label = labels[item]
            other = by_picture.setdefault(int(catalogue.picture_ids[item]), label)
            if label and other and label.class_id != other.class_id:
                name = catalogue.paths([item])[0]
                raise UserError(
                    f"{name} and a copy of it were given different classes; give both the same one."
                )
        shared = {item: by_picture[int(catalogue.picture_ids[item])] for item in copies.tolist()}
        shared |= labels
        return self._inherited(shared) | shared

    def as_shown(self, items: Items) -> tuple[Ints, list[str]]:
        """Those of the items that have a label or else a best class, and the names of those."""
        snapshot, classes = self._project.presenter.snapshot(), self._project.decisions.classes
        class_ids = np.where(snapshot.label == NO_CLASS, snapshot.best, snapshot.label)
        rows = np.isin(snapshot.ids, self.readable(self.ids(items))) & (class_ids != NO_CLASS)
        return snapshot.ids[rows], [classes[id_].name for id_ in class_ids[rows].tolist()]

    def ids(self, items: Items) -> Ints:
        if isinstance(items, str | PathLike):
            items = [items]
        if not (isinstance(items, np.ndarray) and items.dtype.kind == "i"):
            items = np.array([id_ for item in items for id_ in self._ids(item)], int)
        if len(items) and not 0 <= items.min() <= items.max() < len(self._project.catalogue):
            raise UserError("Some of these ids are of no image in this session; take ids from its snapshot.")
        return items

    def _give(self, verb: str, items: Items, label: Label | None) -> None:
        ids = self.readable(self.ids(items)).tolist()
        labels = self.with_copies(dict.fromkeys(ids, label))
        self._project.decisions.change(f"{verb} {counted(len(ids))}", labels=labels)

    def named(self, items: Items, names: Names) -> dict[int, str]:
        ids = self.ids(items)
        each = [names] * len(ids) if isinstance(names, str) else names
        if len(each) != len(ids):
            raise UserError(
                f"There are {len(each)} names for {counted(len(ids))}; give one name, or one each."
            )
        name_of = dict(zip(ids.tolist(), each, strict=True))
        return {item: name_of[item] for item in self.readable(ids).tolist()}

    def readable(self, ids: Ints) -> Ints:
        """Those that can have a label, which an unreadable file cannot."""
        readable = np.unique(ids[self._project.catalogue.content_ids[ids] != 0])
        if len(ids) and not len(readable):
            raise UserError("An unreadable file cannot be labelled; repair it and scan again.")
        return readable

    def _inherited(self, labels: Mapping[int, Label | None]) -> dict[int, Label]:
        """An example that is given as a whole image, though it has objects, is an example of one of those.

        If one of them has that class already, it is the one that was meant.
        """
        contents, inherited = self._project.contents, {}
        for item, label in labels.items() if contents.catalogue.boxes else ():
            if label and label.status is Status.CONFIRMED and item not in contents.catalogue.boxes:
                objects = contents.objects_in(item)
                first, is_placed = (
                    main_object(objects),
                    label.class_id in contents.answers.class_id[list(objects)],
                )
                if first is not None and not (contents.decided[first] or is_placed):
                    inherited[first] = label
        return inherited

    def _ids(self, item: PathName | int | np.integer) -> list[int]:
        if isinstance(item, int | np.integer):
            return [int(item)]
        image = self._image_at(item)
        objects = list(self._project.contents.objects_in(image))
        if not is_object(item):
            return objects or [image]
        if item.object_id not in objects:
            raise UserError(f"That object in {item} was moved or removed; ask the session for it again.")
        return [item.object_id]

    def _image_at(self, path: PathName) -> int:
        catalogue = self._project.catalogue
        place = catalogue.locate(path)
        if (present := catalogue.item_at(place)) is not None:
            return present
        for id_ in np.flatnonzero(catalogue.missing & self._project.contents.decided).tolist():
            if catalogue.place(catalogue.file_of(id_)) == place:
                return int(catalogue.image_ids[id_])
        raise UserError(f"{path} is not in this session; scan its folder or add it as an example first.")
