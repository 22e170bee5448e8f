"""The CSV as a file: every image with its status, whatever `include` says."""

import codecs
from itertools import count
from pathlib import Path

from xxhash import xxh3_64_intdigest

from fsosr.errors import UserError
from fsosr.exchange.csv_table import COLUMNS, write_csv
from fsosr.exchange.export.formats.format import Format
from fsosr.exchange.export.manifest import Manifest
from fsosr.exchange.export.seal import is_sealed, seal
from fsosr.exchange.export.staging import publish_file

# Where a drive loses the seal, a watched folder would otherwise get a backup for every image that arrives.
_written_by_this_process: set[int] = set()


class Table(Format):
    def select(self, manifest: Manifest) -> None:
        """Every row says what it is, so none is left out."""

    def check(self, destination: Path) -> None:
        if destination.exists() and not (destination.is_file() and _is_results_or_empty(destination)):
            raise UserError(f"{destination} exists and is not a table of results; choose a new file name.")

    def write(self, manifest: Manifest, draft: Path) -> None:
        with draft.open("wb") as file:
            # Without the mark, Excel reads the file in the system's old code page.
            file.write(codecs.BOM_UTF8)
            write_csv(manifest.track("Writing the table", manifest.request.results, every=1000), file)
        seal(draft)
        _written_by_this_process.add(_digest(draft))

    def publish(self, manifest: Manifest, draft: Path) -> None:
        destination = manifest.destination
        if destination.exists() and _holds_edits(destination):
            backups = (destination.with_stem(f"{destination.stem}.backup-{number}") for number in count(1))
            backup = destination.rename(next(path for path in backups if not path.exists()))
            manifest.notes.append(f"The table that was there may hold edits, and is now {backup.name}.")
        publish_file(draft, destination)


def _is_results_or_empty(path: Path) -> bool:
    with path.open("rb") as file:
        header = file.readline(1000)
    return not header or all(column.encode() in header for column in COLUMNS)


def _holds_edits(table: Path) -> bool:
    return (
        bool(table.stat().st_size) and not is_sealed(table) and _digest(table) not in _written_by_this_process
    )


def _digest(path: Path) -> int:
    return xxh3_64_intdigest(path.read_bytes())
