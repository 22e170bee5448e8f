"""The export formats by name. They are imported on first use, so that listing them costs nothing."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from fsosr.errors import UserError

if TYPE_CHECKING:
    from fsosr.exchange.export.formats.format import Format


class FormatEntry(NamedTuple):
    location: str
    summary: str
    suffix: str = ""
    """The usual ending of a format that is one file; empty for a folder."""
    splits: bool = False
    """Whether it sets images aside for validation, and so needs to know which ones are alike."""
    lists_all: bool = False
    """Whether it holds every image with its status and scores, whatever is asked to be included."""
    beside_images: bool = False
    """Whether it adds files to a folder that exists, which is best the images' own."""
    of_objects: bool = False
    """Whether it applies only to a session that has objects."""
    of_cameras: bool = False
    """Whether it is meant for a session that has cameras."""
    of_subjects: bool = False
    """Whether it draws on the subjects that the close look finds."""
    of_heat: bool = False
    """Whether it draws the close look's heat maps."""
    of_recogniser: bool = False
    """Whether it holds the recogniser, and no image or label."""


FORMATS = {
    "csv": FormatEntry(
        "table:ResultTable",
        "A table of every image and its status, for a spreadsheet.",
        ".csv",
        lists_all=True,
    ),
    "folders": FormatEntry("folders:Folders", "One folder per class, for torchvision and Keras."),
    "huggingface": FormatEntry(
        "huggingface:HuggingFace", "Images and metadata.jsonl, for Hugging Face datasets."
    ),
    "ultralytics": FormatEntry(
        "ultralytics:Ultralytics", "Training and validation sets, for YOLO.", splits=True
    ),
    "fiftyone": FormatEntry("fiftyone:FiftyOne", "Images and labels.json, for FiftyOne."),
    "label-studio": FormatEntry(
        "label_studio:LabelStudio", "Tasks and a labelling config, for Label Studio."
    ),
    "cvat": FormatEntry("cvat:Cvat", "A zip archive in CVAT's ImageNet layout.", ".zip"),
    "xmp": FormatEntry(
        "xmp:Sidecars", "Keywords in sidecar files, for photo managers. Copies no images.", beside_images=True
    ),
    "events": FormatEntry(
        "events:EventTable",
        "A row for each event and class, as camtrapR's record table.",
        ".csv",
        of_cameras=True,
    ),
    "megadetector": FormatEntry(
        "megadetector:MegaDetector",
        "Boxes and classes as MegaDetector's, for Timelapse.",
        ".json",
        lists_all=True,
        of_cameras=True,
    ),
    "crops": FormatEntry(
        "subjects:Crops", "Each image's subject cut out, in one folder per class.", of_subjects=True
    ),
    "heat-maps": FormatEntry(
        "subjects:HeatMaps",
        "Each image with its heat map and box, in one folder per class.",
        of_subjects=True,
        of_heat=True,
    ),
    "objects": FormatEntry(
        "object_tables:ObjectRows",
        "A table of every object, its box and its status.",
        ".csv",
        lists_all=True,
        of_objects=True,
    ),
    "counts": FormatEntry(
        "object_tables:Counts",
        "A table of how many objects of each class each image has.",
        ".csv",
        lists_all=True,
        of_objects=True,
    ),
    "coco": FormatEntry("detection:Coco", "Images and their boxes, as COCO JSON.", of_objects=True),
    "yolo": FormatEntry(
        "detection:Yolo", "Images and their boxes, for an Ultralytics detector.", splits=True, of_objects=True
    ),
    "onnx": FormatEntry(
        "onnx_file:OnnxFile",
        "The recogniser itself, to run with ONNX Runtime alone.",
        ".onnx",
        of_recogniser=True,
    ),
}
INCLUDES = ("confirmed", "all")
VALIDATION_SHARE = 0.2


def create_format(name: str) -> "Format":
    if name not in FORMATS:
        raise UserError(f"There is no format called {name!r}; choose one of {', '.join(FORMATS)}.")
    created: Format = resolve_name(f"fsosr.exchange.export.formats.{FORMATS[name].location}")()
    return created
