"""Scanning folders, and their regions of interest."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from fsosr.errors import UserError
from fsosr.features.reading import Reading
from fsosr.images.find import Found
from fsosr.images.region import Region
from fsosr.progress import Steps
from fsosr.session.intake.checks import Checks
from fsosr.session.intake.matching import Matcher, has_changed
from fsosr.session.intake.reader import Reader, refuse_too_many
from fsosr.session.recognising.recognition import Recognition
from fsosr.session.reports import ScanReport
from fsosr.session.snapshot import FolderInfo
from fsosr.session.storage.catalogue import PathName, prefix
from fsosr.session.storage.contents import Contents


class Library:
    """A scan is a generator of `Steps`, between which the session may be used in any way."""

    def __init__(self, contents: Contents, recognition: Recognition, reader: Reader, checks: Checks) -> None:
        self._contents, self._catalogue, self._recognition = contents, contents.catalogue, recognition
        self.reader, self._checks = reader, checks

    def scan(self, folder: PathName) -> Steps[ScanReport]:
        """Add a folder's images to the session. Only new and changed files are read."""
        path = self._catalogue.resolve(folder)
        return (yield from self.take_in(path, (yield from self.reader.listing(path))))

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
        refuse_too_many(len(catalogue.at) + len(new))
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
            report.unreadable = yield from self.reader.read(paths, home, matcher, "Scanning", ready)
            report.read = len(paths)
        catalogue.put_folder(catalogue.folders[home.id]._replace(unfinished=False))
        self._checks.note_checked(
            {folder.id for folder in catalogue.folders if prefix(folder.path).startswith(start)}
        )
        lost = np.flatnonzero(catalogue.missing & self._contents.decided)
        report.missing = sum(
            catalogue.place(catalogue.images[id_]).startswith(start) for id_ in lost.tolist()
        )
        return report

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
