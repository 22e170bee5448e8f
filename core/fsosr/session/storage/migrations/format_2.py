"""From format 1 to format 2.

An image becomes a file and an item, both with its id. The history names its columns. A vouched label, which
was a setting, gets a column. A frozen recogniser gets bundles of its own. What came from folders of examples
is worked out from the history. The method `fixed-camera` gives way to `auto` with the close look.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from safetensors.numpy import load, save
from sqlalchemy import Connection, Executable, select, text

from fsosr.session.storage import tables

_REPLACED = ("labels", "classes", "images", "folders")
_GONE_SINCE = (
    "labels (item INTEGER PRIMARY KEY, status, class_id, vouched, source)",
    "objects (item INTEGER PRIMARY KEY, removed, score)",
    "subject_boxes (item INTEGER PRIMARY KEY, box)",
)
"""The tables of format 2 that the next step replaces. The others are made as they are today."""
_COPIES = (
    """folders (id, path, scanned, unfinished, region)
    SELECT id, path, scanned, unfinished, region FROM old_folders""",
    """files (id, folder, relative, size, mtime_ns, digest, pixel_hash, width, height, taken, note, missing)
    SELECT id, folder, relative, size, mtime_ns, digest, picture, width, height, taken, note, missing
    FROM old_images""",
    "items (id, file) SELECT id, id FROM old_images",
    "classes (id, name, colour) SELECT id, name, colour FROM old_classes",
    """labels (item, status, class_id, vouched)
    SELECT image, status, class_id, (SELECT 1 FROM settings WHERE name = 'vouched ' || image)
    FROM old_labels""",
)
_COLUMNS = {"classes": ("name", "colour"), "labels": ("status", "class_id"), "settings": ("value",)}
_VOUCHED = "vouched "
_FROZEN = "frozen/"
_RETIRED = "fixed-camera"

Rows = dict[tuple[str, Any], list[Any] | None]
"""The undoable rows of format 1 at one moment, by table and key."""


class _Step(NamedTuple):
    id: int
    title: str
    undone: bool
    edits: list[Any]


def migrate(connection: Connection) -> None:
    history = tables.history.c
    query = select(history.id, history.title, history.undone, history.edits).order_by(history.id)
    steps = list(map(_Step._make, connection.execute(query)))
    _rebuild_tables(connection)
    _reserve_class_ids(connection, steps)
    _rewrite_history(connection, steps)
    _rewrite_recogniser(connection)
    _retire_fixed_camera(connection)
    connection.execute(tables.settings.delete().where(tables.settings.c.name.startswith(_VOUCHED)))


def _rebuild_tables(connection: Connection) -> None:
    for name in _REPLACED:
        connection.exec_driver_sql(f"ALTER TABLE {name} RENAME TO old_{name}")
    for table in _GONE_SINCE:
        connection.exec_driver_sql(f"CREATE TABLE {table}")
    tables.metadata.create_all(connection)
    for copy in _COPIES:
        connection.exec_driver_sql(f"INSERT INTO {copy}")
    for name in _REPLACED:
        connection.exec_driver_sql(f"DROP TABLE old_{name}")


def _reserve_class_ids(connection: Connection, steps: list[_Step]) -> None:
    """A deleted class may live on in the history, in fitted weights or in a spot check."""
    ids = [key for step in steps for table, key, _, _ in step.edits if table == "classes"]
    ids += connection.execute(select(tables.classes.c.id)).scalars()
    for data in connection.execute(select(tables.bundles.c.safetensors)).scalars():
        arrays = load(data)
        ids += [int(arrays[name].max(initial=0)) for name in ("classes", "labels") if name in arrays]
    connection.exec_driver_sql("DELETE FROM sqlite_sequence")
    if ids:
        connection.exec_driver_sql("INSERT INTO sqlite_sequence VALUES ('classes', ?)", (max(ids),))


def _rewrite_history(connection: Connection, steps: list[_Step]) -> None:
    rows = _rows_before(connection, steps)
    support = _Support()
    for step in steps:
        keys = dict.fromkeys(_new_key(table, key) for table, key, _, _ in step.edits)
        before = [_new_row(rows, *key) for key in keys]
        rows.update({(table, key): after for table, key, _, after in step.edits})
        edits = [(*key, old, _new_row(rows, *key)) for key, old in zip(keys, before, strict=True)]
        edits += support.edits(step, rows)
        connection.execute(tables.history.update().where(tables.history.c.id == step.id).values(edits=edits))
        if not step.undone:
            support.keep()
    support.save(connection)


def _rows_before(connection: Connection, steps: list[_Step]) -> Rows:
    """The rows as they were before the first step that is remembered."""
    rows: Rows = {}
    queries: dict[str, Executable] = {
        "classes": select(tables.classes.c.id, tables.classes.c.name, tables.classes.c.colour),
        "labels": text("SELECT item, status, class_id FROM labels"),
        "settings": select(tables.settings),
    }
    for name, query in queries.items():
        rows |= {(name, key): rest for key, *rest in connection.execute(query)}
    for step in reversed(steps):
        if not step.undone:
            rows.update({(table, key): before for table, key, before, _ in step.edits})
    return rows


def _new_key(table: str, key: Any) -> tuple[str, Any]:
    if table == "settings" and key.startswith(_VOUCHED):
        return "labels", int(key.removeprefix(_VOUCHED))
    return table, key


def _new_row(rows: Rows, table: str, key: Any) -> dict[str, Any] | None:
    if (values := rows.get((table, key))) is None:
        return None
    row = {column: value for column, value in zip(_COLUMNS[table], values, strict=True) if value is not None}
    if table == "labels" and rows.get(("settings", f"{_VOUCHED}{key}")):
        row["vouched"] = True
    if (table, key, values) == ("settings", "method", [_RETIRED]):
        return {"value": "auto"}
    return {"value": _FROZEN} if (table, key) == ("settings", "frozen") else row


class _Support:
    """Follows, step by step, which items and classes came from folders of examples."""

    def __init__(self) -> None:
        self._examples: dict[int, str] = {}
        self._classes: dict[str, int] = {}
        self._kept = self._examples, self._classes

    def edits(self, step: _Step, rows: Rows) -> Iterator[tuple[str, Any, Any, Any]]:
        """What the step would have recorded in format 2."""
        before = self._classes
        labels = [(key, old, new) for table, key, old, new in step.edits if table == "labels" and new]
        if step.title.startswith("add examples from "):
            ids = {key for table, key, _, _ in step.edits if table == "classes"}
            ids |= {class_id for _, _, (_, class_id) in labels}
            names = {id_: row[0] for id_ in ids if (row := rows.get(("classes", id_)))}
            fresh = {item: names[id_] for item, _, (_, id_) in labels if item not in self._examples}
            yield from (("examples", item, None, {"subfolder": name}) for item, name in fresh.items())
            self._examples = self._examples | fresh
            self._classes = before | {name: id_ for id_, name in names.items()}
        elif step.title.startswith("merge "):
            moves = {old[1]: new[1] for _, old, new in labels}
            self._classes = {name: moves.get(id_, id_) for name, id_ in before.items()}
        if self._classes != before:
            yield (
                "settings",
                "support_classes",
                {"value": before} if before else None,
                {"value": self._classes},
            )

    def keep(self) -> None:
        self._kept = self._examples, self._classes

    def save(self, connection: Connection) -> None:
        examples, classes = self._kept
        if examples:
            rows = [{"item": item, "subfolder": name} for item, name in examples.items()]
            connection.execute(tables.examples.insert(), rows)
        if classes:
            connection.execute(tables.settings.insert().values(name="support_classes", value=classes))


def _rewrite_recogniser(connection: Connection) -> None:
    bundles, settings, folders = tables.bundles, tables.settings, tables.folders
    connection.execute(settings.update().where(settings.c.name == "frozen").values(value=_FROZEN))
    is_recogniser = bundles.c.name.in_(["model", "recogniser"])
    saved = {row.name: row for row in connection.execute(bundles.select().where(is_recogniser))}
    connection.execute(bundles.delete().where(is_recogniser))
    if "model" not in saved:
        return
    model = saved["model"].about
    abouts = {
        "model": {name: model[name] for name in ("settings", "backbone", "negatives", "fingerprint")}
        | {"method": model["name"], "space": model["kind"]}
    }
    blobs = {name: row.safetensors for name, row in saved.items()}
    if "recogniser" in saved and saved["recogniser"].about["model"] == model["fingerprint"]:
        blobs["recogniser"] = _with_neutral_arrays(blobs["recogniser"], blobs["model"])
        regions = list(connection.execute(select(folders.c.region).where(folders.c.scanned)).scalars())
        region = regions[0] if regions and all(each == regions[0] for each in regions) else None
        abouts["recogniser"] = {
            "taught_on": saved["recogniser"].about["lesson"],
            "scenes": "",
            "region": region,
        }
    is_frozen = connection.execute(select(settings).where(settings.c.name == "frozen")).first()
    for start in ("", _FROZEN) if is_frozen else ("",):
        for name, about in abouts.items():
            row = {"name": start + name, "about": about, "safetensors": blobs[name]}
            connection.execute(bundles.insert().values(row))


def _retire_fixed_camera(connection: Connection) -> None:
    """Its saved recogniser stays, and answers for as long as the session is frozen."""
    settings = tables.settings
    is_method = settings.c.name == "method"
    if connection.execute(select(settings.c.value).where(is_method)).scalar() == _RETIRED:
        connection.execute(settings.update().where(is_method).values(value="auto"))
        connection.execute(settings.insert().values(name="look", value="close"))


def _with_neutral_arrays(recogniser: bytes, model: bytes) -> bytes:
    """The arrays that a recogniser has gained, with values that leave its verdicts as they were."""
    arrays = load(recogniser) | {
        "calibration.threshold": np.array([0.5]),
        "calibration.flagged": np.array([0.5]),
    }
    if "memory.blend" in arrays:
        arrays["memory.company"] = np.zeros(len(load(model)["anchors"]))
        arrays["memory.glaring"] = np.array([0, 0, 0, 0, -np.inf])
    return save(arrays)
