"""`CLASS/image`, as torchvision's `ImageFolder` reads it. A class with no image gets no folder."""

from pathlib import Path

from fsosr.exchange.export.formats.format import Format
from fsosr.exchange.export.labelled_set import LabelledSet
from fsosr.exchange.export.manifest import Manifest
from fsosr.exchange.export.pictures import COPIED_FORMATS


class Folders(Format):
    def write(self, manifest: Manifest, draft: Path) -> None:
        # Keras skips WebP files without a word.
        labelled = LabelledSet(manifest, draft, COPIED_FORMATS - {"WEBP"})
        folders = labelled.class_folders()
        paths = [f"{folders[picture.label]}/{picture.name}" for picture in labelled.pictures]
        labelled.write(draft, paths, folders)
