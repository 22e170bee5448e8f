"""`CLASS/image` with pictures made from the originals: each subject cut out, or shown by its heat."""

from abc import abstractmethod
from functools import partial
from pathlib import Path

from PIL import Image, ImageDraw

from fsosr.exchange.export.formats.format import Format
from fsosr.exchange.export.labelled_set import LabelledSet
from fsosr.exchange.export.manifest import Manifest
from fsosr.exchange.export.pictures import subject_of
from fsosr.exchange.export.request import ExportRequest
from fsosr.images.overlay import SUBJECT_COLOUR, heat_colours
from fsosr.images.region import Region
from fsosr.results import Result, Status

_UNKNOWN = "unknown"


class _Redrawn(Format):
    """With the suggestions go the unknowns: with only good parts as examples, those are the defects."""

    def select(self, manifest: Manifest) -> None:
        for index, result in list(manifest.results.items()):
            is_wanted_unknown = result.status is Status.UNKNOWN and manifest.request.include == "all"
            if not (is_wanted_unknown or manifest.request.counts_as_labelled(result)):
                manifest.leave_out_unlabelled(index)
            elif result.missing:
                manifest.leave_out(index, "missing")

    def write(self, manifest: Manifest, draft: Path) -> None:
        labelled = LabelledSet(manifest, draft, redraw=partial(self.redraw, manifest.request))
        folders = labelled.class_folders(*[_UNKNOWN] * any(not each.label for each in labelled.pictures))
        paths = [f"{folders.get(each.label, _UNKNOWN)}/{each.name}" for each in labelled.pictures]
        labelled.write(draft, paths, folders)

    @abstractmethod
    def redraw(
        self, request: ExportRequest, index: int, result: Result, picture: Image.Image
    ) -> Image.Image: ...


class Crops(_Redrawn):
    def redraw(self, request: ExportRequest, index: int, result: Result, picture: Image.Image) -> Image.Image:
        return subject_of(index, result, picture)


class HeatMaps(_Redrawn):
    def redraw(self, request: ExportRequest, index: int, result: Result, picture: Image.Image) -> Image.Image:
        picture = picture.copy()
        if found := request.heat and request.heat(index):
            heat, region = found
            left, top, right, bottom = map(round, region.box(*picture.size))
            layer = Image.fromarray(heat_colours(heat)).resize(
                (right - left, bottom - top), Image.Resampling.BILINEAR
            )
            picture.paste(layer, (left, top), layer)
        if result.box:
            box, width = Region(*result.box).box(*picture.size), max(picture.size) // 500 + 1
            ImageDraw.Draw(picture).rectangle(box, outline=SUBJECT_COLOUR, width=width)
        return picture
