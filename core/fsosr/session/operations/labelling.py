"""The user's answers about items, each call one undoable step."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike

import numpy as np

from fsosr.arrays import Ints
from fsosr.errors import UserError
from fsosr.labels import Answer, FieldValue, Rank
from fsosr.results import is_object
from fsosr.session.editing.edit import Edit
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.snapshot import NO_CLASS
from fsosr.session.storage.places import PathName
from fsosr.wording import counted

Items = Iterable[PathName | int] | PathName | Ints
"""Items by id, or images by path. The path of an image that has objects stands for all of those."""

Names = str | Sequence[str]
"""One class for all the items, or one for each."""

_LARGEST_NUMBER = 10**18
REJECTION = Answer(Rank.ANSWERED, "")


class Labelling(Operations):
    @operation(writes=True)
    def confirm(self, items: Items, names: Names) -> None:
        """A class is created if it is new."""
        answers = self.answers(items, names, Rank.ANSWERED)
        self._give(f"confirm {counted(len(answers))}" + as_named(names), answers)

    @operation(writes=True)
    def accept(self, items: Items, names: Names) -> int:
        """Keep suggestions unseen, and return how many. An item that has a label keeps that."""
        answers = self.acceptable(items, names)
        self._give(f"accept {counted(len(answers))}", answers)
        return len(answers)

    @operation(writes=True)
    def reject(self, items: Items) -> None:
        """Say that items fit none of the classes. The recogniser learns from that too."""
        ids = self.readable(items).tolist()
        self._give(f"reject {counted(len(ids))}", dict.fromkeys(ids, REJECTION))

    @operation(writes=True)
    def unlabel(self, items: Items) -> None:
        """Take back the labels of items. An example from outside the scanned folders is removed."""
        ids = self.readable(items).tolist()
        self._give(f"unlabel {counted(len(ids))}", dict.fromkeys(ids))

    @operation(writes=True)
    def vouch(self, items: Items) -> None:
        """Say that confirmed labels are right. They are not doubted again until they change."""
        contents, ids = self._project.contents, self.readable(items).tolist()
        labels = {
            item: label._replace(vouched=True)
            for item in ids
            if (label := contents.label(item)) and label.rank is Rank.ANSWERED and label.class_id is not None
        }
        if ids and not labels:
            raise UserError("Only a confirmed label can be vouched for; confirm the image first.")
        edit = Edit(contents)
        edit.give_labels(labels)
        edit.commit(f"vouch for {counted(len(labels), 'label')}")

    @operation(writes=True)
    def set_fields(self, items: Items, fields: Mapping[str, FieldValue | None]) -> None:
        """Give items a count, a note or any other text or number, by name. None or "" removes a field."""
        fields = {name: _field_value(name, value) for name, value in fields.items()}
        contents, ids = self._project.contents, self.readable(items)
        edit = Edit(contents)
        for item in contents.answers.speaker[ids].tolist():
            edit.change_fields(item, fields)
        edit.commit(f"set {', '.join(fields)} of {counted(len(ids))}")

    def as_shown(self, items: Items) -> tuple[Ints, list[str]]:
        """The items that have a label or a best class, and the name of that class for each."""
        snapshot, classes = self._project.presenter.snapshot(), self._project.decisions.classes
        class_ids = np.where(snapshot.label == NO_CLASS, snapshot.best, snapshot.label)
        rows = np.isin(snapshot.ids, self.readable(items)) & (class_ids != NO_CLASS)
        return snapshot.ids[rows], [classes[id_].name for id_ in class_ids[rows].tolist()]

    def answers(self, items: Items, names: Names, rank: Rank) -> dict[int, Answer]:
        """An answer of this rank for each readable item, with the class that is named for it."""
        ids = self.ids(items)
        each = [names] * len(ids) if isinstance(names, str) else names
        if len(each) != len(ids):
            raise UserError(
                f"There are {len(each)} names for {counted(len(ids))}; give one name, or one each."
            )
        answer_of = {name: Answer(rank, name) for name in set(each)}
        if "" in answer_of:
            raise UserError("A class needs a name; type one.")
        name_of = dict(zip(ids.tolist(), each, strict=True))
        return {item: answer_of[name_of[item]] for item in self.readable(ids).tolist()}

    def acceptable(self, items: Items, names: Names) -> dict[int, Answer]:
        """Accepted answers for the items that have no label. Every way of accepting comes through here."""
        if self._project.presenter.snapshot().look.coming:
            raise UserError(
                "These suggestions come from whole images, in which a small subject is easily missed; "
                "accept them once the close look has found the subjects."
            )
        decided, answers = self._project.contents.decided.tolist(), self.answers(items, names, Rank.ACCEPTED)
        return {item: answer for item, answer in answers.items() if not decided[item]}

    def ids(self, items: Items) -> Ints:
        if isinstance(items, str | PathLike):
            items = [items]
        if not (isinstance(items, np.ndarray) and items.dtype.kind == "i"):
            items = np.array([id_ for item in items for id_ in self._ids(item)], int)
        if len(items) and not 0 <= items.min() <= items.max() < len(self._project.catalogue):
            raise UserError("Some of these ids are of no image in this session; take ids from its snapshot.")
        if (self._project.catalogue.has_box & ~self._project.contents.answers.is_object)[items].any():
            raise UserError("That object was moved or removed; choose one that is there now.")
        return items

    def readable(self, items: Items) -> Ints:
        """The ids of the items, ascending. An unreadable file cannot have a label, and is left out."""
        ids = self.ids(items)
        readable = np.unique(ids[self._project.catalogue.content_ids[ids] != 0])
        if len(ids) and not len(readable):
            raise UserError("An unreadable file cannot be labelled; repair it and scan again.")
        return readable

    def _give(self, title: str, answers: Mapping[int, Answer | None]) -> None:
        edit = Edit(self._project.contents)
        edit.give(answers)
        edit.commit(title)

    def _ids(self, item: PathName | int | np.integer) -> list[int]:
        if isinstance(item, int | np.integer):
            return [int(item)]
        contents, image = self._project.contents, self._image_at(item)
        objects = contents.objects_in(image)
        if not is_object(item):
            return [image, *objects] if contents.shown[image] or not objects else objects
        if item.object_id not in objects:
            raise UserError(f"That object in {item} was moved or removed; ask the session for it again.")
        return [item.object_id]

    def _image_at(self, path: PathName) -> int:
        catalogue = self._project.catalogue
        place = catalogue.locate(path)
        if (present := catalogue.item_at(place)) is not None:
            return present
        for id_ in np.flatnonzero(self._project.contents.lost).tolist():
            if catalogue.place(catalogue.file_of(id_)) == place:
                return int(catalogue.image_ids[id_])
        raise UserError(f"{path} is not in this session; scan its folder or add it as an example first.")


def as_named(names: Names) -> str:
    """How an undo step's title ends."""
    return f" as {names}" if isinstance(names, str) else ""


def _field_value(name: object, value: object) -> FieldValue | None:
    value = value.item() if isinstance(value, np.generic) else value
    if not (isinstance(name, str) and name and name == name.strip()):
        raise UserError(f"{name!r} cannot name a field; give a word without spaces around it.")
    if value is None or isinstance(value, str):
        return value or None
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < _LARGEST_NUMBER:
        raise UserError(f"The field {name} takes a text, or a number of up to 18 digits.")
    return value
