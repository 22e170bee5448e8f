"""Making objects of the boxes in another program's files."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from fsosr.exchange.boxes.annotations import Annotations
from fsosr.exchange.boxes.placing import BoxPlan
from fsosr.images.boxes import ImageShape
from fsosr.progress import Progress, Steps, hand_over, in_steps
from fsosr.session.editing.classes import BOX_CLASSES
from fsosr.session.operations.library import Library
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.reports import BoxReport, ScanReport
from fsosr.session.storage.places import PathName, prefix


class Boxes(Operations):
    """Boxes of the `unlabelled` categories get no class, and those below the `confidence` are left out."""

    @operation(writes=False)
    def plan(
        self, source: PathName, unlabelled: Sequence[str] = (), confidence: float | None = None
    ) -> Steps[BoxPlan]:
        """Where a source's boxes fall on the session's images."""
        return (yield from self._placed((yield from _read(source, unlabelled, confidence))))

    @operation(writes=True)
    def scan(
        self,
        folder: PathName,
        source: PathName,
        unlabelled: Sequence[str] = (),
        confidence: float | None = None,
    ) -> Steps[ScanReport]:
        """Scan a folder and take in its boxes. Each new file is decoded once, for its objects alone."""
        from fsosr.session.intake.expected_boxes import expected_boxes
        from fsosr.session.intake.reader import list_folder

        project, found = self._project, (yield from _read(source, unlabelled, confidence))
        root = project.catalogue.resolve(folder)
        files, start = (yield from list_folder(root)).files, prefix(root)
        new = [file for file in files if start + file.relative not in project.catalogue.at]
        boxes = yield from in_steps("Placing boxes", partial(expected_boxes, found, root, new))
        with project.reader.expecting(boxes):
            report = yield from Library.scan(folder).steps(project)
        report.boxes = yield from Boxes.apply((yield from self._placed(found, root))).steps(project)
        return report

    @operation(writes=True)
    def apply(self, plan: BoxPlan) -> Steps[BoxReport]:
        """Make a plan's objects and labels, as one undoable step. It undoes nothing that the user did."""
        from fsosr.session.editing.box_import import BoxImport

        yield Progress("Saving the boxes")
        return BoxImport(self._project.contents, plan).commit()

    def _placed(self, found: Annotations, folder: Path | None = None) -> Steps[BoxPlan]:
        from fsosr.exchange.boxes.placing import place_boxes
        from fsosr.session.sharing.known import known_images

        project = self._project
        yield from project.checks.fill_captures(project.contents.shown)
        known = known_images(project.contents)
        shapes = [
            ImageShape(file.width, file.height, file.orientation)
            for file in map(project.catalogue.file_of, known.ids)
        ]
        plan = yield from hand_over(partial(place_boxes, found, known, shapes, folder))
        if plan.sole_category and self._has_own_classes():
            return replace(plan, unlabelled=plan.unlabelled | {plan.sole_category})
        return plan

    def _has_own_classes(self) -> bool:
        """Whether there are classes besides the background and those that box files brought."""
        contents = self._project.contents
        brought = contents.decisions.setting(BOX_CLASSES, {}).values()
        return bool(contents.decisions.class_names.keys() - {contents.background, *brought})


def _read(source: PathName, unlabelled: Sequence[str], confidence: float | None) -> Steps[Annotations]:
    from fsosr.exchange.boxes.sources import read_boxes

    return hand_over(partial(read_boxes, Path(source).resolve(), unlabelled, confidence))
