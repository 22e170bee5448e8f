"""The tables of a session file, and reading and writing their rows in bulk.

A change to a table needs a step in `migrations`.
"""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple
from uuid import uuid4

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Connection,
    DateTime,
    Dialect,
    Float,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Row,
    String,
    Table,
    TypeDecorator,
    select,
    text,
)
from sqlalchemy.dialects.sqlite import insert

from fsosr.images.identity import picture_key
from fsosr.images.ranges import Ranges


class FileText(TypeDecorator[str]):
    """Text that may come from a file's name, kept as bytes because a name need not be valid UTF-8."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> bytes | None:
        return None if value is None else value.encode(errors="surrogatepass")

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> str | None:
        return None if value is None else value.decode(errors="surrogatepass")


metadata = MetaData()

folders = Table(
    "folders",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("path", FileText, nullable=False),
    # The same folder as seen from the session file's own, with forward slashes; null on another drive.
    Column("nearby", FileText),
    Column("scanned", Boolean, nullable=False),
    Column("unfinished", Boolean, nullable=False),
    Column("region", JSON),
)

files = Table(
    "files",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("folder", Integer, ForeignKey(folders.c.id), nullable=False),
    Column("relative", FileText, nullable=False),
    Column("size", Integer, nullable=False),
    Column("mtime_ns", Integer, nullable=False),
    Column("digest", String, nullable=False),
    Column("pixel_hash", String, nullable=False),
    Column("width", Integer, nullable=False),
    Column("height", Integer, nullable=False),
    Column("taken", DateTime),
    Column("device", FileText, nullable=False, server_default=text("x''")),
    # Null until the file has been read for it, which format 1 did not do.
    Column("sketch", LargeBinary),
    Column("shown_hash", String, nullable=False, server_default=""),
    Column("note", FileText, nullable=False),
    Column("orientation", Integer, nullable=False, server_default="1"),
    # How long a clip lasts; 0 for a still.
    Column("seconds", Float, nullable=False, server_default="0"),
    # For a picture that has to be scaled to eight bits, its type of sample and its channels.
    Column("depth", String, nullable=False, server_default=""),
    Column("missing", Boolean, nullable=False),
)


class File(NamedTuple):
    """A row of `files`: a picture at a place. An unreadable file has a `note` and no hashes."""

    id: int
    folder: int
    relative: str
    size: int
    mtime_ns: int
    digest: str
    pixel_hash: str
    width: int
    height: int
    taken: datetime | None
    device: str
    sketch: bytes | None
    shown_hash: str
    note: str
    orientation: int
    seconds: float
    depth: str
    missing: bool

    @property
    def picture_hash(self) -> str:
        """Equal for files that show the same, whatever their metadata."""
        return self.shown_hash or self.pixel_hash

    def key(self, ranges: Mapping[str, Ranges]) -> str:
        """Its `picture_key`, given the session's ranges by depth."""
        return picture_key(self.digest, ranges[self.depth]) if self.depth in ranges else self.digest


items = Table(
    "items",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("file", Integer, ForeignKey(files.c.id), nullable=False),
    # Null for the whole image, which every file has as an item. A box is in fractions of the stored
    # pixels, so that it stays on its object when a program turns the picture by changing its metadata.
    Column("box", JSON(none_as_null=True)),
)

# What kind of box an item is. An item with a box and no row here counts for nothing. See `rows.Box`.
boxes = Table(
    "boxes",
    metadata,
    Column("item", Integer, ForeignKey(items.c.id), primary_key=True),
    Column("origin", String, nullable=False),
    Column("role", String, nullable=False),
    Column("score", Float),
    Column("imported_as", FileText),
)

# The pictures of which a person or a box file has said that all their objects have boxes.
finished = Table(
    "finished",
    metadata,
    Column("item", Integer, ForeignKey(items.c.id), primary_key=True),
    Column("finished", Boolean, nullable=False),
)

classes = Table(
    "classes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", FileText, nullable=False),
    Column("colour", String, nullable=False),
    Column("description", FileText),
    # SQLite then remembers the highest id that there ever was.
    sqlite_autoincrement=True,
)

# See `rows.Label`.
labels = Table(
    "labels",
    metadata,
    Column("item", Integer, ForeignKey(items.c.id), primary_key=True),
    Column("rank", Integer, nullable=False),
    # Deferred, so that one change may remove a class and its labels in any order.
    Column("class_id", Integer, ForeignKey(classes.c.id, deferrable=True, initially="DEFERRED")),
    Column("vouched", Boolean),
    Column("source", FileText),
    Column("next_class", Integer),
)

# What items carry besides their labels, as a JSON object of texts and numbers by name.
fields = Table(
    "fields",
    metadata,
    Column("item", Integer, ForeignKey(items.c.id), primary_key=True),
    Column("fields", JSON, nullable=False),
)

# The items that came from a folder of examples, each with the name of its subfolder.
examples = Table(
    "examples",
    metadata,
    Column("item", Integer, ForeignKey(items.c.id), primary_key=True),
    Column("subfolder", FileText, nullable=False),
)

settings = Table(
    "settings",
    metadata,
    Column("name", String, primary_key=True),
    Column("value", JSON, nullable=False),
)

history = Table(
    "history",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("title", FileText, nullable=False),
    Column("undone", Boolean, nullable=False),
    Column("edits", JSON, nullable=False),
)

bundles = Table(
    "bundles",
    metadata,
    Column("name", String, primary_key=True),
    Column("about", JSON, nullable=False),
    Column("safetensors", LargeBinary, nullable=False),
)


def give_id(connection: Connection) -> None:
    """The id lets a session recognise its own hand-overs when they come back, even after it was renamed."""
    put_rows(connection, settings, [{"name": "id", "value": uuid4().hex}])


def all_rows(connection: Connection, table: Table, columns: Sequence[str]) -> Iterator[Row[*tuple[Any, ...]]]:
    """The rows are fetched a few hundred at a time, which takes less time and memory than all at once."""
    query = select(*(table.c[name] for name in columns)).order_by(*table.primary_key)
    return chain.from_iterable(connection.execute(query).partitions(500))


def put_rows(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Add the rows, which all name the same columns, or overwrite those that have the same primary key."""
    if not rows:
        return
    statement, dialect = insert(table), connection.dialect
    update = {column.name: statement.excluded[column.name] for column in table.c if not column.primary_key}
    upsert = statement.on_conflict_do_update(index_elements=table.primary_key, set_=update)
    compiled = upsert.compile(dialect=dialect, column_keys=list(rows[0]))
    # A column at a time, because SQLAlchemy takes longer to bind a row than SQLite does to write it.
    columns = []
    for name in compiled.positiontup or ():
        bind = table.c[name].type.dialect_impl(dialect).bind_processor(dialect)
        values = map(itemgetter(name), rows)
        columns.append(map(bind, values) if bind else values)
    connection.exec_driver_sql(str(compiled), list(zip(*columns, strict=True)))
