"""YOLO: a text file for each image, and the classes' names in a file near them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from fsosr.arrays import Floats
from fsosr.errors import UserError
from fsosr.exchange.boxes.annotations import (
    LARGEST_FRACTION,
    Annotated,
    Annotations,
    Box,
    around,
    centre_and_size,
    in_sibling,
    scored,
)
from fsosr.exchange.documents import checked, read_text, read_yaml
from fsosr.wording import listed

_LISTS_OF_NAMES = ("classes.txt", "*.names", "*.labels", "*_classes.txt", "labels.txt")
_LEVELS_UP = 3
"""As from labels/train/site to the data set's folder."""
_NO_ROW = "lines that are not YOLO boxes"
_TELLING_ROWS = 5
"""So many rows of one length that all read well as a box with keypoints are no outlines."""
_KEYPOINT_SLACK = 0.05


class _DataSet(Struct):
    """What Ultralytics' `data.yaml` says."""

    names: list[str] | dict[int, str] = []
    path: str = ""
    train: str | list[str] = []
    val: str | list[str] = []
    test: str | list[str] = []
    kpt_shape: tuple[int, int] | None = None
    task: str = ""


class _Row(NamedTuple):
    number: int
    values: list[float]


def label_folders(yaml_file: Path) -> list[Path]:
    """Where a data set's label files are. Ultralytics keeps its sets in a folder called `datasets`."""
    about, home = _data_set(yaml_file), yaml_file.parent
    starts = [home / about.path, home / "datasets" / about.path, home.parent / "datasets" / about.path, home]
    splits = [
        each
        for split in (about.train, about.val, about.test)
        for each in ([split] if isinstance(split, str) else split)
    ]
    for start in filter(Path.is_dir, starts):
        # Roboflow starts each split with "../", although it lies beside the file.
        places = [
            next(filter(Path.exists, (start / each.removeprefix("../"), start / each)), None)
            for each in splits
            if each
        ]
        if folders := {_labels_of(place.resolve()) for place in places if place}:
            return sorted(folders)
    return [starts[0] if starts[0].is_dir() else home]


def _labels_of(split: Path) -> Path:
    """A split is a folder of images, or a text file that lists them."""
    labels = in_sibling(split, "images", "labels")
    if labels != split and labels.is_dir():
        return next(folder for folder in (labels, *labels.parents) if folder.name == "labels")
    return split if split.is_dir() else split.parent


def read_yolo(files: Iterable[Path], yaml_file: Path | None, found: Annotations) -> None:
    """Without a `yaml_file`, the names come from the nearest file that has some."""
    near = cache(lambda folder: _data_set(yaml_file) if yaml_file else _data_set_near(folder, found.beside))
    by_folder: dict[Path, list[tuple[Annotated, _Row]]] = {}
    for file in files:
        lines = _lines(file.read_text("utf-8-sig", "replace"))
        rows = list(filter(None, map(_row, lines)))
        # Lists of classes and of splits, and notes, are text files too. An empty file means no objects.
        if rows or not lines:
            image = found.add((in_sibling(file.parent, "labels", "images") / file.stem).as_posix())
            for _ in range(len(lines) - len(rows)):
                found.lose(image, _NO_ROW)
            by_folder.setdefault(file.parent, []).extend((image, row) for row in rows)
    nameless = set()
    for folder, placed in by_folder.items():
        about = near(folder)
        names = dict(enumerate(about.names)) if isinstance(about.names, list) else about.names
        found.declared |= set(names.values())
        width = _width([row.values for _, row in placed], about, folder)
        for image, (number, values) in placed:
            nameless |= {number} - names.keys()
            if box := _box(values, width, names.get(number, str(number)).strip()):
                image.boxes.append(box)
            else:
                found.lose(image, _NO_ROW)
    if nameless:
        found.notes.append(
            f"No name was found for the classes numbered {listed([*map(str, sorted(nameless))])}, so "
            "the numbers stand in; rename those classes, or put a classes.txt beside the boxes."
        )


def _row(line: str) -> _Row | None:
    with suppress(ValueError):
        number, *values = map(float, line.split())
        if number.is_integer() and number >= 0 and len(values) >= 4:
            return _Row(int(number), values)
    return None


