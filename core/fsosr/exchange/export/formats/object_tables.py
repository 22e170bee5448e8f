"""Tables of objects: a row for each, or their numbers by image and class."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from fsosr.exchange.csv_table import MISSING_NOTE, guard, guard_path, new_table, table_writer
from fsosr.exchange.export.formats.detection import pixel_box, require_objects
from fsosr.exchange.export.formats.format import OneFile
from fsosr.exchange.export.manifest import Manifest
from fsosr.exchange.export.names import distinct
from fsosr.exchange.summaries import by_image, tally
from fsosr.results import Status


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
        yield (
            *("path", "object", "status", "label", "best_class", "confidence", "unknown_score", "box"),
            *("x", "y", "width", "height", "detector_confidence", "note", "root", "taken", "camera", "event"),
        )
        for result in manifest.track("Writing the table", list(manifest.results.values()), every=1000):
            yield (
                guard_path(result.relative),
                result.object_id,
                result.status,
                guard(result.label),
                guard(result.best_class),
                None if result.confidence is None else f"{result.confidence:.4f}",
                result.unknown_score,
                " ".join(f"{edge:.6f}" for edge in result.box or ()),
                *pixel_box(result),
                result.subject_score,
                MISSING_NOTE if result.missing else guard(result.note),
                guard_path(str(result.root)),
                result.taken and result.taken.replace(microsecond=0),
                guard(result.camera),
                guard(result.event),
            )


class Counts(_ObjectTable):
    def select(self, manifest: Manifest) -> None:
        """An image of the background class counts nought of each. Of other whole images nothing is known."""
        for index, result in list(manifest.results.items()):
            if not (result.is_object or (result.is_background and result.scanned)):
                manifest.leave_out(index, "without boxes")

    def rows(self, manifest: Manifest) -> Iterator[Sequence[object]]:
        results = manifest.results
        used = {result.label for result in results.values() if result.is_object}
        classes = [name for name in manifest.numbers if name in used]
        before, after = ["path"], ["unknown", "rejected", "total", "suggested", "root", "camera", "event"]
        yield *before, *map(guard, distinct(classes, str, before + after)), *after
        for indices in manifest.track("Writing the table", by_image(results), every=1000):
            image, objects = results[indices[0]], [results[at] for at in indices if results[at].is_object]
            counts, statuses = tally(objects), Counter(result.status for result in objects)
            yield (
                guard_path(image.relative),
                *(counts[name] for name in classes),
                statuses[Status.UNKNOWN],
                statuses[Status.REJECTED],
                len(objects),
                statuses[Status.SUGGESTED],
                guard_path(str(image.root)),
                guard(image.camera),
                guard(image.event),
            )
