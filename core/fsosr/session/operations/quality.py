"""The quality report."""

from collections.abc import Iterable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fsosr.arrays import Ints, Mask
from fsosr.errors import UserError
from fsosr.evaluation.folds import FOLDS, NEVER_HIDDEN, scene_folds
from fsosr.evaluation.quality.composing import (
    Assessment,
    ReportedSession,
    compose,
    of_answers,
    of_test_folder,
)
from fsosr.evaluation.quality.measuring import NONE, Tested
from fsosr.evaluation.quality.report import Preview, QualityReport
from fsosr.evaluation.quality.spot_check import SpotCheckReport
from fsosr.images.examples import find_classes
from fsosr.methods.method import UNLABELLED, classes_in
from fsosr.progress import OnProgress, Progress, Steps, hand_over, repeating
from fsosr.session.operations.classes import Classes
from fsosr.session.operations.library import Library
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.operations.spot_check import SpotCheck
from fsosr.session.operations.upkeep import Upkeep
from fsosr.session.snapshot import NO_CLASS
from fsosr.session.storage.places import PathName, prefix

if TYPE_CHECKING:
    from fsosr.session.project import Project

_MOST_HIDDEN_CLASSES = 10


class Quality(Operations):
    @operation(writes=False, repeatable=False)
    def report(self, test: PathName | None = None) -> Steps[QualityReport]:
        """Test the recogniser on the user's answers, held out by scene, or on a folder of class folders."""
        project = self._project
        yield from Upkeep.refresh().steps(project)
        folder = None if test is None else project.catalogue.resolve(test)
        checks = SpotCheck(project).finished()
        return (yield from hand_over(partial(_report, project.database.path, project.device, folder, checks)))


def _report(
    path: Path, device: str, test: Path | None, checks: list[SpotCheckReport], on_progress: OnProgress
) -> QualityReport:
    """It opens the session for reading, so that what it hides and scans never reaches the file."""
    from fsosr.session.project import Project

    with closing(Project(path, create=False, read_only=True, device=device)) as project:
        tester = _Tester(project, on_progress)
        session, assessment = tester.on_answers() if test is None else tester.on_folder(test)
        return compose(session, assessment, checks)


