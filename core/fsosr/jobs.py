"""The four jobs that a session can have, each as one record of defaults and words."""

from typing import NamedTuple

AUTO = "auto"
"""In place of a job's name, it leaves the choice to a guess from the images."""

_NOTHING_THERE = frozenset({"empty", "blank", "nothing", "background"})


class JobKind(NamedTuple):
    name: str
    title: str
    background_names: frozenset[str]
    """In this job, a class with one of these names is the background class, unless the user chose one."""
    exports: tuple[str, ...]
    """The formats that are offered first. The first of them is the default."""


IMAGES = JobKind("images", "Build a data set", frozenset(), ("folders", "csv", "huggingface", "ultralytics"))
CAMERAS = JobKind("cameras", "Survey with camera traps", _NOTHING_THERE, ("events", "megadetector", "csv"))
PARTS = JobKind(
    "parts",
    "Inspect parts",
    _NOTHING_THERE | {"good", "ok", "normal"},
    ("csv", "heat-maps", "folders", "onnx"),
)
OBJECTS = JobKind("objects", "Count objects", _NOTHING_THERE, ("counts", "objects", "coco", "yolo"))

JOBS = {job.name: job for job in (IMAGES, CAMERAS, PARTS, OBJECTS)}
