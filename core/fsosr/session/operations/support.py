"""Adding examples, the support set: reading their files, and confirming them in one undoable step."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain, filterfalse
from os import PathLike
from pathlib import Path

from fsosr.errors import UserError
from fsosr.images.examples import find_examples
from fsosr.labels import Rank
from fsosr.progress import Steps, in_steps
from fsosr.results import is_object
from fsosr.session.editing.classes import SUPPORT_CLASSES, ClassNames
from fsosr.session.editing.edit import Edit
from fsosr.session.intake.refiling import renamed_subfolders
from fsosr.session.operations.labelling import Labelling
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.reports import ExamplesReport
from fsosr.session.snapshot import ClassInfo
from fsosr.session.storage.places import PathName
from fsosr.session.storage.rows import Label


class Support(Operations):
    @operation(writes=True)
    def add(self, name: str, paths: Iterable[PathName] | PathName) -> Steps[ExamplesReport]:
        """Confirm files, or all the images in folders, as a class. The class is created if it is new."""
        project, report = self._project, ExamplesReport()
        self._refuse_bad_names([name])
        listed = [paths] if isinstance(paths, str | PathLike) else list(paths)
        objects = Labelling(project).ids(list(filter(is_object, listed))).tolist()
        given = [Path(path) for path in listed if not is_object(path)]
        requests = project.recognition.needs.requests()
        folders, single = list(filter(Path.is_dir, given)), list(filterfalse(Path.is_dir, given))
        files = yield from project.scanner.bring(single, requests, report)
        in_folders = yield from project.scanner.bring(folders, requests, report)
        named = [*objects, *files]
        if report.unreadable and not (named or in_folders):
            path, cause = next(iter(report.unreadable.items()))
            raise UserError(f"No example was added, because {path} cannot be read: {cause}")
        # Naming a labelled file corrects it. A whole folder, or a copy of the file, must not.
        corrected = [
            item
            for item in named
            if project.contents.images[item] or self._has_own_label(item) or item in objects
        ]
        others = sorted({*named, *in_folders} - {*corrected})
        edit = Edit(project.contents)
        class_id = edit.classes.provide(name)
        members = corrected + self._unsettled(others, name, class_id, report)
        edit.give_labels(self._labels({name: members}, {name: class_id}, report))
        edit.commit(f"add examples to {name}")
        return report

    @operation(writes=True)
    def add_folder(self, folder: PathName) -> Steps[ExamplesReport]:
        """Make a class of each subfolder. Repeating it undoes nothing that the user has done since."""
        project, report = self._project, ExamplesReport()
        root = project.catalogue.resolve(folder)
        files, report.unused = yield from in_steps("Finding examples", lambda _: find_examples(root))
        if not files:
            raise UserError(f"{root} has no subfolders; put each class's examples in a folder with its name.")
        self._refuse_bad_names(files.keys() - project.decisions.setting(SUPPORT_CLASSES, {}).keys())
        everything = [path for paths in files.values() for path in paths]
        report.unreadable = yield from project.scanner.read_files(
            root, everything, project.recognition.needs.requests()
        )
        members = {subfolder: project.scanner.readable(paths) for subfolder, paths in files.items()}
        self._confirm_subfolders(f"add examples from {root.name}", members, report)
        return report

    def _confirm_subfolders(self, title: str, members: dict[str, list[int]], report: ExamplesReport) -> None:
        pictures = self._project.catalogue.picture_ids
        answers, edit = self._project.contents.answers, Edit(self._project.contents)
        present, classes = answers.class_id, edit.classes
        homes, earlier, renamed = self._as_filed_now(members)
        for info in renamed:
            classes.put(info)
        given = {(pictures[item], subfolder) for item, subfolder in homes.items()}
        # Moving an example to another subfolder corrects it, unless the user has relabelled it here.
        moved = {
            item
            for subfolder, items in members.items()
            for item in items
            if homes.get(item, subfolder) != subfolder and present[item] == earlier.get(homes[item])
        }
        ids: dict[str, int] = {}
        fresh: dict[str, list[int]] = {}
        for subfolder, items in members.items():
            again = {item for item in items if (pictures[item], subfolder) in given}
            is_repeat = subfolder in earlier and bool(again or not items)
            # Its class may have been renamed or merged since.
            if is_repeat and earlier[subfolder] in classes:
                ids[subfolder] = earlier[subfolder]
            removed = {item for item in again if answers.rank[item] != Rank.ANSWERED}
            report.removed += len(removed)
            namesake = classes.find(subfolder)
            class_id = ids.get(subfolder, namesake.id if namesake else None)
            corrected = [item for item in items if item in moved and present[item] != class_id]
            others = sorted({*items} - removed - {*corrected})
            unsettled = corrected + self._unsettled(others, subfolder, class_id, report)
            if unsettled or not (is_repeat or items) or (class_id is not None):
                fresh[subfolder] = unsettled
        ids |= {name: classes.provide(name) for name in fresh if name not in ids}
        labels = self._labels(fresh, ids, report)
        report.moved = len(moved.intersection(labels, chain(*fresh.values())))
        report.added -= report.moved
        paths = self._project.catalogue.paths
        edit.examples = homes | {
            item: subfolder
            for subfolder in fresh
            for item in members[subfolder]
            if not (report.conflicts and paths([item])[0] in report.conflicts)
        }
        edit.settings[SUPPORT_CLASSES] = earlier | ids
        edit.give_labels(labels)
        edit.commit(title)

    def _as_filed_now(
        self, members: dict[str, list[int]]
    ) -> tuple[dict[int, str], dict[str, int], list[ClassInfo]]:
        """Each earlier example's subfolder and each subfolder's class, under the subfolders' present names.

        Also the classes to rename: those that still had the name of their subfolder.
        """
        decisions = self._project.decisions
        earlier: dict[str, int] = decisions.setting(SUPPORT_CLASSES, {})
        names = {
            old: new
            for old, new in renamed_subfolders(decisions.examples, members).items()
            if not ClassNames(decisions).find(new)
        }
        renamed = [
            info._replace(name=names[info.name].strip())
            for info in decisions.classes.values()
            if info.name in names and earlier.get(info.name) == info.id
        ]
        homes = {item: names.get(old, old) for item, old in decisions.examples.items()}
        return homes, earlier | {new: earlier[old] for old, new in names.items() if old in earlier}, renamed

    def _unsettled(
        self, items: list[int], name: str, class_id: int | None, report: ExamplesReport
    ) -> list[int]:
        """The items that are neither confirmed nor rejected. Those with another answer go in the report."""
        project = self._project
        answers, classes = project.contents.answers, project.decisions.classes
        is_answered, present = answers.rank == Rank.ANSWERED, answers.class_id
        for item in items:
            if is_answered[item] and present[item] != class_id:
                if self._has_own_label(item) or present[item] not in classes:
                    report.kept += 1
                else:
                    report.conflicts[project.catalogue.paths([item])[0]] = [classes[present[item]].name, name]
        return [item for item in items if not is_answered[item]]

    def _labels(
        self, members: Mapping[str, list[int]], ids: Mapping[str, int], report: ExamplesReport
    ) -> dict[int, Label | None]:
        """The labels to save. A picture that is in two classes gets none, as either could be wrong."""
        catalogue = self._project.catalogue
        owners: dict[int, dict[int, str]] = defaultdict(dict)
        for name, items in members.items():
            for picture in catalogue.picture_ids[items].tolist():
                owners[picture][ids[name]] = name
        labels: dict[int, Label | None] = {}
        for name, items in members.items():
            for item, picture in zip(items, catalogue.picture_ids[items].tolist(), strict=True):
                if len(owners[picture]) == 1:
                    labels[item] = Label(Rank.ANSWERED, ids[name])
                else:
                    report.conflicts[catalogue.paths([item])[0]] = list(owners[picture].values())
        report.added = len(labels)
        return labels

    def _has_own_label(self, item: int) -> bool:
        """Whether it was labelled itself, and not only through a copy."""
        return self._project.decisions.label(int(self._project.contents.answers.speaker[item])) is not None

    def _refuse_bad_names(self, names: Iterable[str]) -> None:
        """Raise the error for an empty name or for too many classes now, before any file is read."""
        classes = ClassNames(self._project.decisions)
        for name in names:
            classes.provide(name)
