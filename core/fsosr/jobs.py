"""The four jobs that a session can have, each as one record of defaults and words."""

from typing import NamedTuple

AUTO = "auto"
"""In place of a job's name, it leaves the choice to a guess from the images."""

_NOTHING_THERE = frozenset({"empty", "blank", "nothing", "background"})
NO_DEFECT = frozenset({"good", "ok", "normal"})


class JobKind(NamedTuple):
    name: str
    title: str
    background_names: frozenset[str]
    """In this job, a class with one of these names is the background class, unless the user chose one."""
    exports: tuple[str, ...]
    """The formats that are offered first. The first of them is the default."""
    has_stations: bool = False
    """Each top folder is a station, where time decides the event. Otherwise frames must also look alike."""
    detects_motion: bool = False
    """The close look finds what moves in an event, even without examples of the background."""
    is_steady: bool = False
    """The view and the light do not change, so a harmless mark looks the same each time it appears."""
    people_names: frozenset[str] = frozenset()
    """In this job, a class with one of these names shows people, unless the user says otherwise."""
    flagged_share: float = 0.1
    """The share of the background that is flagged while too few subjects are known to tell what is missed."""
    background_word: str = "background image"
    subject_word: str = "subject"


IMAGES = JobKind("images", "Build a data set", frozenset(), ("folders", "csv", "huggingface", "ultralytics"))
CAMERAS = JobKind(
    "cameras",
    "Survey with camera traps",
    _NOTHING_THERE,
    ("events", "survey", "camtrap-dp", "megadetector", "csv"),
    has_stations=True,
    detects_motion=True,
    people_names=frozenset({"human", "humans", "person", "people", "homo sapiens"}),
    flagged_share=0.25,
    background_word="empty frame",
    subject_word="animal",
)
PARTS = JobKind(
    "parts",
    "Inspect parts",
    _NOTHING_THERE | NO_DEFECT,
    ("inspection", "csv", "heat-maps", "folders", "onnx"),
    is_steady=True,
    background_word="good part",
    subject_word="defect",
)
OBJECTS = JobKind("objects", "Count objects", _NOTHING_THERE, ("counts", "objects", "coco", "yolo"))

JOBS = {job.name: job for job in (IMAGES, CAMERAS, PARTS, OBJECTS)}


class JobState(NamedTuple):
    """A session's job, and how it came to have it."""

    name: str
    choice: str
    """What the user has set, which is the job's name or `auto`."""
    reason: str
    """A sentence that names the job and says why it is that one."""
