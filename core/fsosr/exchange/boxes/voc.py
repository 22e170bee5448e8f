"""Pascal VOC: an XML file for each image."""

from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from xml.etree import ElementTree

from fsosr.exchange.boxes.annotations import DAMAGE, MALFORMED, Annotated, Annotations, Box, in_sibling


def read_voc(files: Iterable[Path], beside: Path) -> Annotations:
    found = Annotations(beside)
    for file in files:
        try:
            root = ElementTree.parse(file).getroot()
            size = float(root.findtext("size/width") or 0), float(root.findtext("size/height") or 0)
        except (ElementTree.ParseError, *DAMAGE):
            found.unused["damaged XML files"] += 1
            continue
        if root.tag != "annotation":
            continue
        boxes = []
        for element in root.iterfind("object"):
            try:
                boxes.append(_box(element))
            except ValueError:
                found.unused[MALFORMED] += 1
        # The pair is often renamed after labelling, so the file's own name counts before the one in it.
        names = file.stem, PureWindowsPath((root.findtext("filename") or "").strip()).name
        folder = in_sibling(file.parent, "annotations", "JPEGImages")
        found.images.append(
            Annotated(tuple((folder / name).as_posix() for name in names if name), size, boxes)
        )
    return found


def _box(element: ElementTree.Element) -> Box:
    """VOC numbers the pixels from 1, and a box includes its last."""
    left, top, right, bottom = (
        float(element.findtext(f"bndbox/{edge}", "")) for edge in ("xmin", "ymin", "xmax", "ymax")
    )
    return Box((left - 1, top - 1, right, bottom), element.findtext("name", "").strip())
