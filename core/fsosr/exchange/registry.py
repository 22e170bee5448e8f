"""The export formats by name. They are imported on first use, so that listing them costs nothing."""

from typing import NamedTuple

from fsosr.jobs import JOBS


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
    of_records: bool = False
    """Whether it counts records, which an independence interval joins."""
    judges_all: bool = False
    """Whether it needs the suggestions even if it leaves them out: to count them, or to find people."""
    is_public: bool = False
    """Whether it is made to be published, and so needs a description and leaves out people."""
    of_subjects: bool = False
    """Whether it draws on the subjects that the close look finds."""
    of_good_parts: bool = False
    """Whether it needs a background class, which stands for the parts that pass."""
    of_heat: bool = False
    """Whether it draws the close look's heat maps."""
    of_recogniser: bool = False
    """Whether it holds the recogniser, and no image or label."""


FORMATS = {
    "csv": FormatEntry(
        "tables:ResultTable",
        "A table of every image and its status, for a spreadsheet.",
        ".csv",
        lists_all=True,
    ),
    "folders": FormatEntry("class_folders:Folders", "One folder per class, for torchvision and Keras."),
    "huggingface": FormatEntry(
        "label_files:HuggingFace", "Images and metadata.jsonl, for Hugging Face datasets."
    ),
    "ultralytics": FormatEntry(
        "class_folders:Ultralytics", "Training and validation sets, for YOLO.", splits=True
    ),
    "fiftyone": FormatEntry("label_files:FiftyOne", "Images and labels.json, for FiftyOne."),
    "label-studio": FormatEntry("label_files:LabelStudio", "Tasks and a labelling config, for Label Studio."),
    "cvat": FormatEntry("class_folders:Cvat", "A zip archive in CVAT's ImageNet layout.", ".zip"),
    "xmp": FormatEntry(
        "sidecars:Sidecars",
        "Keywords in sidecar files, for photo managers. Copies no images.",
        beside_images=True,
    ),
    "events": FormatEntry(
        "survey:EventTable",
        "A row for each event and class, as camtrapR's record table.",
        ".csv",
        of_cameras=True,
        of_records=True,
    ),
    "survey": FormatEntry(
        "survey:SurveyPage",
        "A page and tables of species by station, effort, activity and detection history.",
        of_cameras=True,
        of_records=True,
        judges_all=True,
    ),
    "camtrap-dp": FormatEntry(
        "camtrap_dp:CamtrapDp",
        "A Camtrap DP package with its media, to publish or archive.",
        of_cameras=True,
        judges_all=True,
        is_public=True,
    ),
    "megadetector": FormatEntry(
        "megadetector:MegaDetector",
        "Boxes and classes as MegaDetector's, for Timelapse.",
        ".json",
        lists_all=True,
        of_cameras=True,
    ),
    "inspection": FormatEntry(
        "inspection:InspectionPage",
        "A page with the batch's yield, its defects by kind, and their pictures.",
        ".html",
        lists_all=True,
        of_good_parts=True,
    ),
    "crops": FormatEntry(
        "class_folders:Crops", "Each image's subject cut out, in one folder per class.", of_subjects=True
    ),
    "heat-maps": FormatEntry(
        "class_folders:HeatMaps",
        "Each image with its heat map and box, in one folder per class.",
        of_subjects=True,
        of_heat=True,
    ),
    "objects": FormatEntry(
        "tables:ObjectRows",
        "A table of every object, its box and its status.",
        ".csv",
        lists_all=True,
        of_objects=True,
    ),
    "counts": FormatEntry(
        "tables:Counts",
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


def formats_for(job: str) -> list[str]:
    """Every format's name, with the job's own first."""
    return list(dict.fromkeys([*JOBS[job].exports, *FORMATS]))
