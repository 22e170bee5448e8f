"""The session's folders: scanning, watching, relinking and removing them, and their regions of interest."""

from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import numpy as np

from fsosr.errors import UserError
from fsosr.images.find import find_left_out
from fsosr.images.region import Region
from fsosr.progress import Steps, in_steps
from fsosr.session.editing.edit import Edit
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.recognising.state import Mode
from fsosr.session.reports import RelinkReport, ScanReport
from fsosr.session.storage.places import PathName


class Library(Operations):
    @operation(writes=False)
    def scan(self, folder: PathName) -> Steps[ScanReport]:
        """Add a folder's images to the session, saving as it goes. Only new and changed files are read."""
        project = self._project
        path = project.catalogue.resolve(folder)
        return project.scanner.scan(
            path, project.recognition.needs.requests(), self._region_for_new_folders()
        )

    @operation(writes=False)
    def watch(self, folder: PathName) -> Steps[NoReturn]:
        """Take in a folder's images as they arrive, until it is cancelled."""
        project = self._project
        path = project.catalogue.resolve(folder)
        return project.scanner.watch(
            path, lambda: project.recognition.needs.requests(), self._region_for_new_folders()
        )

    @operation(writes=False)
    def left_out(self) -> Steps[dict[Path, str]]:
        """The files that a scan of the session's folders passes over, each with the reason."""
        roots = [folder.path for folder in self._project.catalogue.outermost]
        return in_steps("Finding files", lambda on_progress: find_left_out(roots, on_progress))

    @operation(writes=True)
    def relink(self, folder: PathName) -> Steps[RelinkReport]:
        """Find the session's missing images, by content, in the folder that they have moved to."""
        from fsosr.session.intake.relinking import Relinker

        project = self._project
        yield from project.checks.check(project.recognition.needs.requests())
        relinker = Relinker(project.contents, project.features, project.catalogue.resolve(folder))
        return (yield from relinker.search(project.recognition.needs.whole_request()))

    @operation(writes=True)
    def set_region(self, folder: PathName, region: Sequence[float] | None) -> None:
        """Look only at this part of the folder's images: left, top, right and bottom, each from 0 to 1.

        In the job `parts` it holds for every folder, since the examples must be seen as the batch is.
        """
        box = None if region is None else Region(*map(float, region))
        if box and not (0 <= box.left < box.right <= 1 and 0 <= box.top < box.bottom <= 1):
            raise UserError("A region's left, top, right and bottom must be in order, each from 0 to 1.")
        catalogue = self._project.catalogue
        known = catalogue.folder_at(catalogue.resolve(folder))
        if known.id == len(catalogue.folders):
            known = self._project.scanner.make_home(known.path)
        for each in list(catalogue.folders) if self._project.contents.job.is_steady else [known]:
            catalogue.put_folder(each._replace(region=box))

    @operation(writes=True, repeatable=False)
    def remove(self, folder: PathName, keep_labels: bool = True) -> None:
        """Take a scanned folder out of the session. Its files are not touched, and a scan brings it back.

        Its labelled images stay as examples. Without `keep_labels`, its labels, boxes, fields and finished
        marks go too, which can be undone. Copies of its images in other folders keep theirs.
        """
        catalogue = self._project.catalogue
        folders = self._project.scanner.scanned_within(catalogue.resolve(folder))
        if not keep_labels:
            edit = Edit(self._project.contents)
            edit.forget(np.isin(catalogue.folder_ids, [each.id for each in folders]))
            edit.commit(f"remove the labels in {Path(folder).name}")
        for each in folders:
            catalogue.put_folder(each._replace(scanned=False, unfinished=False))

    def _region_for_new_folders(self) -> Region | None:
        """A finished recogniser must see new images as it saw those that it learnt from."""
        recognition = self._project.recognition
        return None if recognition.mode is Mode.LIVE else recognition.state.learnt.region
