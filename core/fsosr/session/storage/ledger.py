"""The user's decisions: classes, labels and settings. Every change to them is saved and can be undone."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, bindparam, select

from fsosr.arrays import Ints, grown
from fsosr.results import Status
from fsosr.session.snapshot import CODE, NO_CLASS, ClassInfo
from fsosr.session.storage import tables
from fsosr.session.storage.database import Database, all_rows, put_rows

UNDO_LIMIT = 1000
UNDECIDED = -1
"""The status code of an image that the user has said nothing about."""
_VOUCHED = "vouched "
"""With an image's id, the name of a setting: one row each, so that a step holds only what it changes."""

Label = tuple[Status, int | None]
"""Confirmed or accepted with a class id, or rejected with None."""

Edit = tuple[str, Any, Any, Any]
"""A table's name, a primary key, and the rest of that row before and after; None stands for no row."""


class Step(NamedTuple):
    id: int
    title: str


class Ledger:
    """The three undoable tables, mirrored in memory. The mirror changes only once the file has."""

    def __init__(self, database: Database, connection: Connection) -> None:
        self._database = database
        self._rows: dict[str, dict[Any, tuple[Any, ...]]] = {"classes": {}, "labels": {}, "settings": {}}
        self._codes = np.empty((0, 2), np.int32)
        self._next_class = 0
        self.revision = 0
        for name in self._rows:
            rows = all_rows(connection, tables.metadata.tables[name])
            self._mirror([(name, key, None, rest) for key, *rest in rows])
        columns = tables.history.c
        steps = connection.execute(select(columns.id, columns.title, columns.undone).order_by("id")).all()
        self.done = [Step(step.id, step.title) for step in steps if not step.undone]
        self.undone = [Step(step.id, step.title) for step in reversed(steps) if step.undone]

    @property
    def classes(self) -> dict[int, ClassInfo]:
        return {key: ClassInfo(key, *rest) for key, rest in sorted(self._rows["classes"].items())}

    def new_class_id(self) -> int:
        """An id that no class has had since the file was opened, so that no fitted weights refer to it."""
        self._next_class += 1
        return self._next_class - 1

    def setting(self, name: str, default: Any = None) -> Any:
        return self._rows["settings"].get(name, (default,))[0]

    def labels(self, count: int) -> tuple[Ints, Ints]:
        """The status code (or UNDECIDED) and class id (or NO_CLASS) of the images with ids below `count`."""
        self._codes = grown(self._codes, count, fill=-1)
        return self._codes[:count, 0], self._codes[:count, 1]

    def members(self, class_id: int) -> dict[int, Status]:
        labels = self._rows["labels"].items()
        return {image: Status(status) for image, (status, owner) in labels if owner == class_id}

    def vouched(self) -> list[int]:
        """The images whose present label the user has called right."""
        names = self._rows["settings"]
        return [int(name.removeprefix(_VOUCHED)) for name in names if name.startswith(_VOUCHED)]

    def vouch(self, title: str, images: Iterable[int]) -> None:
        self.change(title, settings={f"{_VOUCHED}{image}": True for image in images})

    def change(
        self,
        title: str,
        classes: Mapping[int, tuple[str, str] | None] = {},
        labels: Mapping[int, Label | None] = {},
        settings: Mapping[str, Any] = {},
    ) -> None:
        """Make one undoable step. None removes a row, and a step that changes nothing is not recorded."""
        held = self._rows["labels"]
        lapsed = [image for image in self.vouched() if image in labels and labels[image] != held.get(image)]
        settings = {**settings, **{f"{_VOUCHED}{image}": None for image in lapsed}}
        wanted: dict[str, Mapping[Any, Any]] = {
            "classes": classes,
            "labels": labels,
            "settings": {name: None if value is None else (value,) for name, value in settings.items()},
        }
        edits = [
            (name, key, before, after)
            for name, rows in wanted.items()
            for key, after in rows.items()
            if (before := self._rows[name].get(key)) != after
        ]
        if not edits:
            return
        step = Step(self.done[-1].id + 1 if self.done else 0, title)
        history = tables.history
        with self._database.writing() as connection:
            _write(connection, edits)
            connection.execute(
                history.delete().where(history.c.undone | (history.c.id <= step.id - UNDO_LIMIT))
            )
            connection.execute(history.insert().values(id=step.id, title=title, undone=False, edits=edits))
        self.done, self.undone = [*self.done, step][-UNDO_LIMIT:], []
        self._mirror(edits)

    def undo(self) -> bool:
        return self._travel(self.done, self.undone, backwards=True)

    def redo(self) -> bool:
        return self._travel(self.undone, self.done, backwards=False)

    def _travel(self, source: list[Step], target: list[Step], backwards: bool) -> bool:
        if not source:
            return False
        this_step = tables.history.c.id == source[-1].id
        with self._database.writing() as connection:
            edits = connection.execute(select(tables.history.c.edits).where(this_step)).scalar_one()
            if backwards:
                edits = [(name, key, after, before) for name, key, before, after in edits]
            _write(connection, edits)
            connection.execute(tables.history.update().where(this_step).values(undone=backwards))
        target.append(source.pop())
        self._mirror(edits)
        return True

    def _mirror(self, edits: list[Edit]) -> None:
        codes: dict[int, tuple[int, int]] = {}
        for name, key, _, after in edits:
            if after is None:
                del self._rows[name][key]
            else:
                self._rows[name][key] = tuple(after)
            if name == "classes":
                self._next_class = max(self._next_class, key + 1)
            elif name == "labels":
                status, class_id = after or (None, None)
                codes[key] = CODE[status] if status else UNDECIDED, NO_CLASS if class_id is None else class_id
        if codes:
            self._codes = grown(self._codes, max(codes) + 1, fill=-1)
            self._codes[list(codes)] = list(codes.values())
        self.revision += 1


def _write(connection: Connection, edits: list[Edit]) -> None:
    for name in {edit[0] for edit in edits}:
        table = tables.metadata.tables[name]
        columns = table.c.keys()
        rows = {key: after for owner, key, _, after in edits if owner == name}
        kept = [dict(zip(columns, (key, *rest), strict=True)) for key, rest in rows.items() if rest]
        put_rows(connection, table, kept)
        if removed := [{"key": key} for key, rest in rows.items() if rest is None]:
            connection.execute(table.delete().where(table.c[0] == bindparam("key")), removed)
