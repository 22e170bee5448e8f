"""Adding examples: reading their files, and confirming them in one undoable step."""

from collections import Counter
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

import numpy as np

from fsosr.errors import UserError
from fsosr.images.find import find_classes
from fsosr.progress import Steps, in_steps
from fsosr.results import Status
from fsosr.session.classes import Classes
from fsosr.session.intake.matching import Matcher, has_changed
from fsosr.session.intake.reader import Reader
from fsosr.session.reports import ExamplesReport
from fsosr.session.snapshot import CODE
from fsosr.session.storage.catalogue import PathName
from fsosr.session.storage.contents import Contents


class Examples:
    def __init__(self, contents: Contents, classes: Classes, reader: Reader) -> None:
        self._contents, self._classes, self._reader = contents, classes, reader
        self._catalogue, self._ledger = contents.catalogue, contents.ledger

    def add(self, name: str, paths: Iterable[PathName] | PathName) -> Steps[ExamplesReport]:
        """Confirm files, or all the images in folders, as a class. The class is created if it is new."""
        self._classes.provide([name])
        report = ExamplesReport()
        given = list(map(Path, [paths] if isinstance(paths, str | PathLike) else paths))
        named = yield from self.bring([path for path in given if not path.is_dir()], report)
        in_folders = yield from self.bring([path for path in given if path.is_dir()], report)
        if report.unreadable and not (named or in_folders):
            path, cause = next(iter(report.unreadable.items()))
            raise UserError(f"No example was added, because {path} cannot be read: {cause}")
        self._confirm(
            f"add examples to {name}", {name: named + self._unsettled(in_folders, name, report)}, report
        )
        return report

    def add_support(self, folder: PathName) -> Steps[ExamplesReport]:
        """Make a class of each subfolder. A label that the user has since corrected stays as it is."""
        root = self._catalogue.resolve(folder)
        files = yield from in_steps("Finding examples", lambda _: find_classes(root))
        if not files:
            raise UserError(f"{root} has no subfolders; put each class's examples in a folder with its name.")
        self._classes.provide(files)
        report = ExamplesReport()
        yield from self._read(root, [path for paths in files.values() for path in paths], report)
        members = {}
        for name, paths in files.items():
            ids = self._readable(paths)
            fresh = self._unsettled(ids, name, report)
            # With all its examples labelled already, the class is there, perhaps under a new name.
            if fresh or not ids:
                members[name] = fresh
        self._confirm(f"add examples from {root.name}", members, report)
        return report

    def bring(self, paths: Iterable[PathName], report: ExamplesReport) -> Steps[list[int]]:
        """Read files and folders without labelling them or scanning around them; return the images' ids."""
        groups: dict[Path, list[Path]] = {}
        for given in map(Path, paths):
            if given.is_dir():
                root = self._catalogue.resolve(given)
                found = yield from self._reader.listing(root)
                groups.setdefault(root, []).extend(root / file.relative for file in found.files)
                report.left_out = dict(Counter(report.left_out) + Counter(found.left_out))
            else:
                path = Path(self._catalogue.locate(given))
                groups.setdefault(path.parent, []).append(path)
        for root, files in groups.items():
            yield from self._read(root, files, report)
        return self._readable(path for files in groups.values() for path in files)

    def _read(self, root: Path, paths: list[Path], report: ExamplesReport) -> Steps[None]:
        catalogue = self._catalogue

        def is_known(place: str) -> bool:
            image = catalogue.images[catalogue.at[place]] if place in catalogue.at else None
            return image is not None and bool(image.digest) and not has_changed(image, place)

        if new := [path for path in dict.fromkeys(paths) if not is_known(path.as_posix())]:
            folder = catalogue.home(f"{root.as_posix()}/") or catalogue.put_folder(catalogue.folder_at(root))
            labelled = (catalogue.images[id_] for id_ in np.flatnonzero(self._contents.decided).tolist())
            matcher = Matcher(catalogue, labelled)
            report.unreadable |= yield from self._reader.read(new, folder, matcher, "Reading examples")

    def _unsettled(self, ids: list[int], name: str, report: ExamplesReport) -> list[int]:
        """Those that the user has not confirmed or rejected. A whole folder must not undo a correction."""
        status, class_id = self._ledger.labels(len(self._catalogue))
        settled = np.isin(status, [CODE[Status.CONFIRMED], CODE[Status.REJECTED]])
        own = self._classes.find(name)
        report.kept += sum(bool(settled[id_]) and (own is None or class_id[id_] != own.id) for id_ in ids)
        return [id_ for id_ in ids if not settled[id_]]

    def _readable(self, paths: Iterable[Path]) -> list[int]:
        ids = (self._catalogue.at.get(path.as_posix()) for path in paths)
        return [id_ for id_ in dict.fromkeys(ids) if id_ is not None and self._catalogue.images[id_].digest]

    def _confirm(self, title: str, members: Mapping[str, list[int]], report: ExamplesReport) -> None:
        class_ids, new = self._classes.provide(members)
        labels = {id_: (Status.CONFIRMED, class_ids[name]) for name, ids in members.items() for id_ in ids}
        self._ledger.change(title, classes=new, labels=labels)
        report.added = len(labels)
