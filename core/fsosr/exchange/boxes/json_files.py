"""The JSON files of COCO, LabelMe and X-AnyLabeling, VIA and Label Studio."""

import os
from collections import defaultdict
from math import cos, dist, radians, sin
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from fsosr.exchange.boxes.annotations import (
    EMPTY,
    NO_BOX,
    UNKNOWN_SIZE,
    Annotations,
    Box,
    around,
    around_ellipse,
    centre_and_size,
    corner_and_size,
    located,
    paired_paths,
    scored,
    settle_units,
    turned,
)
from fsosr.exchange.documents import checked
from fsosr.exchange.importing.paths import is_absolute
from fsosr.exchange.importing.table import LABEL, plain
from fsosr.exchange.mapping import RECORD, Record
from fsosr.labels import Rank
from fsosr.results import Edges

_Object = dict[str, Any]


class _CocoCategory(Struct):
    id: int | str
    name: str | int
    supercategory: Any = None


class _CocoImage(Struct, rename={"record": RECORD}):
    id: int | str
    file_name: str
    width: float | None = None
    height: float | None = None
    record: Record | None = None


class _Coco(Struct):
    images: list[_CocoImage]
    annotations: list[_Object]
    categories: list[_CocoCategory] | None = None


def read_coco(content: object, file: Path, found: Annotations) -> None:
    coco = checked(content, _Coco, file)
    categories, places = coco.categories or [], _coco_folders(file, found.beside)
    names = {_id(category.id): str(category.name).strip() for category in categories}
    # Roboflow lists the project itself, as the category above the others.
    above = {str(each.supercategory) for each in categories if each.supercategory != each.name}
    found.declared |= set(names.values()) - above
    images = {}
    for each in coco.images:
        path = located(each.file_name, places)
        images[_id(each.id)] = image = found.add(path, size=(each.width or 0, each.height or 0))
        image.record = each.record
    # CVAT marks every mask as a crowd. Its annotations have attributes, which COCO's own lack.
    has_crowds = not all(map(_is_crowd, coco.annotations))
    for record in coco.annotations:
        category = names.get(_id(record.get("category_id")), "")
        if (owner := images.get(_id(record.get("image_id")))) is None:
            found.unused["boxes of no image in the file"] += 1
        elif has_crowds and _is_crowd(record) and "attributes" not in record:
            found.lose(owner, "boxes around a crowd")
        elif not (record.get("bbox") or _outline(record)):
            found.unused["annotations without a box"] += 1
            owner.is_complete &= category == EMPTY
        elif isinstance(record.get("bbox"), list) and len(record["bbox"]) == 5 and not _outline(record):
            found.lose(owner, "rotated boxes of five numbers, which each tool means differently")
        else:
            with found.one_box(owner):
                score = None if record.get("score") is None else float(record["score"])
                owner.boxes.append(scored(_coco_edges(record), category, score))
    settle_units(list(images.values()))


def _id(value: object) -> str:
    """Ids are numbers in COCO and strings in its variant for camera traps. Some tools mix them, or add .0."""
    return str(value).removesuffix(".0")


def _coco_folders(file: Path, beside: Path) -> list[Path]:
    """Where a split's images lie, since splits may have images of the same name."""
    split, top = file.stem.partition("_")[2], file.parent.parent
    places = [top / "images" / split, top / split] if file.parent.name == "annotations" and split else []
    return [place for place in (file.parent, *places) if place != beside and place.is_dir()]


def _is_crowd(record: _Object) -> bool:
    return record.get("iscrowd") in (1, "1")


def _outline(record: _Object) -> list[Any]:
    """The points of all of an annotation's polygons. A mask has none."""
    polygons = record.get("segmentation")
    polygons = polygons if isinstance(polygons, list) else []
    return [value for polygon in polygons if isinstance(polygon, list) for value in polygon]


def _coco_edges(record: _Object) -> Edges:
    if len(box := record.get("bbox") or []) != 4:
        return around(_outline(record))
    attributes = record.get("attributes")
    degrees = attributes.get("rotation") if isinstance(attributes, dict) else 0
    return turned(corner_and_size(msgspec.convert(box, list[float], strict=False)), float(degrees or 0))


class _Shape(Struct):
    points: list[tuple[float, float]]
    label: str = ""
    shape_type: str | None = None
    group_id: int | None = None
    score: float | None = None


class _LabelMe(Struct, rename="camel"):
    shapes: list[_Shape]
    image_path: str = ""
    image_width: float | None = None
    image_height: float | None = None


