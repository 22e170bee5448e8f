"""From format 2 to format 3.

A label's status becomes a rank. Objects and corrected subjects become boxes of one table. Format 2 kept an
image's label hidden under its objects; it now passes to one of them or is shown beside them. Since that
depends on several rows at once, the history is played through, and each step is written as the difference
between the converted rows before and after it.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from sqlalchemy import Connection, inspect, select

from fsosr.images.boxes import stored_box
from fsosr.images.region import Region
from fsosr.labels import Rank
from fsosr.session.storage import tables
from fsosr.session.storage.migrations import recognisers
from fsosr.session.storage.tables import put_rows

Row = dict[str, Any]
Rows = dict[tuple[str, Any], Row]
"""Undoable rows by table and key, without their null columns, as the history has them."""

_REPLACED = {
    "labels": "status, class_id, vouched, source",
    "objects": "removed, score",
    "subject_boxes": "box",
}
_BACKGROUND_NAMES = {"empty", "blank", "nothing", "background", "good", "ok", "normal"}


class _Step(NamedTuple):
    id: int
    title: str
    undone: bool
    edits: list[Any]


def migrate(connection: Connection) -> None:
    steps = list(map(_Step._make, connection.execute(select(tables.history).order_by(tables.history.c.id))))
    rows = _take_rows(connection)
    tables.metadata.create_all(connection)
    # A session from format 1 has just had its table of files made anew.
    if "seconds" not in {column["name"] for column in inspect(connection).get_columns("files")}:
        connection.exec_driver_sql("ALTER TABLE files ADD COLUMN seconds FLOAT DEFAULT '0' NOT NULL")
        connection.exec_driver_sql("ALTER TABLE files ADD COLUMN depth VARCHAR DEFAULT '' NOT NULL")
    # Its deep pictures were each scaled on their own, and new ones must look like those.
    put_rows(connection, tables.settings, [{"name": "scales", "value": None}])
    tables.give_id(connection)
    if _setting(connection, "frozen"):
        # Any other job would change its verdicts, by other events or by leaving unboxed images unlabelled.
        put_rows(connection, tables.settings, [{"name": "job", "value": "images"}])
    background = _keep_background(connection, rows)
    for step in reversed(steps):
        if not step.undone:
            _play(rows, ((table, key, before) for table, key, before, _ in step.edits))

    session = _Session(rows, _Items(connection), background)
    session.note("", [(*key, None, row) for key, row in rows.items()])
    _record_hand_over(connection, rows)
    present = session.converted(session.items.pictures_of(key for table, key in rows if table in _REPLACED))
    for step in steps:
        edits = session.take(step)
        connection.execute(tables.history.update().where(tables.history.c.id == step.id).values(edits=edits))
        if not step.undone:
            _play(present, ((table, key, after) for table, key, _, after in edits))

    session.items.save()
    for table in (tables.labels, tables.boxes, tables.finished):
        blank = dict.fromkeys(table.c.keys())
        own = [blank | row | {"item": key} for (name, key), row in present.items() if name == table.name]
        put_rows(connection, table, own)
    recognisers.migrate(connection)


def _take_rows(connection: Connection) -> Rows:
    """The rows of the classes, and of the tables that go, which are dropped."""
    rows: Rows = {
        ("classes", row.id): {"name": row.name} for row in connection.execute(select(tables.classes))
    }
    readers: dict[str, Callable[[Any], Any]] = {
        "source": lambda value: value.decode(errors="surrogatepass"),
        "box": json.loads,
        "vouched": bool,
        "removed": bool,
    }
    for table, columns in _REPLACED.items():
        for item, *values in connection.exec_driver_sql(f"SELECT item, {columns} FROM {table}").all():
            rows[table, item] = {
                name: readers[name](value) if name in readers else value
                for name, value in zip(columns.split(", "), values, strict=True)
                if value is not None
            }
        connection.exec_driver_sql(f"DROP TABLE {table}")
    return rows


def _play(rows: Rows, changes: Iterable[tuple[str, Any, Row | None]]) -> None:
    for table, key, row in changes:
        if row is None:
            rows.pop((table, key), None)
        else:
            rows[table, key] = row


def _setting(connection: Connection, name: str) -> Any:
    return connection.execute(select(tables.settings.c.value).where(tables.settings.c.name == name)).scalar()


def _keep_background(connection: Connection, rows: Rows) -> int | None:
    """A class that was the background by its name alone is now chosen as that."""
    chosen = _setting(connection, "background")
    if chosen is None or (chosen >= 0 and ("classes", chosen) not in rows):
        named = (
            key
            for (table, key), row in rows.items()
            if table == "classes" and row["name"].casefold() in _BACKGROUND_NAMES
        )
        if (chosen := min(named, default=None)) is not None:
            put_rows(connection, tables.settings, [{"name": "background", "value": chosen}])
    return None if chosen is None else int(chosen)


def _record_hand_over(connection: Connection, first_rows: Rows) -> None:
    """A colleague's session was given the objects that it had before its first step."""
    if handed := _setting(connection, "handed_over"):
        boxes = [key for table, key in first_rows if table == "objects"]
        put_rows(connection, tables.settings, [{"name": "handed_over", "value": handed | {"boxes": boxes}}])


