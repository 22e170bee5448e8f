"""A zip archive of `CLASS/image`, which CVAT imports as "ImageNet 1.0"."""

from pathlib import Path
from zipfile import ZipFile

from fsosr.errors import UserError
from fsosr.exchange.formats.format import Format
from fsosr.exchange.labelled_set import MAPPING_FILE, LabelledSet
from fsosr.exchange.selection import Selection
from fsosr.exchange.staging import publish_file


class Cvat(Format):
    def check(self, destination: Path) -> None:
        if destination.exists():
            raise UserError(f"{destination} exists already; choose a new name for the zip file.")

    def write(self, selection: Selection, draft: Path) -> None:
        labelled = LabelledSet(selection)
        # CVAT reads the images in a folder called no_label as having none.
        folders = labelled.class_folders("no_label")
        paths = [f"{folders[picture.label]}/{picture.name}" for picture in labelled.pictures]
        loose = draft.with_name("loose")
        labelled.write(loose, paths, folders)
        with ZipFile(draft, "w") as archive:
            for path in selection.track("Packing", [MAPPING_FILE, *paths]):
                archive.write(loose / path, path)
                # So that the drive need not hold the set twice.
                (loose / path).unlink()

    def publish(self, selection: Selection, draft: Path) -> None:
        publish_file(draft, selection.destination)