def _width(rows: list[list[float]], about: _DataSet, folder: Path) -> int | None:
    """How many values of each row are its box and keypoints; None if the rows may be outlines."""
    if about.kpt_shape:
        return 4 + about.kpt_shape[0] * about.kpt_shape[1]
    lengths = set(map(len, rows))
    # Six values are a box, a confidence and a track's id, unless they are the corners of a triangle.
    if all(len(row) < 6 or (len(row) == 6 and _is_id(row[5])) for row in rows):
        return 4
    if len(lengths) > 1 or about.task in ("segment", "obb"):
        return None
    table = np.array(rows)
    for rest, size in product(range(3), (3, 2)):
        # A confidence and an id may follow the keypoints.
        width = table.shape[1] - rest
        if width <= 4 or (width - 4) % size or (rest == 2 and not all(map(_is_id, table[:, -1]))):
            continue
        points = table[:, 4:width].reshape(len(table), -1, size)
        if size == 3 and np.isin(points[..., 2], (0, 1, 2)).all() and (points[..., 2] == 2).any():
            return width
        if _lie_in_boxes(points[..., :2], table[:, :4]):
            if len(rows) >= _TELLING_ROWS:
                return width
            raise UserError(
                f"The rows in {folder} may be outlines, or boxes with keypoints; put a data.yaml beside them "
                "that has the names, and `task: segment` or the `kpt_shape`."
            )
    return None


def _is_id(value: float) -> bool:
    return value >= 1 and value.is_integer()


def _lie_in_boxes(points: Floats, boxes: Floats) -> bool:
    """points: (rows, keypoints, 2), where 0, 0 is one that is not seen. boxes: (rows, 4), centre and size."""
    centres, reach = boxes[:, None, :2], boxes[:, None, 2:] / 2
    is_inside = (abs(points - centres) <= reach * (1 + 2 * _KEYPOINT_SLACK)) | (points == 0).all(
        axis=2, keepdims=True
    )
    return bool(is_inside.all() and (abs(centres - 0.5) + reach <= 0.5 + _KEYPOINT_SLACK).all())


def _box(values: list[float], width: int | None, category: str) -> Box | None:
    """A confidence and a track's id may follow the shape. Either shows that a detector drew it."""
    if width is None:
        is_tracked = len(values) > 4 and values[-1] > LARGEST_FRACTION and len(values) % 2 == 0
        end = len(values) - 2 * is_tracked - len(values) % 2
        shape, rest = values[:end], values[end:]
    else:
        shape, rest = values[:4], values[width:]
    if max(shape) > LARGEST_FRACTION or len(rest) > 2:
        return None
    edges = around(shape) if len(shape) > 4 else centre_and_size(shape)
    return scored(edges, category, min(rest[0], 1) if rest else None)


def _data_set_near(folder: Path, source: Path) -> _DataSet:
    for place in _folders_above(folder, source):
        for file in sorted(place.glob("*.y*ml")):
            if (
                file.is_file()
                and b"names" in file.read_bytes().replace(b"\0", b"")
                and (about := _data_set(file)).names
            ):
                return about
        for pattern in _LISTS_OF_NAMES:
            for file in sorted(place.glob(pattern)):
                if (lines := _lines(read_text(file, "save it as plain text")[0])) and not _row(lines[0]):
                    return _DataSet(lines)
    return _DataSet()


def _folders_above(folder: Path, source: Path) -> Iterator[Path]:
    """Nearest first, each with the folder of images that belongs to it."""
    depth = len(folder.parts) - len(source.parts)
    for place in (folder, *folder.parents[: max(depth, 0) + _LEVELS_UP]):
        yield from dict.fromkeys([place, in_sibling(place, "labels", "images")])


def _data_set(file: Path) -> _DataSet:
    content = read_yaml(file)
    return checked(
        {key: value for key, value in content.items() if value} if isinstance(content, dict) else {},
        _DataSet,
        file,
    )


def _lines(text: str) -> list[str]:
    return list(filter(None, map(str.strip, text.splitlines())))
