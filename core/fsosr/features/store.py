"""Bytes by key in one SQLite file, for data that can be made again."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from pathlib import Path

from xxhash import xxh3_64_intdigest

from fsosr.errors import UserError

_KEYS_PER_QUERY = 500
_BUSY_SECONDS = 30
# Small pages waste little at the end of each value.
_SCHEMA = """
    PRAGMA page_size = 2048;
    CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, checksum INTEGER, value BLOB)
"""


class Store:
    """Whatever is damaged or deleted simply reads as absent, and can be put again.

    Each call opens the file anew, so any thread or process may call, and the file may vanish in between.
    The journal is SQLite's classic one, as its write-ahead log does not work on network drives.
    What it lacks is looked for in the store `behind` it, which is never added to.
    """

    def __init__(self, path: Path, behind: "Store | None" = None) -> None:
        self._path, self._behind = path.absolute(), behind
        self._held: sqlite3.Connection | None = None

    @contextmanager
    def held_open(self) -> Iterator["Store"]:
        """The same store for one thread and a short while. Opening the file costs several look-ups."""
        twin = Store(self._path, self._behind)
        with ExitStack() as stack:
            with suppress(sqlite3.Error):
                twin._held = stack.enter_context(self._connect())
            yield twin

    def keys(self) -> set[str]:
        keys = self._behind.keys() if self._behind else set()
        with suppress(sqlite3.Error), self._connect() as database:
            keys.update(
                key for (key,) in database.execute("SELECT key FROM entries WHERE typeof(key) = 'text'")
            )
        return keys

    def get(self, keys: Sequence[str]) -> Iterator[tuple[str, bytes]]:
        """The sound entries among the keys, in any order."""
        if self._behind:
            found = dict(self._behind.get(keys))
            yield from found.items()
            keys = [key for key in keys if key not in found]
        with suppress(sqlite3.Error), self._connect() as database:
            for start in range(0, len(keys), _KEYS_PER_QUERY):
                some = keys[start : start + _KEYS_PER_QUERY]
                query = f"SELECT key, checksum, value FROM entries WHERE key IN ({','.join('?' * len(some))})"
                for key, checksum, value in database.execute(query, some).fetchall():
                    if isinstance(value, bytes) and checksum == _checksum(key, value):
                        yield key, value
                    else:
                        database.execute("DELETE FROM entries WHERE key = ?", [key])
                        database.commit()

    def check(self) -> None:
        """Look through the whole file for damage that no query trips over, such as a scrambled index."""
        with suppress(sqlite3.Error), self._connect() as database:
            if database.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                raise sqlite3.DatabaseError("the file is damaged")

    def put(self, entries: Mapping[str, bytes]) -> None:
        if not entries:
            return
        try:
            # The first attempt may be the one that finds the file damaged, or has it deleted under it.
            with suppress(sqlite3.Error):
                self._write(entries)
                return
            self._write(entries)
        except (OSError, sqlite3.Error) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise UserError(
                f"The cache {self._path.parent} cannot be written to ({cause}); "
                "make room on its drive, delete it, or save the session in a folder that you can write to."
            ) from error

    def _write(self, entries: Mapping[str, bytes]) -> None:
        self._path.parent.mkdir(exist_ok=True)
        if not self._path.exists():
            sqlite3.connect(self._path).close()
        with self._connect() as database, database:
            # What a power cut tears is caught by the checksums, so there is no need to wait for the disk.
            database.executescript(f"PRAGMA synchronous = OFF; {_SCHEMA}")
            rows = [(key, _checksum(key, value), value) for key, value in entries.items()]
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        held = self._held
        if not (held or self._path.exists()):
            raise sqlite3.OperationalError("it was deleted")
        try:
            with (
                nullcontext(held) if held else closing(sqlite3.connect(self._path, _BUSY_SECONDS)) as database
            ):
                yield database
        except sqlite3.DatabaseError as error:
            if held:
                # Windows cannot delete a file that is open.
                held.close()
                self._held = None
            if _is_damage(error):
                with suppress(OSError):
                    self._path.unlink()
            raise


def _is_damage(error: sqlite3.DatabaseError) -> bool:
    # An error with no code is from `check`, or from the driver, about text that is not text.
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
    if code == sqlite3.SQLITE_ERROR:
        # A file that another process has only just made has no table yet. Else the schema is garbled.
        return "no such table" not in str(error)
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _checksum(key: str, value: bytes) -> int:
    # SQLite's integers are signed.
    return xxh3_64_intdigest(value, seed=xxh3_64_intdigest(key.encode())) >> 1
