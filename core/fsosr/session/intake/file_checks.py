"""Keeping up with what happens to a session's files and cache outside a scan."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from fsosr.arrays import Ints, Mask
from fsosr.images.decode import UnreadableImage, open_source
from fsosr.images.find import size_and_mtime
from fsosr.images.thumbnail import THUMBNAIL_SIDE
from fsosr.progress import OnProgress, Progress, Steps, in_steps
from fsosr.session.intake.matching import FileMatcher
from fsosr.session.intake.reader import Reader
from fsosr.session.storage.catalogue import Catalogue
from fsosr.session.storage.feature_store import FeatureRequest, FeatureStore
from fsosr.session.storage.tables import File

_CHECKS_PER_STEP, _CAPTURES_PER_SAVE = 2000, 1000
_READING_CAPTURES = "Reading capture times"


class FileChecks:
    def __init__(self, catalogue: Catalogue, features: FeatureStore, reader: Reader) -> None:
        self._catalogue, self._features, self._reader = catalogue, features, reader
        self.unchecked = {folder.id for folder in catalogue.folders}
        """The folders not looked at since opening. Anything may have happened to their files."""
        self.revision = 0

    def behind(self, wanted: Mask, requests: Sequence[FeatureRequest]) -> int:
        """How many items are still to be checked or, once all are, how many wanted ones are still unread."""
        unchecked = np.isin(self._catalogue.folder_ids, list(self.unchecked))
        return int(unchecked.sum()) or len(self._lacking(wanted, requests)) or len(self._unsketched(wanted))

    def check(self, requests: Sequence[FeatureRequest], folders: set[int] | None = None) -> Steps[None]:
        """Note the files that went, came back or changed, in the folders with those ids or in all."""
        catalogue = self._catalogue
        folders = set(range(len(catalogue.folders))) if folders is None else set(folders)
        ids = [file.id for file in catalogue.files if file.folder in folders] if folders else []
        changed: list[int] = []
        for start in range(0, len(ids), _CHECKS_PER_STEP):
            changed += self._check([catalogue.files[id_] for id_ in ids[start : start + _CHECKS_PER_STEP]])
            yield Progress("Checking files", start, len(ids))
        yield from self._read_again([catalogue.files[id_] for id_ in changed], requests)
        self.note_checked(folders)

    def fill(self, wanted: Mask, requests: Sequence[FeatureRequest]) -> Steps[None]:
        """Read those of the wanted items whose features the cache lacks, if their files are there."""
        catalogue, items = self._catalogue, self._lacking(wanted, requests)
        self._check(catalogue.files_of(items))
        yield from self._read_again(catalogue.files_of(items[~catalogue.missing[items]]), requests)
        yield from self.fill_captures(wanted)

    def fill_captures(self, wanted: Mask) -> Steps[None]:
        """Read the capture times, devices and sketches that an earlier release did not keep."""
        catalogue, files = self._catalogue, self._catalogue.files_of(self._unsketched(wanted))
        for start in range(0, len(files), _CAPTURES_PER_SAVE):
            paths = {file: Path(catalogue.place(file)) for file in files[start : start + _CAPTURES_PER_SAVE]}
            filled = yield from in_steps(_READING_CAPTURES, partial(_read_captures, paths, start, len(files)))
            # A scan may have changed a row meanwhile.
            catalogue.put_files([new for old, new in filled.items() if catalogue.files[old.id] == old])

    def note_checked(self, folders: set[int]) -> None:
        self.revision += bool(self.unchecked & folders)
        self.unchecked -= folders

    def _unsketched(self, wanted: Mask) -> Ints:
        return np.flatnonzero(wanted & self._catalogue.unsketched[: len(wanted)])

    def _lacking(self, wanted: Mask, requests: Sequence[FeatureRequest]) -> Ints:
        cached = np.logical_and.reduce([self._features.cached(request) for request in requests])
        return np.flatnonzero(
            wanted & ~cached & ~self._catalogue.missing & (self._catalogue.content_ids != 0)
        )

    def _check(self, files: list[File]) -> list[int]:
        """Mark rows as missing or back, and return those whose file is there but may hold another picture."""
        catalogue = self._catalogue
        rows, changed, returned = [], [], set()
        for file in files:
            place = catalogue.place(file)
            if file.missing and (place in catalogue.at or place in returned):
                continue
            size, mtime_ns = size_and_mtime(place)
            is_same = (size, mtime_ns) == (file.size, file.mtime_ns)
            if not size and not os.path.lexists(place):
                rows.append(file._replace(missing=True))
            elif is_same and file.missing:
                returned.add(place)
                rows.append(file._replace(missing=False))
            # Copying or zipping a file gives it a new time, so one of the right size may be a lost one.
            elif not is_same and (size == file.size or not file.missing):
                changed.append(file.id)
        catalogue.put_files(rows)
        return changed

    def _read_again(self, files: list[File], requests: Sequence[FeatureRequest]) -> Steps[None]:
        if not files:
            return
        catalogue = self._catalogue
        matcher = FileMatcher(catalogue, files)
        for folder in {file.folder for file in files}:
            root = catalogue.folders[folder]
            paths = list(dict.fromkeys(root.path / file.relative for file in files if file.folder == folder))
            yield from self._reader.read(paths, requests, root, matcher, "Reading images")


def _read_captures(
    paths: dict[File, Path], before: int, total: int, on_progress: OnProgress
) -> dict[File, File]:
    """Each row, and the same with the facts about its capture filled in."""
    filled = {}
    for done, (file, path) in enumerate(paths.items(), before):
        on_progress(Progress(_READING_CAPTURES, done, total))
        try:
            with open_source(path) as source:
                _, facts = source.decode(THUMBNAIL_SIDE)
            filled[file] = file._replace(
                taken=facts.taken, device=facts.device, sketch=facts.sketch, orientation=facts.orientation
            )
        except UnreadableImage:
            filled[file] = file._replace(sketch=b"")
    return filled
