"""The CSV files: a row for each image, a row for each object, and the counts of objects."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count, takewhile
from pathlib import Path

from xxhash import xxh3_64_intdigest

from fsosr.errors import UserError
from fsosr.exchange.csv_table import (
    COLUMNS,
    RANK_COLUMNS,
    box_cell,
    field_cells,
    field_headings,
    field_names,
    guard,
    guard_path,
    new_table,
    rank_cells,
    source_cells,
    table_writer,
    verdict_cells,
    write_csv,
)
from fsosr.exchange.export.manifest import (
    Manifest,
    has_no_objects,
    holds_nothing,
    pixel_box,
    require_objects,
)
from fsosr.exchange.export.pipeline import Format, OneFile
from fsosr.exchange.export.staging import is_sealed, publish_file, seal
from fsosr.exchange.names import distinct
from fsosr.exchange.summaries import by_image, summed_up
from fsosr.renaming import rename_patiently
from fsosr.results import Status
from fsosr.wording import counted

_STAGE = "Writing the table"

# Where a drive loses the seal, a watched folder would otherwise get a backup for every image that arrives.
_written_by_this_process: set[int] = set()


class ResultTable(Format):
    """Every image with its status, whatever `include` says. It may replace an earlier one."""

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
        results = list(manifest.results.values())
        with new_table(draft) as file:
            write_csv(manifest.track(_STAGE, results, every=1000), file, fields=field_names(results))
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


class _ObjectTable(OneFile):
    def write(self, manifest: Manifest, draft: Path) -> None:
        require_objects(manifest)
        with new_table(draft) as file:
            table_writer(file).writerows(self.rows(manifest))

    @abstractmethod
    def rows(self, manifest: Manifest) -> Iterator[Sequence[object]]:
        """The header first."""


class ObjectRows(_ObjectTable):
    def select(self, manifest: Manifest) -> None:
        for index, result in list(manifest.results.items()):
            if not result.is_object:
                manifest.leave_out(index, "without boxes")

    def rows(self, manifest: Manifest) -> Iterator[Sequence[object]]:
        results = list(manifest.results.values())
        fields = field_names(results)
        yield (
            *("path", "object", "status", "label", "best_class", "confidence", "unknown_score", "box"),
            *("x", "y", "width", "height", "detector_confidence", "note", "root", "taken", "camera", "event"),
            *("origin", "finished", *RANK_COLUMNS, *field_headings(fields)),
        )
        for result in manifest.track(_STAGE, results, every=1000):
            yield (
                guard_path(result.relative),
                result.object_id,
                *verdict_cells(result),
                box_cell(result),
                *pixel_box(result),
                result.subject_score,
                *source_cells(result),
                guard(result.camera),
                guard(result.event),
                result.origin,
                _truth(result.finished),
                *rank_cells(result),
                *field_cells(result, fields),
            )


class Counts(_ObjectTable):
    def select(self, manifest: Manifest) -> None:
        """An image that is known to be empty counts zero of each. So does one in which none were found."""
        for index, result in list(manifest.results.items()):
            if result.is_object or (result.is_background and result.scanned):
                continue
            if has_no_objects(result) or (result.searched and result.answer is None):
                manifest.negatives.add(index)
            else:
                manifest.leave_out(index, "without boxes")

    def rows(self, manifest: Manifest) -> Iterator[Sequence[object]]:
        results = manifest.results
        used = {result.label for result in results.values() if result.is_object}
        classes = [name for name in manifest.object_numbers if name in used]
        after = ["unknown", "rejected", "total", "suggested", "root", "camera", "event", "finished"]
        held_out, error = manifest.request.held_out, manifest.request.count_error
        is_detected = bool(held_out) or any(result.searched for result in results.values())
        after += ["held_out_total", "count_error"] if is_detected else []
        yield "path", *map(guard, distinct(classes, str, ["path", *after])), *after
        # An image that keeps a label of its own beside its boxes shows something that has no box.
        unboxed = {
            (each.root, each.relative)
            for each in manifest.request.results
            if not (each.is_object or each.answer is None or each.is_background or has_no_objects(each))
        }
        unfinished = 0
        for indices in manifest.track(_STAGE, by_image(results), every=1000):
            image, boxes = results[indices[0]], [results[at] for at in indices if results[at].is_object]
            objects = [each for each in boxes if not holds_nothing(each)]
            labels = Counter(each.label for each in objects)
            statuses = Counter(each.status for each in objects)
            is_finished = image.finished or (not boxes and image.status is Status.CONFIRMED)
            is_finished &= (image.root, image.relative) not in unboxed
            unfinished += not is_finished
            test = (
                held_out.get(image.digest),
                round(error, 3) if error is not None and image.searched else None,
            )
            yield (
                guard_path(image.relative),
                *(labels[name] for name in classes),
                statuses[Status.UNKNOWN],
                len(boxes) - len(objects),
                len(objects),
                statuses[Status.SUGGESTED],
                guard_path(str(image.root)),
                guard(image.camera),
                guard(image.event),
                _truth(is_finished),
                *(test if is_detected else ()),
            )
        if unfinished:
            manifest.notes.append(
                f"Objects may be missing from {counted(unfinished)}; the column “finished” says which."
            )
        if is_detected and error is None:
            manifest.notes.append("Finish at least two images to have the error of the counts measured.")
        elif is_detected:
            manifest.notes.append(
                f"The detector's counts are off by about {error:.0%}. That is estimated from "
                f"{counted(len(held_out), 'finished image')}, each held out from its training."
            )


def _truth(value: bool) -> str:
    """As R, pandas and spreadsheets all read it."""
    return "TRUE" if value else "FALSE"
