"""The tables of a session file. A change here needs a step in `migrations`."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Float,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    TypeDecorator,
    text,
)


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
    missing: bool

    @property
    def picture_hash(self) -> str:
        """Equal for files that show the same, whatever their metadata."""
        return self.shown_hash or self.pixel_hash


items = Table(
    "items",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("file", Integer, ForeignKey(files.c.id), nullable=False),
    # Null for the whole image, which every file has as an item. A box is in fractions of the stored
    # pixels, so that it stays on its object when a program turns the picture by changing its metadata.
    Column("box", JSON(none_as_null=True)),
)

# The items with a box that were drawn or imported. One that is removed is not imported again.
objects = Table(
    "objects",
    metadata,
    Column("item", Integer, ForeignKey(items.c.id), primary_key=True),
    Column("removed", Boolean, nullable=False),
    # The confidence of the detector that found it.
    Column("score", Float),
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

labels = Table(
    "labels",
    metadata,
    Column("item", Integer, ForeignKey(items.c.id), primary_key=True),
    Column("status", String, nullable=False),
    # Deferred, so that one change may remove a class and its labels in any order.
    Column("class_id", Integer, ForeignKey(classes.c.id, deferrable=True, initially="DEFERRED")),
    # The user has said that it is right, so it is not doubted.
    Column("vouched", Boolean),
    # The name of the table or session that it was imported from; null for the user's own.
    Column("source", FileText),
)

# The items that came from a folder of examples, each with the name of its subfolder.
examples = Table(
    "examples",
    metadata,
    Column("item", Integer, ForeignKey(items.c.id), primary_key=True),
    Column("subfolder", FileText, nullable=False),
)

# Where the user has said that an item's subject is.
subject_boxes = Table(
    "subject_boxes",
    metadata,
    Column("item", Integer, ForeignKey(items.c.id), primary_key=True),
    Column("box", JSON, nullable=False),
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
