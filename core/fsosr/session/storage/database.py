"""The session file: creating, checking and locking it, and its transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Connection, Engine, StaticPool, create_engine, event
from sqlalchemy.exc import DBAPIError

from fsosr.errors import UserError
from fsosr.renaming import rename_patiently
from fsosr.session.storage.migrations import current_format, migrate
from fsosr.session.storage.scratch import scratch_folder
from fsosr.session.storage.synced import claimed
from fsosr.session.storage.tables import give_id, metadata

APPLICATION_ID = b"FSGU"
_APPLICATION_ID_AT = slice(68, 72)


class Database:
    """An open session file, with at most one writer.

    It keeps SQLite's rollback journal: a write-ahead log does not work on network drives, and would leave
    the last changes out of a copy of the file.
    """

    def __init__(self, path: Path, create: bool, read_only: bool) -> None:
        self.path, self.read_only = path.resolve(), read_only
        with ExitStack() as undo, self._explained("opened"):
            if not (create and self._is_blank()):
                self._check_header()
            elif not self.path.parent.is_dir():
                raise UserError(f"There is no folder at {self.path.parent} for the session; check the name.")
            if not read_only:
                undo.enter_context(self._lock())
                if self._is_blank():
                    self._create()
            self._engine = _connect(self.path)
            undo.callback(lambda: self._engine.dispose())
            self._upgrade()
            self._resources = undo.pop_all()

    def close(self) -> None:
        self._resources.close()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A consistent view of the file, even beside a writer."""
        with self._explained("read"), self._engine.begin() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction that is on the disk when the block ends, or not there at all."""
        if self.read_only:
            raise UserError(f"{self.path.name} is open for reading only, so it cannot be changed.")
        with self._explained("saved"), self._engine.begin() as connection:
            yield connection

    def save_copy(self, destination: Path) -> None:
        if destination.exists():
            raise UserError(f"{destination} already exists; choose another name.")
        with self._explained("copied"), _whole(destination) as draft:
            # VACUUM cannot run in the transaction that a SQLAlchemy connection would begin.
            self._engine.raw_connection().cursor().execute("VACUUM INTO ?", [str(draft)])

    def _is_blank(self) -> bool:
        return not self.path.exists() or (self.path.is_file() and self.path.stat().st_size == 0)

    def _check_header(self) -> None:
        # The header is read directly, because SQLite may write to another program's database on opening it.
        if not self.path.is_file():
            raise UserError(f"There is no session file at {self.path}; check the name.")
        with self.path.open("rb") as file:
            if file.read(100)[_APPLICATION_ID_AT] != APPLICATION_ID:
                raise UserError(f"{self.path} is not an fsgui session; choose a .fsgui file or a new name.")

    @contextmanager
    def _lock(self) -> Iterator[None]:
        try:
            with FileLock(f"{self.path}.lock", blocking=False, thread_local=False), claimed(self.path):
                yield
        except Timeout:
            raise UserError(f"{self.path.name} is already open elsewhere; close it there first.") from None

    def _create(self) -> None:
        with _whole(self.path) as draft, ExitStack() as cleanup:
            engine = _connect(draft)
            cleanup.callback(engine.dispose)
            with engine.begin() as connection:
                metadata.create_all(connection)
                give_id(connection)
                connection.exec_driver_sql(f"PRAGMA application_id = {int.from_bytes(APPLICATION_ID)}")
                connection.exec_driver_sql(f"PRAGMA user_version = {current_format()}")

    def _upgrade(self) -> None:
        with self.reading() as connection:
            found = connection.exec_driver_sql("PRAGMA user_version").scalar_one()
        if found > current_format():
            raise UserError(f"{self.path.name} was saved by a newer fsgui; upgrade fsgui to open it.")
        if found == current_format():
            return
        if self.read_only:
            self._move_to_memory()
        elif not (backup := self.path.with_suffix(f".format-{found}{self.path.suffix}")).exists():
            self.save_copy(backup)
        with self._engine.begin() as connection:
            migrate(connection, found)

    def _move_to_memory(self) -> None:
        """Go on with a copy, which can be migrated while the file stays as it is."""
        file, self._engine = self._engine, _connect(":memory:")
        with file.connect() as source, self._engine.connect() as target:
            source.connection.backup(target.connection.driver_connection)
        file.dispose()

    @contextmanager
    def _explained(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlite3.Error, OSError) as error:
            cause = error.orig if isinstance(error, DBAPIError) else getattr(error, "strerror", error)
            advice = (
                "restore it from a copy"
                if type(cause) is sqlite3.DatabaseError
                else "check that its drive is connected, writable and not full"
            )
            raise UserError(f"{self.path.name} could not be {verb} ({cause}); {advice}.") from error


def _connect(path: Path | str) -> Engine:
    def open_file() -> sqlite3.Connection:
        connection = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        connection.executescript("PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF")
        # For a commit to outlast a power cut: the journal's removal is synced too, and macOS really flushes.
        connection.executescript("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON")
        return connection

    engine = create_engine("sqlite://", creator=open_file, poolclass=StaticPool)
    # Python's driver begins no transaction for a read or a change of schema unless it is told to.
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
    return engine


@contextmanager
def _whole(path: Path) -> Iterator[Path]:
    """A place to write a file that takes the name `path` only once it is complete."""
    with scratch_folder(path.parent) as folder:
        yield folder / "draft"
        rename_patiently(folder / "draft", path)
