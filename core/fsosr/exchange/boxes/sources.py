"""Tells the formats apart, and reads a file or folder of boxes."""

import json
from collections.abc import Iterable
from pathlib import Path

from fsosr.errors import UserError
from fsosr.exchange.boxes.annotations import DAMAGE, Annotations
from fsosr.exchange.boxes.coco import read_coco
from fsosr.exchange.boxes.megadetector import read_megadetector
from fsosr.exchange.boxes.voc import read_voc
from fsosr.exchange.boxes.yolo import read_yolo
from fsosr.images.find import MAPPING_FILE
from fsosr.progress import OnProgress, tracked

_FORMATS = "give a COCO or MegaDetector .json file, or a folder of YOLO .txt or Pascal VOC .xml files"
_STAGE = "Reading boxes"


def read_boxes(
    source: Path, unlabelled: Iterable[str], confidence: float | None, on_progress: OnProgress
) -> Annotations:
    try:
        source.stat()
        found = _read_json(source) if source.suffix.lower() == ".json" else _read_files(source, on_progress)
    except OSError as error:
        raise UserError(
            f"{error.filename or source} cannot be read ({error.strerror}); check its name."
        ) from error
    if not (found.images or found.unused):
        raise UserError(f"There are no boxes in {source}; {_FORMATS}.")
    found.name = source.name
    found.choose(unlabelled, confidence)
    return found


def _read_json(file: Path) -> Annotations:
    try:
        content = json.loads(file.read_bytes())
    except ValueError as error:
        raise UserError(f"{file} is not complete JSON ({error}); save it again.") from error
    if not (isinstance(content, dict) and "images" in content):
        raise UserError(f"{file} has no list of images; {_FORMATS}.")
    try:
        if "annotations" in content:
            return read_coco(content, file)
        if any("file" in image for image in content["images"]):
            return read_megadetector(content, file)
    except DAMAGE as error:
        raise UserError(f"{file} has a record with a missing or wrong field ({error}); mend it.") from error
    return Annotations(file.parent)


def _read_files(source: Path, on_progress: OnProgress) -> Annotations:
    """A data set's YAML file stands for its folder."""
    is_yaml = source.suffix.lower() in (".yaml", ".yml")
    folder = source if source.is_dir() else source.parent
    files = sorted(folder.rglob("[!.]*.*")) if source.is_dir() or is_yaml else [source]
    xml, text, tables = (
        [file for file in files if file.suffix.lower() == suffix and file.is_file()]
        for suffix in (".xml", ".txt", ".json")
    )
    found = read_voc(tracked(_STAGE, xml, on_progress, len(xml), 100), folder) if not is_yaml else None
    if found is None or not found.images:
        found = read_yolo(tracked(_STAGE, text, on_progress, len(text), 100), source if is_yaml else folder)
    # As in our own COCO export, whose folder also holds the file that leads back to the originals.
    tables = [file for file in tables if file.name != MAPPING_FILE]
    return _read_json(tables[0]) if not found.images and len(tables) == 1 else found
