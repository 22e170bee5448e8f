"""The user's decisions: classes, labels, boxes and settings. Every change is saved and can be undone."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, String, bindparam, cast, select

from fsosr.arrays import Ints, Mask
from fsosr.labels import Fields, Rank
from fsosr.results import Origin
from fsosr.session.snapshot import NO_CLASS, ClassInfo
from fsosr.session.storage import tables
from fsosr.session.storage.database import Database
from fsosr.session.storage.rows import Box, Label, Role
from fsosr.session.storage.tables import all_rows, put_rows

UNDO_LIMIT = 1000

NO_ROW = -1
ROLE_CODE = {role: code for code, role in enumerate(Role)}

_UNDOABLE = {
    table.name: table
    for table in (
        tables.classes,
        tables.labels,
        tables.boxes,
        tables.fields,
        tables.finished,
        tables.examples,
        tables.settings,
    )
}

Row = dict[str, Any]
"""A row without its primary key, by column name. A column that is null is left out.

It is never changed in place, so many keys can share one.
"""

RowChange = tuple[str, Any, Row | None, Row | None]
"""A table's name, a primary key, and that row before and after; None stands for no row."""


class Codes(NamedTuple):
    """The items' own rows as arrays, with a row for each item. `source` is an index into `source_names`."""

    rank: Ints
    class_id: Ints
    source: Ints
    next_class: Ints
    role: Ints
    is_drawn: Mask
    has_fields: Mask
    is_finished: Mask

    @property
    def has_rows(self) -> Mask:
        return (self.rank != Rank.SUGGESTED) | (self.role != NO_ROW) | self.has_fields | self.is_finished


_WITHOUT_ROWS: tuple[Any, ...] = (
    np.int8(Rank.SUGGESTED),
    np.int32(NO_CLASS),
    np.int32(0),
    np.int32(0),
    np.int8(NO_ROW),
    np.False_,
    np.False_,
    np.False_,
)
_CODED = {"labels": slice(0, 4), "boxes": slice(4, 6), "fields": slice(6, 7), "finished": slice(7, 8)}
"""For each table, the slice of the columns of `Codes` that mirrors it."""


class Step(NamedTuple):
    id: int
    title: str


class Decisions:
    """The undoable tables, mirrored in memory. The mirror changes only once the file has."""

    def __init__(self, database: Database, connection: Connection) -> None:
        self._database = database
        self._rows: dict[str, dict[Any, Row]] = {name: {} for name in _UNDOABLE}
        self._codes = [np.full(0, blank) for blank in _WITHOUT_ROWS]
        self._source_codes = {"": 0}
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

    def setting(self, name: str, default: Any = None) -> Any:
        return self._rows["settings"].get(name, {}).get("value", default)

    def label(self, item: int) -> Label | None:
        """The item's own row. `Contents.label` has the label that it shows."""
        row = self._rows["labels"].get(item)
        return None if row is None else _label(row)

    def box(self, item: int) -> Box | None:
        row = self._rows["boxes"].get(item)
        if row is None:
            return None
        return Box(Origin(row["origin"]), Role(row["role"]), row.get("score"), row.get("imported_as"))

    def fields(self, item: int) -> Fields:
        return dict(self._rows["fields"].get(item, {}).get("fields", {}))

    def codes(self, count: int) -> Codes:
        """The rows of the first `count` items. The arrays are views, so the next change alters them."""
        if (lacking := count - len(self._codes[0])) > 0:
            self._codes = [
                np.append(column, np.full(lacking + count // 4, blank))
                for column, blank in zip(self._codes, _WITHOUT_ROWS, strict=True)
            ]
        return Codes._make(column[:count] for column in self._codes)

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
        settings: Mapping[str, Any] = {},
        examples: Mapping[int, str] = {},
        labels: Mapping[int, Label | None] = {},
        boxes: Mapping[int, Box | None] = {},
        fields: Mapping[int, Fields] = {},
        finished: Mapping[int, bool] = {},
        may_stay_unsaved: bool = False,
    ) -> None:
        """Make one undoable step. None removes a row, and a step that changes nothing is not recorded.

        Only `Edit` passes labels, boxes, fields or finished pictures, as it holds them to the label rule.
        A session that is open for reading only refuses the step, unless it `may_stay_unsaved`.
        """
        row_of = {each: each and _row(each._asdict()) for each in {*labels.values(), *boxes.values()}}
        wanted: dict[str, Mapping[Any, Row | None]] = {
            "classes": {id_: info and _class_row(info) for id_, info in classes.items()},
            "labels": {item: row_of[label] for item, label in labels.items()},
            "boxes": {item: row_of[box] for item, box in boxes.items()},
            "fields": {item: {"fields": dict(each)} if each else None for item, each in fields.items()},
            "finished": {item: {"finished": True} if each else None for item, each in finished.items()},
            "examples": {item: {"subfolder": name} for item, name in examples.items()},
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
        """Save a setting without an undo step. It is for what the program notes by itself."""
        edits: list[RowChange] = [("settings", name, None, {"value": value})]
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

    def _mirror(self, edits: list[RowChange]) -> None:
        coded: dict[str, dict[int, tuple[Any, ...]]] = {name: {} for name in _CODED}
        for name, key, _, after in edits:
            if after is None:
                del self._rows[name][key]
            else:
                self._rows[name][key] = after
            if name == "classes":
                self.next_class_id = max(self.next_class_id, key + 1)
            elif name in coded:
                coded[name][key] = self._coded(name, after) if after else _WITHOUT_ROWS[_CODED[name]]
        for name, rows in coded.items():
            if rows:
                items, values = np.fromiter(rows, np.int64), np.array(list(rows.values()), np.int32)
                for column, value in zip(self.codes(max(rows) + 1)[_CODED[name]], values.T, strict=True):
                    column[items] = value
        self.revision += 1

    def _coded(self, table: str, row: Row) -> tuple[int, ...]:
        if table == "labels":
            source = self._source_codes.setdefault(row.get("source", ""), len(self._source_codes))
            return row["rank"], row.get("class_id", NO_CLASS), source, row.get("next_class", 0)
        return (ROLE_CODE[row["role"]], row["origin"] == Origin.DRAWN) if table == "boxes" else (True,)


def _label(row: Row) -> Label:
    """The file and its history keep the rank as a plain number."""
    return Label(**row)._replace(rank=Rank(row["rank"]))


def _class_row(info: ClassInfo) -> Row:
    return _row({"name": info.name, "colour": info.colour, "description": info.description or None})


def _row(values: Mapping[str, Any]) -> Row:
    return {column: value for column, value in values.items() if value is not None}


def _columns(table: str) -> tuple[str, list[str]]:
    """The name of a table's primary key, and those of its other columns."""
    columns = _UNDOABLE[table].c
    [key] = (column.name for column in columns if column.primary_key)
    return key, [column.name for column in columns if not column.primary_key]


def _write(connection: Connection, edits: list[RowChange]) -> None:
    for name in {edit[0] for edit in edits}:
        table, (key, others) = _UNDOABLE[name], _columns(name)
        rows = {id_: after for owner, id_, _, after in edits if owner == name}
        blank = dict.fromkeys(others)
        put_rows(connection, table, [blank | row | {key: id_} for id_, row in rows.items() if row])
        if removed := [{"key": id_} for id_, row in rows.items() if row is None]:
            connection.execute(table.delete().where(table.c[key] == bindparam("key")), removed)
