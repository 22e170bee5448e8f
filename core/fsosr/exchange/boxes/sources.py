"""Tells the formats apart, and reads a file or folder of boxes."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from fsosr.bulk import without_collecting
from fsosr.errors import UserError
from fsosr.exchange.boxes.annotations import REJECTED, Annotated, Annotations, Box
from fsosr.exchange.boxes.json_files import read_coco, read_label_studio, read_labelme, read_via
from fsosr.exchange.boxes.megadetector import ANIMAL, read_megadetector
from fsosr.exchange.boxes.table import read_box_table
from fsosr.exchange.boxes.xml_files import read_cvat, read_voc
from fsosr.exchange.boxes.yolo import label_folders, read_yolo
from fsosr.exchange.documents import read_json, read_xml, reading
from fsosr.exchange.importing.sources import WORKBOOK_SUFFIXES
from fsosr.exchange.mapping import Originals, Record, same_edges
from fsosr.images.find import is_export
from fsosr.images.region import WHOLE
from fsosr.labels import Answer, Rank
from fsosr.progress import OnProgress, tracked

_FORMATS = (
    "give the file or folder that COCO, YOLO, Pascal VOC, MegaDetector, SpeciesNet, LabelMe, CVAT, VIA or "
    "Label Studio wrote, or a table of boxes"
)
_TABLES = ".csv", ".tsv", *WORKBOOK_SUFFIXES
_STAGE = "Reading boxes"


@without_collecting()
def read_boxes(
    source: Path, unlabelled: Iterable[str], confidence: float | None, on_progress: OnProgress
) -> Annotations:
    with reading(source):
        source.stat()
        found = Annotations(source if source.is_dir() else source.parent, source.name)
        # Our COCO export holds its boxes twice, because CVAT looks for them under another name.
        if is_export(source) and (source / "annotations.json").is_file():
            _read_file(source / "annotations.json", found)
        elif source.is_dir():
            _read_folder(source, found, on_progress)
        elif source.suffix.lower() in (".yaml", ".yml"):
            files = sorted({file for folder in label_folders(source) for file in _files_in(folder, ".txt")})
            read_yolo(tracked(_STAGE, files, on_progress, len(files), 100), source, found)
        else:
            _read_file(source, found)
    if not (found.images or found.unused):
        raise UserError(f"There are no boxes in {source}; {_FORMATS}.")
    _restore(found, Originals.near(found.beside))
    found.choose(unlabelled, confidence)
    return found


def _read_folder(folder: Path, found: Annotations, on_progress: OnProgress) -> None:
    """Only one kind of file is read, since a set often holds the same boxes in several."""
    errors, listed = list[UserError](), list[Annotated]()
    for suffix in (".xml", ".txt", ".json", ".csv"):
        files = _files_in(folder, suffix)
        steps = tracked(_STAGE, files, on_progress, len(files), 100)
        if suffix == ".txt":
            read_yolo(steps, None, found)
        else:
            for file in steps:
                try:
                    _read_file(file, found)
                except UserError as error:
                    errors.append(error)
                    found.unused[f"{suffix[1:].upper()} files that are damaged or hold no boxes"] += 1
        if any(image.boxes for image in found.images):
            return
        listed, found.images, found.unused = listed or found.images, [], Counter()
    if errors:
        raise errors[0]
    found.images = listed


def _files_in(folder: Path, suffix: str) -> list[Path]:
    """Hidden files and folders hold copies, as Jupyter's checkpoints do."""
    files = []
    for place, below, names in os.walk(folder):
        below[:] = [name for name in below if not name.startswith(".")]
        files += [Path(place, name) for name in names if name.lower().endswith(suffix) and name[0] != "."]
    return sorted(files)


def _read_file(file: Path, found: Annotations) -> None:
    """One of no known format adds nothing."""
    suffix = file.suffix.lower()
    if suffix == ".txt":
        read_yolo([file], None, found)
    elif suffix in _TABLES:
        read_box_table(file, found)
    elif suffix == ".xml":
        root = read_xml(file)
        if read := {"annotation": read_voc, "annotations": read_cvat}.get(root.tag):
            read(root, file, found)
    elif suffix == ".json":
        match content := read_json(file):
            case {"images": _, "annotations": _}:
                read_coco(content, file, found)
            case {"images": [{"file": _}, *_]} | {"predictions": [{"filepath": _}, *_]}:
                read_megadetector(content, file, found)
            case {"shapes": _}:
                read_labelme(content, file, found)
            case [{"data": _}, *_]:
                read_label_studio(content, file, found)
            case dict() if "_via_img_metadata" in content or any(
                isinstance(each, dict) and "regions" in each for each in content.values()
            ):
                read_via(content, file, found)


def _restore(found: Annotations, originals: Originals) -> None:
    """For an export of ours, put back the paths, the names and whatever the format could not hold."""
    for image in found.images:
        # YOLO names an image by its stem.
        if original := originals.find(image.paths[0].rpartition("/")[2]):
            image.paths, image.record = (original[0],), image.record or original[1]
            image.boxes = [
                box._replace(category=originals.classes.get(box.category, box.category))
                for box in image.boxes
            ]
        if image.record and image.record.items:
            _restore_items(image, image.record, found)
        image.is_complete &= not image.record or image.record.finished
    if found.images and all(image.record for image in found.images):
        found.confidence, found.is_chosen = 0, True
        # A class of the session may be called as MegaDetector calls what it cannot name.
        if any(item.label == ANIMAL for image in found.images if image.record for item in image.record.items):
            found.unlabelled -= {ANIMAL}


def _restore_items(image: Annotated, record: Record, found: Annotations) -> None:
    """A box that is gone was removed or moved by a person, so its item is dropped."""
    width, height = image.size if image.size and all(image.size) else (1, 1)
    places = {
        (left / width, top / height, right / width, bottom / height): box
        for box in image.boxes
        for left, top, right, bottom in [box.edges]
    }
    boxes = []
    for item in record.items:
        answer = item.returned_as(item.label)
        if not item.hidden:
            if not (place := same_edges(item.box or item.shown_at or WHOLE, places)):
                continue
            box = places.pop(place)
            # A detection that a person has verified is an answer, even if its label is as it was.
            if box.rank is Rank.ANSWERED and box.category not in found.unlabelled:
                is_verified = box.score is not None
                answer = (
                    Answer(Rank.ANSWERED, box.category) if is_verified else item.returned_as(box.category)
                )
        if item.box:
            left, top, right, bottom = item.box
            rank, category = (answer.rank, answer.label or REJECTED) if answer else (Rank.SUGGESTED, "")
            edges = left * width, top * height, right * width, bottom * height
            boxes.append(Box(edges, category, rank, item.score, item.fields))
        else:
            image.answer, image.fields = answer, item.fields
    image.boxes = boxes + list(places.values())
