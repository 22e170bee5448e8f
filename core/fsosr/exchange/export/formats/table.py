"""The CSV as a file: every image with its status, whatever `include` says."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count, takewhile
from pathlib import Path

from xxhash import xxh3_64_intdigest

from fsosr.errors import UserError
from fsosr.exchange.csv_table import COLUMNS, new_table, write_csv
from fsosr.exchange.export.formats.format import Format
from fsosr.exchange.export.manifest import Manifest
from fsosr.exchange.export.seal import is_sealed, seal
from fsosr.exchange.export.staging import publish_file
from fsosr.exchange.summaries import summed_up
from fsosr.renaming import rename_patiently

# Where a drive loses the seal, a watched folder would otherwise get a backup for every image that arrives.
_written_by_this_process: set[int] = set()


class ResultTable(Format):
    def select(self, manifest: Manifest) -> None:
        """Every row says what it is, so none is left out."""

    def check(self, destination: Path) -> None:
        # A table that another program holds may not even be readable. It is then left alone in any case.
        with suppress(PermissionError):
            if destination.exists() and not (destination.is_file() and _is_results_or_empty(destination)):
                raise UserError(
                    f"{destination} exists and is not a table of results; choose a new file name."
                )

    def write(self, manifest: Manifest, draft: Path) -> None:
        manifest.results = summed_up(manifest.results)
        with new_table(draft) as file:
            write_csv(manifest.track("Writing the table", list(manifest.results.values()), every=1000), file)
        seal(draft)
        _written_by_this_process.add(_digest(draft))

    def publish(self, manifest: Manifest, draft: Path) -> None:
        destination = manifest.destination
        try:
            _replace(manifest, draft)
        except PermissionError:
            if not destination.exists():
                raise
            # Excel holds a table for as long as it shows it.
            spare = next(path for path in _spares(destination) if _clear(path))
            publish_file(draft, spare)
            manifest.written_to = manifest.written_to.with_name(spare.name)
            manifest.notes.append(
                f"{destination.name} is open in another program, so the table is {spare.name}."
            )
        else:
            for spare in takewhile(Path.exists, _spares(destination)):
                _clear(spare)


def _replace(manifest: Manifest, draft: Path) -> None:
    destination = manifest.destination
    if destination.exists() and _holds_edits(destination):
        backups = (destination.with_stem(f"{destination.stem}.backup-{number}") for number in count(1))
        backup = next(path for path in backups if not path.exists())
        rename_patiently(destination, backup)
        manifest.notes.append(f"The table that was there may hold edits, and is now {backup.name}.")
    publish_file(draft, destination)


def _spares(destination: Path) -> Iterator[Path]:
    return (destination.with_stem(f"{destination.stem}.new-{number}") for number in count(1))


def _clear(spare: Path) -> bool:
    """Remove an earlier table that is neither edited nor open. Tell whether its name is now free."""
    with suppress(OSError):
        if not _holds_edits(spare):
            spare.unlink()
    return not spare.exists()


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
