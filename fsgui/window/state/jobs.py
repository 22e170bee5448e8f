"""What the window says and offers first in each of the four jobs."""

from typing import NamedTuple

from fsgui.window.state.query import Sort, ViewName
from fsosr.arrays import Mask
from fsosr.jobs import PARTS
from fsosr.session.snapshot import NO_CLASS, Snapshot
from fsosr.survey.records import USUAL_FIELDS


class JobWindow(NamedTuple):
    summary: str
    """What the job is for, as New session puts it."""
    start: tuple[str, str]
    """The heading and the text of an empty session."""
    scan: tuple[str, str]
    """The heading and the text of a session that has examples, but no scan."""
    views: tuple[ViewName, ...]
    """The views that the sidebar lists. The others are under More."""
    sorts: tuple[Sort, ...]
    """The sort orders at the top of the list. The view To review starts with the first of them."""
    guide: str
    """Its page in the manual."""
    noun: str = "image"
    fields: tuple[str, ...] = ("note",)
    starts_with_examples: bool = True
    """Whether the first step is to add examples. If not, it is the scan."""
    finishes: bool = False
    """Whether the user is asked to say that all of a picture's objects have boxes."""


_DROP_CARDS = (
    "Drop the survey's folder here",
    "Give each station a folder of its own, with a folder for each card inside it. The frames are grouped "
    "into events, and searched for what moved.",
)
_DROP_PICTURES = (
    "Drop the pictures here",
    "If you have their boxes as COCO, YOLO, Pascal VOC or MegaDetector files, drop those too. "
    "Otherwise you can draw them.",
)

JOB_WINDOWS = {
    "images": JobWindow(
        "Sort images into classes from a few examples, and find those that fit none.",
        start=(
            "Start with a few examples",
            "Drop a folder on the class list at the left to make it a class, or a folder of such folders to "
            "make several. About five images each is enough.\n\nNo examples yet? Drop a folder here to scan "
            "it, and name the groups that turn up under New classes. Or start from a list of names.",
        ),
        scan=(
            "Now drop a folder here",
            "Its images are labelled as they are read, and what fits no class is flagged.",
        ),
        views=(ViewName.TO_REVIEW, ViewName.ALL, ViewName.UNKNOWN, ViewName.GROUPS),
        sorts=(Sort.USEFUL, Sort.CLASS, Sort.LEAST_SURE, Sort.ODDEST),
        guide="dataset",
    ),
    "cameras": JobWindow(
        "Set the empty frames aside, and name the species of each visit.",
        start=_DROP_CARDS,
        scan=_DROP_CARDS,
        views=(ViewName.TO_REVIEW, ViewName.ALL, ViewName.UNKNOWN, ViewName.SPOT_CHECK),
        sorts=(Sort.USEFUL, Sort.MOST_SURE, Sort.DATE, Sort.CLASS),
        guide="camera-traps",
        noun="frame",
        fields=USUAL_FIELDS,
        starts_with_examples=False,
    ),
    "parts": JobWindow(
        "Show good parts, and have those flagged that differ from them.",
        start=(
            "Start with good parts",
            "Put pictures of twenty or more good parts in a folder named “good”, and drop it on the class "
            "list at the left. If you have pictures of known defects, add a folder for each.",
        ),
        scan=("Now drop the batch here", "Parts that may be faulty are flagged, with the place to check."),
        views=(ViewName.TO_REVIEW, ViewName.ALL, ViewName.UNKNOWN, ViewName.SPOT_CHECK),
        sorts=(Sort.WORST, Sort.USEFUL, Sort.CLASS, Sort.NAME),
        guide="inspection",
        noun="part",
    ),
    "objects": JobWindow(
        "Label and count the things in each picture, such as cells or colonies.",
        start=_DROP_PICTURES,
        scan=_DROP_PICTURES,
        views=(ViewName.TO_REVIEW, ViewName.ALL, ViewName.UNKNOWN, ViewName.GROUPS),
        sorts=(Sort.USEFUL, Sort.CLASS, Sort.NAME, Sort.LEAST_SURE),
        guide="counting",
        starts_with_examples=False,
        finishes=True,
    ),
}


def job_window(snapshot: Snapshot) -> JobWindow:
    return JOB_WINDOWS[snapshot.job]


def noun_for(snapshot: Snapshot, is_object: Mask) -> str:
    """What to call some items, given which of them are objects."""
    if not is_object.any():
        return job_window(snapshot).noun
    return "object" if is_object.all() else "item"


def has_pass_line(snapshot: Snapshot) -> bool:
    """Whether parts are being inspected, and there are good ones to draw the line from."""
    return snapshot.job == PARTS.name and snapshot.background != NO_CLASS
