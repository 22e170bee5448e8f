"""Bringing a whole folder, or single files, into the catalogue."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NoReturn

import numpy as np

from fsosr.errors import UserError
from fsosr.features.reading import Reading
from fsosr.images.find import Found
from fsosr.images.masks import IS_A_MASK, find_masks
from fsosr.images.region import Region
from fsosr.progress import Steps, in_steps
from fsosr.session.intake.file_checks import FileChecks
from fsosr.session.intake.matching import FileMatcher, has_changed
from fsosr.session.intake.reader import Reader, list_folder, refuse_too_many
from fsosr.session.intake.watching import watch
from fsosr.session.reports import ExamplesReport, ScanReport
from fsosr.session.snapshot import FolderInfo
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.feature_store import FeatureRequest
from fsosr.session.storage.left_out import note_left_out
from fsosr.session.storage.places import PathName, prefix

Requests = Sequence[FeatureRequest]


class Scanner:
    """Its work comes as `Steps`, between which the session may be used in any way."""

    def __init__(self, contents: Contents, reader: Reader, checks: FileChecks) -> None:
        self._contents, self._catalogue = contents, contents.catalogue
        self._reader, self._checks = reader, checks

    def scan(self, path: Path, requests: Requests, region: Region | None) -> Steps[ScanReport]:
        """Read a folder's new and changed files. If the folder is new to the session, it gets `region`."""
        return (yield from self._take_in(path, (yield from list_folder(path)), requests, region))

    def watch(self, path: Path, requests: Callable[[], Requests], region: Region | None) -> Steps[NoReturn]:
        return watch(path, lambda found, ready: self._take_in(path, found, requests(), region, ready))

    def bring(
        self, paths: Iterable[PathName], requests: Requests, report: ExamplesReport
    ) -> Steps[list[int]]:
        """Read files and folders without scanning around them, and return the readable ones' items."""
        groups: dict[Path, list[Path]] = {}
        for given in map(Path, paths):
            if given.is_dir():
                root = self._catalogue.resolve(given)
                found = yield from list_folder(root)
                groups.setdefault(root, []).extend(root / file.relative for file in found.files)
                for reason, count in found.left_out.items():
                    report.left_out[reason] = report.left_out.get(reason, 0) + count
            else:
                path = Path(self._catalogue.locate(given))
                groups.setdefault(path.parent, []).append(path)
        for root, files in groups.items():
            masks = yield from in_steps("Finding examples", partial(find_masks, root, files))
            report.unused |= dict.fromkeys(sorted(masks), IS_A_MASK)
            files[:] = [path for path in files if path not in masks]
            report.unreadable |= yield from self.read_files(root, files, requests)
        return self.readable(path for files in groups.values() for path in files)

    def read_files(self, root: Path, paths: list[Path], requests: Requests) -> Steps[dict[Path, str]]:
        """Read those of some files in a folder that are new or changed, and return the unreadable ones."""
        catalogue = self._catalogue

        def is_known(place: str) -> bool:
            file = catalogue.files[catalogue.at[place]] if place in catalogue.at else None
            return file is not None and bool(file.digest) and not has_changed(file, place)

        if not (new := [path for path in dict.fromkeys(paths) if not is_known(path.as_posix())]):
            return {}
        folder = catalogue.home(prefix(root)) or catalogue.put_folder(self._folder_at(root))
        matcher = FileMatcher(catalogue, catalogue.files_of(np.flatnonzero(self._contents.decided)))
        unreadable = yield from self._reader.read(new, requests, folder, matcher, "Reading examples")
        # These were asked for by name, so one that is not there is a mistake.
        return {path: "there is no such file" for path in new if not path.exists()} | unreadable

    def readable(self, paths: Iterable[Path]) -> list[int]:
        """The item of each file's whole image, leaving out the files that could not be read."""
        items = dict.fromkeys(self._catalogue.item_at(path.as_posix()) for path in paths)
        return [item for item in items if item is not None and self._catalogue.content_ids[item]]

    def make_home(self, path: Path, region: Region | None = None) -> FolderInfo:
        """Mark a folder as scanned, and move to it the known files that no deeper scanned folder holds."""
        catalogue, start = self._catalogue, prefix(path)
        folder = self._folder_at(path)
        if folder.scanned:
            return folder
        around = catalogue.home(start)
        region = around.region if around else folder.region or region
        folder = catalogue.put_folder(folder._replace(scanned=True, region=region))
        catalogue.put_files(
            [
                file._replace(folder=folder.id, relative=place.removeprefix(start))
                for file in catalogue.below(path)
                if catalogue.home(place := catalogue.place(file)) == folder
            ]
        )
        return folder

    def scanned_within(self, path: Path) -> list[FolderInfo]:
        """The scanned folders at and below a path. It is refused if a scanned folder lies around it."""
        catalogue = self._catalogue
        around = catalogue.home(prefix(path)[:-1])
        if around:
            raise UserError(f"{path} is part of the scanned folder {around.path}; remove that one.")
        inside = [each for each in catalogue.folders if each.scanned and each.path.is_relative_to(path)]
        if not inside:
            raise UserError(f"{path} is not one of this session's scanned folders; check the name.")
        return inside

    def _folder_at(self, path: Path) -> FolderInfo:
        """In a steady job, a new folder gets the region that the others share."""
        folder, known = self._catalogue.folder_at(path), self._catalogue.folders
        regions = {each.region for each in known}
        is_shared = self._contents.job.is_steady and folder.id == len(known) and len(regions) == 1
        return folder._replace(region=regions.pop()) if is_shared else folder

    def _take_in(
        self,
        path: Path,
        found: Found,
        requests: Requests,
        region: Region | None,
        ready: Callable[[Reading], bool] = bool,
    ) -> Steps[ScanReport]:
        """Make the catalogue agree with a folder's listing. A file that is not `ready` is left for later."""
        catalogue, start = self._catalogue, prefix(path)
        known = {catalogue.place(file): file for file in catalogue.below(path)}
        new, changed = [], []
        for relative, size, mtime_ns in found.files:
            file = known.pop(start + relative, None)
            if file is None:
                new.append(relative)
            # An unreadable file is tried again: a new permission or decoder leaves its size and time alone.
            elif (file.size, file.mtime_ns) != (size, mtime_ns) or not file.digest:
                changed.append(file)
        refuse_too_many(len(catalogue.at) + len(new))
        home = self.make_home(path, region)
        gone = [file for place, file in known.items() if not file.digest or has_changed(file, place)]
        catalogue.put_files([file._replace(missing=True) for file in gone])
        report = ScanReport(found=len(found.files), left_out=found.left_out)
        note_left_out(self._contents.decisions, home, sum(found.left_out.values()))
        if new or changed:
            catalogue.put_folder(home._replace(unfinished=True))
            elsewhere = (each for each in catalogue.files if not catalogue.place(each).startswith(start))
            matcher = FileMatcher(catalogue, [*changed, *elsewhere])
            new.sort(key=lambda relative: not matcher.expects(relative))
            paths = [Path(catalogue.place(file)) for file in changed] + [path / relative for relative in new]
            report.unreadable = yield from self._reader.read(
                paths, requests, home, matcher, "Scanning", ready
            )
            report.read = len(paths)
        catalogue.put_folder(catalogue.folders[home.id]._replace(unfinished=False))
        self._checks.note_checked({each.id for each in catalogue.folders if each.path.is_relative_to(path)})
        lost = catalogue.files_of(np.flatnonzero(self._contents.lost))
        report.missing = sum(catalogue.place(file).startswith(start) for file in lost)
        return report