class _Items:
    """The items by picture. Subjects get items of their own, and copies those for each other's boxes."""

    def __init__(self, connection: Connection) -> None:
        self._connection, files = connection, tables.files.c
        query = select(files.id, files.shown_hash, files.pixel_hash, files.orientation)
        self._files = {
            id_: (shown or pixels or str(id_), turn) for id_, shown, pixels, turn in connection.execute(query)
        }
        self.rows: list[tuple[int, tuple[float, ...] | None]] = []
        self._ids: dict[tuple[int, tuple[float, ...] | None], int] = {}
        self.of_picture: dict[str, list[int]] = defaultdict(list)
        for _, file, box in connection.execute(select(tables.items).order_by(tables.items.c.id)):
            self._provide(file, box and tuple(box))
        self._saved = len(self.rows)

    def pictures_of(self, items: Iterable[int]) -> list[str]:
        return list(dict.fromkeys(self._files[self.rows[item][0]][0] for item in items))

    def whole(self, item: int) -> int:
        return self._ids[self.rows[item][0], None]

    def subject(self, image: int, upright: list[float]) -> int:
        file = self.rows[image][0]
        return self._provide(file, tuple(stored_box(Region(*upright), self._files[file][1])))

    def save(self) -> None:
        for items in self.of_picture.values():
            if len(items) > 1:
                files, boxes = (
                    dict.fromkeys(column) for column in zip(*(self.rows[item] for item in items), strict=True)
                )
                for file in files:
                    for box in boxes:
                        self._provide(file, box)
        new = [
            {"id": id_, "file": file, "box": box}
            for id_, (file, box) in enumerate(self.rows[self._saved :], self._saved)
        ]
        put_rows(self._connection, tables.items, new)

    def _provide(self, file: int, box: tuple[float, ...] | None) -> int:
        if (file, box) not in self._ids:
            self._ids[file, box] = len(self.rows)
            self.of_picture[self._files[file][0]].append(len(self.rows))
            self.rows.append((file, box))
        return self._ids[file, box]