class _Tester:
    """Has a session label images whose classes are known, by the very steps that label a folder.

    It leaves its project unfit for any other use, so give it one that is open for reading only.
    """

    def __init__(self, project: "Project", on_progress: OnProgress) -> None:
        self._project, self._contents, self._on_progress = project, project.contents, on_progress
        self._private: set[int] = set()

    def on_answers(self) -> tuple[ReportedSession, Assessment]:
        project, frozen = self._project, self._project.presenter.snapshot().frozen
        project.recognition.thaw()
        Upkeep.settle().run(project, self._on_progress)
        if project.recognition.state.stranded:
            raise UserError("Some classes' examples are missing; relink them, or use a test folder.")
        session = self._reported_session()
        self._note_people()
        ids, _, labels, scenes = self._contents.training_set(
            project.recognition.judged, self._contents.labels(), 0
        )
        fold = scene_folds(labels, scenes)
        if not len(tested := classes_in(labels[fold != NEVER_HIDDEN])):
            raise UserError(
                "There are too few answers to hold any out; confirm images from at least two scenes of a "
                "class, or use a test folder."
            )
        answers = Tested(ids, np.maximum(labels, NONE), np.full(len(ids), NONE), scenes, held_out=True)
        folds = [fold == number for number in range(FOLDS) if number in fold]
        held_out, _ = self._hide_in_turn("Testing on held-out answers", answers, folds)
        hidden, is_new = self._hide_in_turn(
            "Hiding each class", answers, _by_class(answers, session.background)
        )
        untested = [name for id_, name in session.names.items() if id_ not in tested]
        as_new = hidden.part(is_new) if is_new.any() else None
        return session, of_answers(held_out.part(fold != NEVER_HIDDEN), as_new, untested, frozen)

    def on_folder(self, folder: Path) -> tuple[ReportedSession, Assessment]:
        project, found = self._project, {name: paths for name, paths in find_classes(folder).items() if paths}
        infos = {name: Classes(project).find(name) for name in found}
        if not any(infos.values()):
            raise UserError(
                f"No subfolder of {folder} has images and the name of a class; put each class's test images "
                "in a subfolder with its name."
            )
        remark = Upkeep.hold(folder).run(project, self._on_progress)
        seen = project.catalogue.picture_ids[self._contents.shown]
        scan = Library.scan(folder).run(project, self._on_progress)
        members = [project.scanner.readable(paths) for paths in found.values()]
        ids = np.array([item for items in members for item in items], int)
        truth = np.repeat([info.id if info else NONE for info in infos.values()], list(map(len, members)))
        scenes, pictures = self._contents.scenes, project.catalogue.picture_ids
        is_taught = np.isin(scenes[ids], scenes[self._contents.labels() != UNLABELLED])
        fair = ~is_taught & self._contents.shown[ids]
        left_out = {
            "that could not be read or are in no class’s folder": max(scan.found - len(ids), 0),
            "from the same scenes as images that were confirmed or rejected": int(is_taught.sum()),
            "whose objects are labelled in their place": int((~is_taught & ~fair).sum()),
        }
        ids, truth = ids[fair], truth[fair]
        if not len(ids):
            raise UserError(
                f"{folder} has no readable image that the recogniser has not learnt from; choose others."
            )
        self._note_people(
            item
            for name, items in zip(found, members, strict=True)
            if self._is_people(name)
            for item in items
        )
        self._contents.withhold(np.isin(pictures, pictures[ids]))
        Upkeep.settle().run(project, self._on_progress)
        self._note_people()
        tested = Tested(ids, truth, self._suggestions()[ids], scenes[ids])
        novel = [name for name, info in infos.items() if info is None]
        scanned = int(np.isin(pictures[ids], seen).sum())
        assessment = of_test_folder(tested, folder.name, novel, left_out, scanned)
        assessment.rests_on.extend(filter(None, [remark]))
        return self._reported_session(folder), assessment

    def _hide_in_turn(self, stage: str, answers: Tested, rounds: list[Mask]) -> tuple[Tested, Mask]:
        """Hide the scenes of each round's answers in turn, and note what the recogniser suggests for them.

        The mask marks the answers whose class the recogniser did not know at all while they were hidden.
        """
        given, is_new = answers.given.copy(), np.zeros(len(answers.ids), bool)
        for number, rows in enumerate(rounds):
            self._on_progress(progress := Progress(stage, number, len(rounds)))
            self._contents.withhold(np.isin(self._contents.scenes, answers.scenes[rows]))
            Upkeep.settle().run(self._project, repeating(progress, self._on_progress))
            given[rows] = self._suggestions()[answers.ids[rows]]
            if recogniser := self._project.recognition.state.recogniser:
                is_new[rows] = ~np.isin(answers.truth[rows], recogniser.classes)
        return answers._replace(given=given), is_new

    def _is_people(self, name: str) -> bool:
        info = Classes(self._project).find(name)
        return (
            info.id in self._contents.people if info else name.casefold() in self._contents.job.people_names
        )

    def _note_people(self, known: Iterable[int] = ()) -> None:
        """Note which items may show people. Call it before hiding labels, as the recogniser may miss some."""
        self._private.update(self._project.presenter.private(range(len(self._project.catalogue)), known))

    def _suggestions(self) -> Ints:
        """Each item's label as the user would see it, or NONE."""
        snapshot = self._project.presenter.snapshot()
        given = np.full(len(self._project.catalogue), NONE)
        given[snapshot.ids] = np.where(snapshot.label == NO_CLASS, NONE, snapshot.label)
        return given

    def _reported_session(self, folder: Path | None = None) -> ReportedSession:
        project, snapshot = self._project, self._project.presenter.snapshot()
        threshold = (
            f"threshold {snapshot.threshold:.2f}" if snapshot.threshold_is_manual else "automatic threshold"
        )
        return ReportedSession(
            title=project.database.path.stem,
            recogniser=f"method {snapshot.answering}, backbone {Path(snapshot.backbone).name}, {threshold}",
            names=project.decisions.class_names,
            background=self._contents.background,
            name_of=partial(self._name, folder),
            preview_of=partial(self._preview, folder),
        )

    def _name(self, folder: Path | None, item: int) -> str:
        catalogue = self._project.catalogue
        file = catalogue.file_of(item)
        return catalogue.place(file).removeprefix(prefix(folder)) if folder else file.relative

    def _preview(self, folder: Path | None, item: int) -> Preview:
        catalogue = self._project.catalogue
        thumbnail = self._project.features.cache.thumbnail(catalogue.thumbnail_key(item))
        return Preview(
            self._name(folder, item), catalogue.paths([item])[0], thumbnail or b"", item in self._private
        )


def _by_class(answers: Tested, background: int | None) -> list[Mask]:
    """The rows of each class, or of many classes in a few groups. The background class is never new."""
    classes = [id_ for id_ in classes_in(answers.truth).tolist() if id_ != background]
    count = min(len(classes), _MOST_HIDDEN_CLASSES)
    return [np.isin(answers.truth, classes[first::count]) for first in range(count)]
