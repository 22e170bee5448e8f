"""`CLASS/image` with pictures made from the originals: each subject cut out."""

from abc import abstractmethod
from pathlib import Path

from PIL import Image

from fsosr.exchange.export.formats.format import Format
from fsosr.exchange.export.labelled_set import LabelledSet
from fsosr.exchange.export.manifest import Manifest
from fsosr.exchange.export.pictures import subject_of
from fsosr.results import Result, Status

_UNKNOWN = "unknown"


class _Redrawn(Format):
    """With the suggestions go the unknowns: with only good parts as examples, those are the defects."""

    def select(self, manifest: Manifest) -> None:
        for index, result in list(manifest.results.items()):
            is_wanted_unknown = result.status is Status.UNKNOWN and manifest.request.include == "all"
            if not (is_wanted_unknown or manifest.request.counts_as_labelled(result)):
                manifest.leave_out(index, result.status.value)
            elif result.missing:
                manifest.leave_out(index, "missing")

    def write(self, manifest: Manifest, draft: Path) -> None:
        labelled = LabelledSet(manifest, draft, redraw=self.redraw)
        folders = labelled.class_folders(*[_UNKNOWN] * any(not each.label for each in labelled.pictures))
        paths = [f"{folders.get(each.label, _UNKNOWN)}/{each.name}" for each in labelled.pictures]
        labelled.write(draft, paths, folders)

    @abstractmethod
    def redraw(self, index: int, result: Result, picture: Image.Image) -> Image.Image: ...


class Crops(_Redrawn):
    def redraw(self, index: int, result: Result, picture: Image.Image) -> Image.Image:
        return subject_of(index, result, picture)
