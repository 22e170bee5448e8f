"""The user's decisions: classes, labels and settings. Every change to them is saved and can be undone."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, String, bindparam, cast, select

from fsosr.arrays import Ints, Mask, grown
from fsosr.images.region import Region
from fsosr.results import Status
from fsosr.session.snapshot import CODE, NO_CLASS, UNDECIDED, ClassInfo, Label, ObjectInfo
from fsosr.session.storage import tables
from fsosr.session.storage.database import Database, all_rows, put_rows

UNDO_LIMIT = 1000
_UNDOABLE = {
    table.name: table
    for table in (
        tables.classes,
        tables.labels,
        tables.examples,
        tables.subject_boxes,
        tables.objects,
        tables.settings,
    )
}

Row = dict[str, Any]
"""A row without its primary key, by column name. A column that is null is left out.

It is never changed in place, so many keys can share one.
"""
Edit = tuple[str, Any, Row | None, Row | None]
"""A table's name, a primary key, and that row before and after; None stands for no row."""


class Step(NamedTuple):
    id: int
    title: str


class Decisions:
    """The undoable tables, mirrored in memory. The mirror changes only once the file has."""

    def __init__(self, database: Database, connection: Connection) -> None:
        self._database = database
        self._rows: dict[str, dict[Any, Row]] = {name: {} for name in _UNDOABLE}
        self._codes = np.empty((0, 3), np.int32)
        self._source_codes = {"": 0}
        self._objects = np.empty(0, bool)
        highest = connection.exec_driver_sql(
            "SELECT seq FROM sqlite_sequence WHERE name = 'classes'"
        ).scalar()
        self.next_class_id: int = 0 if highest is None else highest + 1
        """No class has ever had this id or a higher one, so no fitted weights refer to them."""
        self.revision = 0
        for name, table in _UNDOABLE.items():
            key, others = _columns(name)
            rows = all_rows(connection, table, [key, *others])
            self._mirror(
                [(name, id_, None, _row(dict(zip(others, rest, strict=True)))) for id_, *rest in rows]
            )
        columns = tables.history.c
        steps = connection.execute(select(columns.id, columns.title, columns.undone).order_by("id")).all()
        self.done = [Step(step.id, step.title) for step in steps if not step.undone]
        self.undone = [Step(step.id, step.title) for step in reversed(steps) if step.undone]

    @property
    def classes(self) -> dict[int, ClassInfo]:
        rows = sorted(self._rows["classes"].items())
        return {
            id_: ClassInfo(id_, row["name"], row["colour"], row.get("description", "")) for id_, row in rows
        }

    @property
    def class_names(self) -> dict[int, str]:
        return {id_: info.name for id_, info in self.classes.items()}

    @property
    def examples(self) -> dict[int, str]:
        """The items that came from a folder of examples, labelled or not by now, with their subfolders."""
        return {item: row["subfolder"] for item, row in self._rows["examples"].items()}

    @property
    def source_names(self) -> tuple[str, ...]:
        """Where labels have come from, starting with "" for the user."""
        return tuple(self._source_codes)

    @property
    def subject_boxes(self) -> dict[int, Region]:
        """The boxes that the user has corrected, by item."""
        return {item: Region(*row["box"]) for item, row in self._rows["subject_boxes"].items()}

    def setting(self, name: str, default: Any = None) -> Any:
        return self._rows["settings"].get(name, {}).get("value", default)

    def label(self, item: int) -> Label | None:
        row = self._rows["labels"].get(item)
        return None if row is None else _label(row)

    def labels(self, count: int) -> tuple[Ints, Ints]:
        """The status code (or UNDECIDED) and class id (or NO_CLASS) of the items with ids below `count`."""
        self._codes = grown(self._codes, count, fill=-1)
        return self._codes[:count, 0], self._codes[:count, 1]

    def sources(self, count: int) -> Ints:
        """Likewise the index into `source_names`, or −1 for an item without a label."""
        self._codes = grown(self._codes, count, fill=-1)
        return self._codes[:count, 2].copy()

    def object(self, item: int) -> ObjectInfo | None:
        row = self._rows["objects"].get(item)
        return None if row is None else ObjectInfo(**row)

    def objects(self, count: int) -> Mask:
        """Which of the items with ids below `count` are objects that are not removed."""
        self._objects = grown(self._objects, count)
        return self._objects[:count]

    def members(self, class_id: int) -> dict[int, Label]:
        rows = self._rows["labels"].items()
        return {item: _label(row) for item, row in rows if row.get("class_id") == class_id}

    def vouched(self) -> list[int]:
        """The items whose present label the user has called right."""
        return [item for item, row in self._rows["labels"].items() if row.get("vouched")]

    def history_mentions(self, text: str) -> bool:
        """Whether a step that can be undone or redone holds this text."""
        found = select(tables.history.c.id).where(cast(tables.history.c.edits, String).contains(text))
        with self._database.reading() as connection:
            return connection.execute(found).first() is not None

    def change(
        self,
        title: str,
        classes: Mapping[int, ClassInfo | None] = {},
        labels: Mapping[int, Label | None] = {},
        examples: Mapping[int, str] = {},
        settings: Mapping[str, Any] = {},
        subject_boxes: Mapping[int, Region | None] = {},
        objects: Mapping[int, ObjectInfo | None] = {},
        may_stay_unsaved: bool = False,
    ) -> None:
        """Make one undoable step. None removes a row, and a step that changes nothing is not recorded.

        A session that is open for reading only refuses it, unless it `may_stay_unsaved`.
        """
        label_rows = {label: label and _row(label._asdict()) for label in set(labels.values())}
        wanted: dict[str, Mapping[Any, Row | None]] = {
            "classes": {id_: info and _class_row(info) for id_, info in classes.items()},
            "labels": {item: label_rows[label] for item, label in labels.items()},
            "examples": {item: {"subfolder": name} for item, name in examples.items()},
            "subject_boxes": {item: box and {"box": list(box)} for item, box in subject_boxes.items()},
            "objects": {item: info and _row(info._asdict()) for item, info in objects.items()},
            "settings": {
                name: None if value is None else {"value": value} for name, value in settings.items()
            },
        }
        edits = [
            (name, key, before, after)
            for name, rows in wanted.items()
            for key, after in rows.items()
            if (before := self._rows[name].get(key)) != after
        ]
        if not edits:
            return
        if may_stay_unsaved and self._database.read_only:
            self._mirror(edits)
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

    def remember(self, name: str, value: Any) -> None:
        """Save a setting that is no decision of the user's, and so no step to undo."""
        edits: list[Edit] = [("settings", name, None, {"value": value})]
        if not self._database.read_only:
            with self._database.writing() as connection:
                _write(connection, edits)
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
        codes: dict[int, tuple[int, int, int]] = {}
        objects: dict[int, bool] = {}
        for name, key, _, after in edits:
            if after is None:
                del self._rows[name][key]
            else:
                self._rows[name][key] = after
            if name == "classes":
                self.next_class_id = max(self.next_class_id, key + 1)
            elif name == "objects":
                objects[key] = after is not None and not after["removed"]
            elif name == "labels":
                codes[key] = self._coded(after) if after else (UNDECIDED, NO_CLASS, -1)
        if objects:
            self.objects(max(objects) + 1)[list(objects)] = list(objects.values())
        if codes:
            self._codes = grown(self._codes, max(codes) + 1, fill=-1)
            self._codes[list(codes)] = list(codes.values())
        self.revision += 1

    def _coded(self, label: Row) -> tuple[int, int, int]:
        source = self._source_codes.setdefault(label.get("source", ""), len(self._source_codes))
        return CODE[label["status"]], label.get("class_id", NO_CLASS), source


def _label(row: Row) -> Label:
    """The file and its history keep the status as plain text."""
    return Label(**row)._replace(status=Status(row["status"]))


def _class_row(info: ClassInfo) -> Row:
    return _row({"name": info.name, "colour": info.colour, "description": info.description or None})


def _row(values: Mapping[str, Any]) -> Row:
    return {column: value for column, value in values.items() if value is not None}


def _columns(table: str) -> tuple[str, list[str]]:
    """The name of a table's primary key, and those of its other columns."""
    columns = _UNDOABLE[table].c
    [key] = (column.name for column in columns if column.primary_key)
    return key, [column.name for column in columns if not column.primary_key]


def _write(connection: Connection, edits: list[Edit]) -> None:
    for name in {edit[0] for edit in edits}:
        table, (key, others) = _UNDOABLE[name], _columns(name)
        rows = {id_: after for owner, id_, _, after in edits if owner == name}
        blank = dict.fromkeys(others)
        put_rows(connection, table, [blank | row | {key: id_} for id_, row in rows.items() if row])
        if removed := [{"key": id_} for id_, row in rows.items() if row is None]:
            connection.execute(table.delete().where(table.c[key] == bindparam("key")), removed)
