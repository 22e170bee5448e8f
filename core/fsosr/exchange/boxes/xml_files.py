"""The XML files of Pascal VOC, which has one for each image, and of CVAT."""

from math import radians
from pathlib import Path
from xml.etree.ElementTree import Element

from fsosr.errors import UserError
from fsosr.exchange.boxes.annotations import (
    NO_BOX,
    Annotations,
    Box,
    around,
    around_ellipse,
    corner_and_size,
    in_sibling,
    located,
    paired_paths,
    turned,
)
from fsosr.exchange.documents import checked
from fsosr.labels import Rank
from fsosr.results import Edges


def read_voc(root: Element, file: Path, found: Annotations) -> None:
    """VOC numbers the pixels from 1, and a box includes its last."""
    folder = in_sibling(file.parent, "annotations", "JPEGImages")
    size = checked(
        [root.findtext(f"size/{side}", "").strip() or 0 for side in ("width", "height")],
        tuple[float, float],
        file,
    )
    image = found.add(*paired_paths(file, folder, root.findtext("filename", "").strip()), size=size)
    for element in root.iterfind("object"):
        with found.one_box(image):
            left, top, right, bottom = (
                float(element.findtext(f"bndbox/{edge}", "")) for edge in ("xmin", "ymin", "xmax", "ymax")
            )
            attributes = {each.findtext("name"): each.findtext("value") for each in element.iter("attribute")}
            edges = turned((left - 1, top - 1, right, bottom), float(attributes.get("rotation") or 0))
            image.boxes.append(Box(edges, element.findtext("name", "").strip()))


def read_cvat(root: Element, file: Path, found: Annotations) -> None:
    """A shape that a model drew, and that nobody has touched since, has the source `auto`."""
    if root.find("track") is not None:
        raise UserError(f"{file} has tracks through a video; export it as “CVAT for images”.")
    found.declared |= {each.text or "" for each in root.iterfind("meta//labels/label/name")}
    for element in root.iterfind("image"):
        size = checked([element.get(side) or 0 for side in ("width", "height")], tuple[float, float], file)
        split = element.get("subset")
        path = located(element.get("name", ""), [file.parent / "images" / split] if split else [])
        image = found.add(path, size=size)
        for shape in element:
            if shape.tag in ("box", "polygon", "ellipse", "mask"):
                rank = Rank.GUESSED if shape.get("source") == "auto" else Rank.ANSWERED
                with found.one_box(image):
                    image.boxes.append(Box(_cvat_edges(shape), shape.get("label", "").strip(), rank))
            elif shape.tag != "tag":
                found.lose(image, NO_BOX)


def _cvat_edges(shape: Element) -> Edges:
    def numbers(*names: str) -> list[float]:
        return [float(shape.attrib[name]) for name in names]

    degrees = float(shape.get("rotation", 0))
    match shape.tag:
        case "box":
            return turned(around(numbers("xtl", "ytl", "xbr", "ybr")), degrees)
        case "ellipse":
            x, y, across, down = numbers("cx", "cy", "rx", "ry")
            return around_ellipse(x, y, across, down, radians(degrees))
        case "mask":
            return corner_and_size(numbers("left", "top", "width", "height"))
    return around([*map(float, shape.attrib["points"].replace(";", ",").split(","))])