def read_labelme(content: object, file: Path, found: Annotations) -> None:
    """X-AnyLabeling gives a score to the shapes that its models drew."""
    about = checked(content, _LabelMe, file)
    below = about.image_path.replace("\\", "/").rpartition("/")[0]
    folder = file.parent if is_absolute(about.image_path) else Path(os.path.normpath(file.parent / below))
    image = found.add(
        *paired_paths(file, folder, about.image_path), size=(about.image_width or 0, about.image_height or 0)
    )
    # The polygons of one group are the visible parts of one object.
    objects: dict[object, list[_Shape]] = defaultdict(list)
    for number, shape in enumerate(about.shapes):
        if shape.shape_type in ("point", "points", "line", "linestrip"):
            found.unused[NO_BOX] += 1
        else:
            is_part = shape.group_id is not None and shape.shape_type in ("polygon", None)
            objects[(shape.label, shape.group_id) if is_part else number].append(shape)
    image.is_complete = bool(objects or not about.shapes)
    for first, *others in objects.values():
        with found.one_box(image):
            edges = around([value for shape in (first, *others) for point in shape.points for value in point])
            if first.shape_type == "circle":
                edges = centre_and_size([*first.points[0], *[2 * dist(*first.points)] * 2])
            rank = Rank.ANSWERED if first.score is None else Rank.GUESSED
            image.boxes.append(Box(edges, first.label.strip(), rank, first.score))


class _Region(Struct):
    shape_attributes: _Object
    region_attributes: _Object = {}


class _ViaImage(Struct):
    filename: str
    regions: list[_Region] | dict[str, _Region]


def read_via(content: _Object, file: Path, found: Annotations) -> None:
    """An export of the VGG Image Annotator, or its project file. The first version numbers the regions."""
    listed = checked(content.get("_via_img_metadata", content), dict[str, _ViaImage], file).values()
    regions = [
        [*each.regions.values()] if isinstance(each.regions, dict) else each.regions for each in listed
    ]
    attributes = {
        plain(name): name for each in regions for region in each for name in region.region_attributes
    }
    usual = [attributes[name] for name in (*LABEL, "name", "type") if name in attributes]
    attribute = next(iter(usual or attributes.values()), "")
    if len(attributes) > 1:
        found.notes.append(f"The categories come from the attribute “{attribute}”.")
    for each, its_regions in zip(listed, regions, strict=True):
        image = found.add(located(each.filename, {file.parent} - {found.beside}), size=UNKNOWN_SIZE)
        for region in its_regions:
            value = region.region_attributes.get(attribute, "")
            # A set of check boxes names those that are ticked.
            chosen = [name for name in value if value[name]] if isinstance(value, dict) else [value]
            category = chosen[0].strip() if len(chosen) == 1 and isinstance(chosen[0], str) else ""
            if region.shape_attributes.get("name") == "point":
                found.lose(image, NO_BOX)
                continue
            with found.one_box(image):
                image.boxes.append(Box(_via_edges(region.shape_attributes), category))


def _via_edges(shape: _Object) -> Edges:
    match shape["name"]:
        case "rect":
            return corner_and_size(shape[key] for key in ("x", "y", "width", "height"))
        case "circle":
            return around_ellipse(shape["cx"], shape["cy"], shape["r"], shape["r"], 0)
        case "ellipse":
            return around_ellipse(shape["cx"], shape["cy"], shape["rx"], shape["ry"], shape.get("theta", 0))
    points = zip(shape["all_points_x"], shape["all_points_y"], strict=True)
    return around([value for point in points for value in point])


class _Result(Struct):
    value: _Object = {}
    type: str = ""
    original_width: float = 0
    original_height: float = 0


class _Annotation(Struct):
    result: list[_Result]
    was_cancelled: bool = False


class _Task(Struct):
    data: _Object
    annotations: list[_Annotation] = []


def read_label_studio(content: object, file: Path, found: Annotations) -> None:
    """Its rectangles and polygons are in per cent. Of several people's annotations, the last is read."""
    tasks = checked(content, list[_Task], file)
    if not any(
        each.type.startswith(("rect", "poly"))
        for task in tasks
        for done in task.annotations
        for each in done.result
    ):
        return
    for task in tasks:
        if not (done := [each for each in task.annotations if not each.was_cancelled]):
            continue
        image = found.add(str(task.data.get("image") or next(iter(task.data.values()), "")))
        for result in done[-1].result:
            if result.type in ("rectanglelabels", "polygonlabels", "rectangle", "polygon"):
                with found.one_box(image):
                    [category, *_] = msgspec.convert(result.value.get(result.type), list[str] | None) or [""]
                    image.boxes.append(Box(around([each / 100 for each in _corners(result)]), category))
            elif result.type.startswith(("brush", "keypoint", "ellipse")):
                found.lose(image, "shapes other than rectangles and polygons")


def _corners(result: _Result) -> list[float]:
    """A rectangle turns about its first corner."""
    if "points" in result.value:
        return [float(value) for point in result.value["points"] for value in point]
    x, y, width, height = (float(result.value[key]) for key in ("x", "y", "width", "height"))
    angle = radians(result.value.get("rotation") or 0)
    aspect = result.original_width / result.original_height if angle else 1
    return [
        value
        for across in (0, width)
        for down in (0, height)
        for value in (
            x + across * cos(angle) - down / aspect * sin(angle),
            y + across * aspect * sin(angle) + down * cos(angle),
        )
    ]
