"""`CLASS/image`, as torchvision's `ImageFolder` reads it. A class with no image gets no folder."""

from pathlib import Path

from fsosr.exchange.formats.format import Format
from fsosr.exchange.labelled_set import LabelledSet
from fsosr.exchange.selection import Selection


class Folders(Format):
    def write(self, selection: Selection, draft: Path) -> None:
        labelled = LabelledSet(selection)
        folders = labelled.class_folders()
        paths = [f"{folders[picture.label]}/{picture.name}" for picture in labelled.pictures]
        labelled.write(draft, paths, folders)
