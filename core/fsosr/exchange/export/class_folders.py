"""The sets that have a folder for each class. A class with no image gets none."""

from abc import abstractmethod
from contextlib import suppress
from functools import partial
from pathlib import Path
from zipfile import ZipFile

from PIL import Image, ImageDraw

from fsosr.errors import UserError
from fsosr.exchange.export.labelled_set import LabelledSet, validation_set
from fsosr.exchange.export.manifest import ExportRequest, Manifest
from fsosr.exchange.export.pictures import COPIED_FORMATS, subject_of
from fsosr.exchange.export.pipeline import Format
from fsosr.exchange.export.staging import move, publish_file
from fsosr.exchange.mapping import mapping_beside
from fsosr.images.find import MAPPING_FILE
from fsosr.images.overlay import SUBJECT_COLOUR, heat_colours
from fsosr.images.region import Region
from fsosr.results import Result, Status

_UNKNOWN = "unknown"


class Folders(Format):
    """`CLASS/image`, as torchvision's `ImageFolder` reads it."""

    def write(self, manifest: Manifest, draft: Path) -> None:
        # Keras skips WebP files without a word.
        labelled = LabelledSet(manifest, draft, COPIED_FORMATS - {"WEBP"})
        folders = labelled.class_folders()
        paths = [f"{folders[picture.label]}/{picture.name}" for picture in labelled.pictures]
        labelled.write(draft, paths, folders)


class Ultralytics(Format):
    """`train/CLASS/image` and `val/CLASS/image`, for Ultralytics' classifiers."""

    def write(self, manifest: Manifest, draft: Path) -> None:
        labelled, request = LabelledSet(manifest, draft), manifest.request
        labels = {picture.index: picture.label for picture in labelled.pictures}
        held_out = validation_set(labels, request.alike, request.validation, request.seed)
        folders = labelled.class_folders()
        paths = [
            f"{'val' if picture.index in held_out else 'train'}/{folders[picture.label]}/{picture.name}"
            for picture in labelled.pictures
        ]
        labelled.write(draft, paths, folders)
        # Ultralytics numbers the classes by the folders of each split, so every split needs all of them.
        for folder in folders.values():
            (draft / "val" / folder).mkdir(parents=True, exist_ok=True)
        if unvalidated := sorted(set(labelled.classes) - {labels[index] for index in held_out}):
            manifest.notes.append(
                f"Too few different pictures to set any aside for validation: {', '.join(unvalidated)}."
            )


class Cvat(Format):
    """A zip archive of `CLASS/image`, which CVAT imports as "ImageNet 1.0".

    Its reader refuses anything but images, so the mapping file goes beside the archive.
    """

    def check(self, destination: Path) -> None:
        for path in (destination, mapping_beside(destination)):
            if path.exists():
                raise UserError(f"{path} exists already; choose a new name for the zip file.")

    def write(self, manifest: Manifest, draft: Path) -> None:
        labelled = LabelledSet(manifest, draft)
        # CVAT reads the images in a folder called no_label as having none.
        folders = labelled.class_folders("no_label")
        paths = [f"{folders[picture.label]}/{picture.name}" for picture in labelled.pictures]
        loose = draft.with_name("loose")
        labelled.write(loose, paths, folders)
        with ZipFile(draft, "w") as archive:
            for path in manifest.track("Packing", paths):
                archive.write(loose / path, path)
                # So that the drive need not hold the set twice.
                with suppress(PermissionError):
                    (loose / path).unlink()
        move(loose / MAPPING_FILE, mapping_beside(draft))

    def publish(self, manifest: Manifest, draft: Path) -> None:
        publish_file(draft, manifest.destination)
        move(mapping_beside(draft), mapping := mapping_beside(manifest.destination))
        manifest.notes.append(f"Keep {mapping.name} beside it, which leads back to the originals.")


class _Redrawn(Format):
    """Pictures that are made from the originals.

    The unknowns go in with the suggestions, because they are the defects if only good parts are examples.
    """

    def select(self, manifest: Manifest) -> None:
        for index, result in list(manifest.results.items()):
            is_wanted_unknown = result.status is Status.UNKNOWN and manifest.request.include == "all"
            if not (is_wanted_unknown or manifest.request.counts_as_labelled(result)):
                manifest.leave_out_unlabelled(index)
            elif result.missing:
                manifest.leave_out(index, "missing")

    def write(self, manifest: Manifest, draft: Path) -> None:
        labelled = LabelledSet(manifest, draft, redraw=partial(self.redraw, manifest.request))
        # The mapping gives this folder an empty class, so that an import does not create a class "unknown".
        unknown = {"": _UNKNOWN} if any(not each.label for each in labelled.pictures) else {}
        folders = labelled.class_folders(*unknown.values()) | unknown
        paths = [f"{folders[each.label]}/{each.name}" for each in labelled.pictures]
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
