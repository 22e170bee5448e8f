"""Bringing files into a session, and keeping up with what happens to them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from fsosr.arrays import Ints
from fsosr.errors import UserError
from fsosr.features.reading import Reading
from fsosr.images.find import Found, find_images
from fsosr.images.region import Region
from fsosr.progress import OnProgress, Progress, Steps, in_steps
from fsosr.session.intake.matching import Matcher, has_changed
from fsosr.session.recognising.recognition import Recognition
from fsosr.session.recognising.supply import Supply
from fsosr.session.reports import ScanReport
from fsosr.session.snapshot import FolderInfo
from fsosr.session.storage.catalogue import PathName, prefix
from fsosr.session.storage.contents import Contents

MAX_IMAGES = 2_000_000
_CHECKS_PER_STEP = 2000


class Library:
    """Each call is a generator of `Steps`, between which the session may be used in any way."""

    def __init__(self, contents: Contents, supply: Supply, recognition: Recognition) -> None:
        self._contents, self._supply, self._recognition = contents, supply, recognition
        self._catalogue = contents.catalogue
        # Anything may have happened to the files while the session was closed.
        self._unchecked = {folder.id for folder in self._catalogue.folders}
        self.revision = 0

    def scan(self, folder: PathName) -> Steps[ScanReport]:
        """Add a folder's images to the session. Only new and changed files are read."""
        path = self._catalogue.resolve(folder)
        return (yield from self.take_in(path, (yield from self.listing(path))))

    def listing(self, folder: Path) -> Steps[Found]:
        def search(on_progress: OnProgress) -> Found:
            def check(progress: Progress) -> None:
                _refuse_too_many(progress.done)
                on_progress(progress)

            return find_images(folder, check)

        return in_steps("Finding images", search)

    def take_in(self, path: Path, found: Found, ready: Callable[[Reading], bool] = bool) -> Steps[ScanReport]:
        """Make the catalogue agree with a folder's listing. A file that is not `ready` is left for later."""
        catalogue, start = self._catalogue, prefix(path)
        known = {catalogue.place(image): image for image in catalogue.below(path)}
        new, changed = [], []
        for relative, size, mtime_ns in found.files:
            image = known.pop(start + relative, None)
            if image is None:
                new.append(relative)
            # An unreadable file is tried again: a new permission or decoder leaves its size and time alone.
            elif (image.size, image.mtime_ns) != (size, mtime_ns) or not image.digest:
                changed.append(image)
        _refuse_too_many(len(catalogue.at) + len(new))
        home = self._make_home(path)
        gone = [image._replace(missing=True) for place, image in known.items() if has_changed(image, place)]
        catalogue.put_images(gone)
        report = ScanReport(found=len(found.files), left_out=found.left_out)
        if new or changed:
            catalogue.put_folder(home._replace(unfinished=True))
            elsewhere = (each for each in catalogue.images if not catalogue.place(each).startswith(start))
            matcher = Matcher(catalogue, [*changed, *elsewhere])
            new.sort(key=lambda relative: not matcher.expects(relative))
            paths = catalogue.paths([image.id for image in changed]) + [path / relative for relative in new]
            report.unreadable = yield from self.read(paths, home, matcher, "Scanning", ready)
            report.read = len(paths)
        catalogue.put_folder(catalogue.folders[home.id]._replace(unfinished=False))
        self._checked({folder.id for folder in catalogue.folders if prefix(folder.path).startswith(start)})
        lost = np.flatnonzero(catalogue.missing & self._contents.decided)
        report.missing = sum(
            catalogue.place(catalogue.images[id_]).startswith(start) for id_ in lost.tolist()
        )
        return report

    def read(
        self,
        paths: Sequence[Path],
        folder: FolderInfo,
        matcher: Matcher,
        stage: str,
        ready: Callable[[Reading], bool] = bool,
        patches: bool = False,
    ) -> Steps[dict[Path, str]]:
        """Read files into the cache and the catalogue, and return the unreadable ones with their causes."""
        if not paths:
            return {}
        yield from in_steps("Loading the backbone", self._supply.extractor.prepare)
        by_region: dict[Region | None, list[Path]] = defaultdict(list)
        for path in paths:
            by_region[(self._catalogue.home(path.as_posix()) or folder).region].append(path)
        unreadable: dict[Path, str] = {}
        done = 0
        yield Progress(stage, done, len(paths))
        for region, group in by_region.items():
            with closing(
                self._supply.read(group, region, patches or self._recognition.needs_patches)
            ) as batches:
                for batch in batches:
                    done += len(batch)
                    readings = list(filter(ready, batch))
                    unreadable |= {reading.path: reading.error for reading in readings if reading.error}
                    self._catalogue.put_images(matcher.rows(readings, folder))
                    yield Progress(stage, done, len(paths))
        return unreadable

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
        self._checked(folders)

    def catch_up(self) -> Steps[None]:
        """Check the files if that was not done since opening, then make the features that the cache lacks."""
        yield from self.check_files(self._unchecked)
        yield from self.make_features(self._lacking(), self._recognition.needs_patches)

    def make_features(self, ids: Ints, patches: bool) -> Steps[None]:
        """Read those of the images whose features the cache lacks, if their files are there."""
        ids = ids[~self._supply.cached(patches)[ids]]
        self._check(ids.tolist())
        yield from self._read_again(ids[~self._catalogue.missing[ids]].tolist(), patches)

    def set_region(self, folder: PathName, region: Sequence[float] | None) -> None:
        """Look only at this part of the folder's images: left, top, right and bottom, each from 0 to 1."""
        box = None if region is None else Region(*map(float, region))
        if box and not (0 <= box.left < box.right <= 1 and 0 <= box.top < box.bottom <= 1):
            raise UserError("A region's left, top, right and bottom must be in order, each from 0 to 1.")
        path = self._catalogue.resolve(folder)
        known = self._catalogue.folder_at(path)
        if known.id == len(self._catalogue.folders):
            known = self._make_home(path)
        self._catalogue.put_folder(known._replace(region=box))

    def _make_home(self, path: Path) -> FolderInfo:
        """Make a scanned folder of the path, and give it the images that no deeper one has."""
        catalogue = self._catalogue
        folder = catalogue.folder_at(path)
        if folder.scanned:
            return folder
        regions = {other.region for other in catalogue.folders if other.scanned}
        if around := catalogue.home(prefix(path)):
            folder = folder._replace(region=around.region)
        elif self._recognition.frozen and len(regions) == 1:
            # A finished recogniser must see new images as it saw those that it learnt from.
            folder = folder._replace(region=regions.pop())
        folder = catalogue.put_folder(folder._replace(scanned=True))
        catalogue.put_images(
            [
                image._replace(folder=folder.id, relative=place.removeprefix(prefix(path)))
                for image in catalogue.below(path)
                if catalogue.home(place := catalogue.place(image)) == folder
            ]
        )
        return folder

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

    def _checked(self, folders: set[int]) -> None:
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
            yield from self.read(paths, catalogue.folders[folder], matcher, "Reading images", patches=patches)


def _refuse_too_many(count: int) -> None:
    if count > MAX_IMAGES:
        raise UserError(
            f"A session holds at most {MAX_IMAGES:,} images; scan a part of the folder at a time."
        )
