"""Keeping up with what happens to a session's files and cache outside a scan."""

from pathlib import Path

import numpy as np

from fsosr.arrays import Ints
from fsosr.progress import Progress, Steps
from fsosr.session.intake.matching import Matcher, has_changed
from fsosr.session.intake.reader import Reader
from fsosr.session.recognising.recognition import Recognition
from fsosr.session.recognising.supply import Supply
from fsosr.session.storage.contents import Contents

_CHECKS_PER_STEP = 2000


class Checks:
    def __init__(self, contents: Contents, supply: Supply, recognition: Recognition, reader: Reader) -> None:
        self._contents, self._supply, self._recognition = contents, supply, recognition
        self._catalogue, self._reader = contents.catalogue, reader
        # Anything may have happened to the files while the session was closed.
        self._unchecked = {folder.id for folder in self._catalogue.folders}
        self.revision = 0

    def behind(self) -> int:
        """How many images `catch_up` has yet to check or read."""
        unchecked = np.isin(self._catalogue.folder_ids, list(self._unchecked))
        return int(unchecked.sum()) or len(self._lacking())

    def check_files(self, folders: set[int] | None = None) -> Steps[None]:
        """Note the files that went, came back or changed, in the folders with those ids or in all."""
        catalogue = self._catalogue
        folders = set(range(len(catalogue.folders))) if folders is None else set(folders)
        ids = np.flatnonzero(np.isin(catalogue.folder_ids, list(folders))).tolist()
        changed: list[int] = []
        for start in range(0, len(ids), _CHECKS_PER_STEP):
            changed += self._check(ids[start : start + _CHECKS_PER_STEP])
            yield Progress("Checking files", start, len(ids))
        yield from self._read_again(changed)
        self.note_checked(folders)

    def catch_up(self) -> Steps[None]:
        """Check the files if that was not done since opening, then make the features that the cache lacks."""
        yield from self.check_files(self._unchecked)
        yield from self.make_features(self._lacking(), self._recognition.needs_patches)

    def make_features(self, ids: Ints, patches: bool) -> Steps[None]:
        """Read those of the images whose features the cache lacks, if their files are there."""
        ids = ids[~self._supply.cached(patches)[ids]]
        self._check(ids.tolist())
        yield from self._read_again(ids[~self._catalogue.missing[ids]].tolist(), patches)

    def _check(self, ids: list[int]) -> list[int]:
        """Mark rows as missing or back, and return those whose file is there but may hold another picture."""
        catalogue = self._catalogue
        rows, changed, returned = [], [], set()
        for id_ in ids:
            image = catalogue.images[id_]
            place = catalogue.place(image)
            if image.missing:
                if place not in catalogue.at and place not in returned and not has_changed(image, place):
                    returned.add(place)
                    rows.append(image._replace(missing=False))
            elif has_changed(image, place):
                if Path(place).is_file():
                    changed.append(image.id)
                else:
                    rows.append(image._replace(missing=True))
        catalogue.put_images(rows)
        return changed

    def note_checked(self, folders: set[int]) -> None:
        self.revision += bool(self._unchecked & folders)
        self._unchecked -= folders

    def _lacking(self) -> Ints:
        catalogue = self._catalogue
        wanted = self._contents.shown_and(self._recognition.planner.negatives)
        wanted &= ~catalogue.missing & (catalogue.stamps != 0)
        return np.flatnonzero(wanted & ~self._supply.cached(self._recognition.needs_patches))

    def _read_again(self, ids: list[int], patches: bool = False) -> Steps[None]:
        catalogue = self._catalogue
        images = [catalogue.images[id_] for id_ in ids]
        matcher = Matcher(catalogue, images)
        for folder in {image.folder for image in images}:
            paths = catalogue.paths([image.id for image in images if image.folder == folder])
            yield from self._reader.read(
                paths, catalogue.folders[folder], matcher, "Reading images", patches=patches
            )
