"""YOLO: a text file for each image, and the classes' names in a file near them."""

from collections.abc import Iterable
from pathlib import Path

import yaml

from fsosr.errors import UserError
from fsosr.exchange.boxes.annotations import DAMAGE, Annotated, Annotations, Box, in_sibling
from fsosr.exchange.text_file import read_text

_LISTS_OF_NAMES = ("classes.txt", "*.names")
_LEVELS_UP = 2
"""As from labels/train to the data set's folder."""


def read_yolo(files: Iterable[Path], source: Path) -> Annotations:
    """`source` is the folder of the files, or the YAML file in it."""
    found = Annotations(source if source.is_dir() else source.parent)
    names_in: dict[Path, dict[int, str]] = {}
    for file in files:
        if file.parent not in names_in:
            names_in[file.parent] = _names_near(file.parent) if source.is_dir() else _yaml_names(source)
        rows = [line.split() for line in _lines(file.read_text("utf-8-sig", "replace"))]
        boxes = [box for row in rows if (box := _box(row, names_in[file.parent]))]
        # Lists of classes and of splits, and notes, are text files too.
        if boxes:
            found.unused["lines that are not YOLO boxes"] += len(rows) - len(boxes)
            path = in_sibling(file.parent, "labels", "images") / file.stem
            found.images.append(Annotated((path.as_posix(),), None, boxes))
    return found


def _box(row: list[str], names: dict[int, str]) -> Box | None:
    """From a centre and a size, perhaps with a score; or around the points of an outline."""
    try:
        number, *values = map(float, row)
    except ValueError:
        return None
    if not number.is_integer() or len(values) < 4:
        return None
    category = names.get(int(number), str(int(number)))
    score = values.pop() if len(values) % 2 else None
    if len(values) > 4:
        return Box(
            (min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2])), category, score
        )
    x, y, width, height = values
    return Box((x - width / 2, y - height / 2, x + width / 2, y + height / 2), category, score)


def _names_near(folder: Path) -> dict[int, str]:
    for place in (folder, *folder.parents[:_LEVELS_UP]):
        for file in sorted(place.glob("*.y*ml")):
            if names := _yaml_names(file):
                return names
        for pattern in _LISTS_OF_NAMES:
            for file in sorted(place.glob(pattern)):
                return dict(enumerate(_lines(read_text(file, "save it as plain text")[0])))
    return {}


def _yaml_names(file: Path) -> dict[int, str]:
    try:
        # This loader leaves every value text, so that a class called "no" or "007" keeps its name.
        content = yaml.load(file.read_bytes(), yaml.BaseLoader)
        names = content.get("names", {}) if isinstance(content, dict) else {}
        pairs = enumerate(names) if isinstance(names, list) else names.items()
        return {int(number): name.strip() for number, name in pairs}
    except (yaml.YAMLError, *DAMAGE) as error:
        raise UserError(f"The classes' names in {file} cannot be read; mend its YAML.") from error


def _lines(text: str) -> list[str]:
    return list(filter(None, map(str.strip, text.splitlines())))