class _Session:
    """The rows of format 2 at one moment of the history, and what the steps so far tell about them."""

    def __init__(self, rows: Rows, items: _Items, background: int | None) -> None:
        self._rows, self.items, self._background = rows, items, background
        self._names = {key: row["name"] for (table, key), row in rows.items() if table == "classes"}
        self._next_class: dict[int, int] = {}
        self._drawn: set[int] = set()
        self._imported_as: dict[int, str] = {}

    def take(self, step: _Step) -> list[tuple[str, Any, Row | None, Row | None]]:
        """Play a step, and return its edits in format 3."""
        pictures = self.items.pictures_of(key for table, key, _, _ in step.edits if table in _REPLACED)
        before = self.converted(pictures)
        _play(self._rows, ((table, key, after) for table, key, _, after in step.edits))
        self.note(step.title, step.edits)
        after = self.converted(pictures)
        changed = [
            (*key, before.get(key), after.get(key))
            for key in before | after
            if before.get(key) != after.get(key)
        ]
        return [edit for edit in step.edits if edit[0] not in _REPLACED] + changed

    def note(self, title: str, edits: list[Any]) -> None:
        self._names |= {key: after["name"] for table, key, _, after in edits if table == "classes" and after}
        for table, key, _, after in edits:
            if (
                table == "objects"
                and title in ("draw a box", "move a box")
                and after
                and not after["removed"]
            ):
                self._drawn.add(key)
            elif table == "labels" and after and after["status"] == "rejected":
                self._next_class[key] = max(self._names, default=-1) + 1
            elif table == "labels" and after and "source" in after and ("objects", key) in self._rows:
                self._imported_as.setdefault(key, f"{_rank(after)} {self._names[after['class_id']]}")

    def converted(self, pictures: list[str]) -> Rows:
        rows: Rows = {}
        for picture in pictures:
            items = list(self.items.of_picture[picture])
            own = {
                item: self._label(item, row) for item in items if (row := self._rows.get(("labels", item)))
            }
            boxes = {
                item: self._box(item, row) for item in items if (row := self._rows.get(("objects", item)))
            }
            for item in items:
                is_listed = (
                    boxes.get(item, {}).get("origin") == "imported"
                    or own.get(item, {}).get("rank") == Rank.GUESSED
                )
                if is_listed:
                    rows["finished", self.items.whole(item)] = {"finished": True}
            if objects := [item for item, box in boxes.items() if box["role"] == "object"]:
                self._uncover(own, boxes, objects)
            else:
                for item in items:
                    if (subject := self._rows.get(("subject_boxes", item))) and self.items.whole(
                        item
                    ) == item:
                        boxes[self.items.subject(item, subject["box"])] = {
                            "origin": "drawn",
                            "role": "subject",
                        }
            rows |= {("labels", item): row for item, row in own.items()}
            rows |= {("boxes", item): row for item, row in boxes.items()}
        return rows

    def _label(self, item: int, old: Row) -> Row:
        row = {name: value for name, value in old.items() if name != "status"} | {"rank": _rank(old)}
        return row | {"next_class": self._next_class[item]} if old["status"] == "rejected" else row

    def _box(self, item: int, old: Row) -> Row:
        row = {
            "origin": "drawn" if item in self._drawn else "imported",
            "role": "removed" if old["removed"] else "object",
            "score": old.get("score"),
            "imported_as": self._imported_as.get(item),
        }
        return {name: value for name, value in row.items() if value is not None}

    def _uncover(self, labels: dict[int, Row], boxes: dict[int, Row], objects: list[int]) -> None:
        """Convert the label of a picture that has objects. It is removed if a box has taken it over."""
        images = [item for item in labels if self.items.whole(item) == item]
        if not images:
            return
        label, main = labels[images[0]], self._main(labels[images[0]], labels, boxes, objects)
        own = None if main is None else labels.get(main)
        if label["rank"] == Rank.GUESSED:
            main = None
        elif label.get("class_id", -1) == self._background and label["rank"] != Rank.ANSWERED:
            if not self._drawn.intersection(objects):
                return
            main = None
        elif main is None or (
            own and own["rank"] > label["rank"] and own.get("class_id") != label.get("class_id")
        ):
            return
        for image in images:
            del labels[image]
        # A confirmed class always passed to the box, so one that the box lacks was taken back.
        was_taken_back = own is None and label["rank"] == Rank.ANSWERED and "class_id" in label
        for item in objects if main is not None else ():
            if main is not None and self.items.rows[item][1] == self.items.rows[main][1]:
                boxes[item]["role"] = "main"
                if not was_taken_back and (own is None or own["rank"] > label["rank"]):
                    labels[item] = label

    def _main(
        self, label: Row, labels: dict[int, Row], boxes: dict[int, Row], objects: list[int]
    ) -> int | None:
        """The box that takes over the label, which is one of the same class if there is any.

        Otherwise, of the boxes without a guessed label, it is the only one, the surest or the first drawn.
        """
        alike = [
            item
            for item in objects
            if item in labels and labels[item].get("class_id") == label.get("class_id")
        ]
        others = [item for item in objects if item not in labels or labels[item]["rank"] != Rank.GUESSED]
        if alike or len({self.items.rows[item][1] for item in others}) == 1:
            return min(alike, key=lambda item: labels[item]["rank"], default=None) if alike else others[0]
        if scored := [item for item in others if "score" in boxes[item]]:
            return max(scored, key=lambda item: boxes[item]["score"])
        return min(self._drawn.intersection(others), default=None)


def _rank(label: Row) -> int:
    """Of the JSON files that could be imported, only MegaDetector's gave accepted labels."""
    if label["status"] != "accepted":
        return Rank.ANSWERED.value
    return (Rank.GUESSED if label.get("source", "").lower().endswith(".json") else Rank.ACCEPTED).value
