"""The user's answers about images, each call one undoable step."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike

import numpy as np

from fsosr.arrays import Ints
from fsosr.errors import UserError
from fsosr.results import Status
from fsosr.session.classes import Classes
from fsosr.session.snapshot import CODE, NO_CLASS
from fsosr.session.storage.catalogue import PathName
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.ledger import Label
from fsosr.session.view import View
from fsosr.wording import counted

Images = Iterable[PathName | int] | PathName | Ints
"""Images by path or by id."""


class Labelling:
    def __init__(self, contents: Contents, classes: Classes, view: View) -> None:
        self._contents, self._classes, self._view = contents, classes, view
        self._catalogue, self._ledger = contents.catalogue, contents.ledger

    def confirm(self, images: Images, name: str | Sequence[str] | None) -> None:
        if name is None:
            labels = self._as_shown(self._readable(images), Status.CONFIRMED)
            self._ledger.change(f"confirm {counted(len(labels))}", labels=labels)
            return
        ids = self._ids(images)
        names = [name] * len(ids) if isinstance(name, str) else name
        if len(names) != len(ids):
            raise UserError(
                f"There are {len(names)} names for {counted(len(ids))}; give one name, or one each."
            )
        name_of = dict(zip(ids.tolist(), names, strict=True))
        answers = {id_: (Status.CONFIRMED, name_of[id_]) for id_ in self._readable(ids).tolist()}
        self.assign(
            f"confirm {counted(len(answers))}" + (f" as {name}" if isinstance(name, str) else ""), answers
        )

    def accept(self, images: Images) -> None:
        ids = self._readable(images)
        labels = self._as_shown(ids[~self._contents.decided[ids]], Status.ACCEPTED)
        self._ledger.change(f"accept {counted(len(labels))}", labels=labels)

    def accept_above(self, confidence: float) -> int:
        """Returns how many were accepted."""
        snapshot = self._view.snapshot()
        ids = snapshot.ids[(snapshot.status == CODE[Status.SUGGESTED]) & (snapshot.confidence >= confidence)]
        self.accept(ids)
        return len(ids)

    def reject(self, images: Images) -> None:
        labels: dict[int, Label] = dict.fromkeys(self._readable(images).tolist(), (Status.REJECTED, None))
        self._ledger.change(f"reject {counted(len(labels))}", labels=labels)

    def unlabel(self, images: Images) -> None:
        ids = self._readable(images)
        self._ledger.change(f"unlabel {counted(len(ids))}", labels=dict.fromkeys(ids.tolist()))

    def vouch(self, images: Images) -> None:
        """Say that confirmed labels are right. They are not doubted again until they change."""
        ids = self._readable(images)
        confirmed = ids[self._contents.labels()[ids] >= 0].tolist()
        if len(ids) and not confirmed:
            raise UserError("Only a confirmed label can be vouched for; confirm the image first.")
        self._ledger.vouch(f"vouch for {counted(len(confirmed), 'label')}", confirmed)

    def assign(self, title: str, answers: Mapping[int, tuple[Status, str | None]]) -> None:
        """Give images statuses and classes by name, creating the classes that are new."""
        class_ids, new = self._classes.provide(
            dict.fromkeys(name for _, name in answers.values() if name is not None)
        )
        labels = {
            id_: (status, None if name is None else class_ids[name])
            for id_, (status, name) in answers.items()
        }
        self._ledger.change(title, classes=new, labels=labels)

    def _readable(self, images: Images) -> Ints:
        """The ids of those of the images that can have a label, which an unreadable file cannot."""
        ids = np.unique(self._ids(images))
        readable = ids[self._catalogue.stamps[ids] != 0]
        if len(ids) and not len(readable):
            raise UserError("An unreadable file cannot be labelled; repair it and scan again.")
        return readable

    def _ids(self, images: Images) -> Ints:
        if isinstance(images, str | PathLike):
            images = [images]
        if not (isinstance(images, np.ndarray) and images.dtype.kind == "i"):
            images = np.array([self._id(image) for image in images], int)
        if len(images) and not 0 <= images.min() <= images.max() < len(self._catalogue):
            raise UserError("Some of these ids are of no image in this session; take ids from its snapshot.")
        return images

    def _id(self, image: PathName | int | np.integer) -> int:
        if isinstance(image, int | np.integer):
            return int(image)
        catalogue = self._catalogue
        place = catalogue.locate(image)
        if place in catalogue.at:
            return catalogue.at[place]
        for id_ in np.flatnonzero(catalogue.missing & self._contents.decided).tolist():
            if catalogue.place(catalogue.images[id_]) == place:
                return int(id_)
        raise UserError(f"{image} is not in this session; scan its folder or add it as an example first.")

    def _as_shown(self, ids: Ints, status: Status) -> dict[int, Label]:
        """Each image's present label, or else its best class."""
        snapshot = self._view.snapshot()
        class_ids = np.where(snapshot.label == NO_CLASS, snapshot.best, snapshot.label)
        rows = np.isin(snapshot.ids, ids) & (class_ids != NO_CLASS)
        pairs = zip(snapshot.ids[rows].tolist(), class_ids[rows].tolist(), strict=True)
        return {id_: (status, class_id) for id_, class_id in pairs}
