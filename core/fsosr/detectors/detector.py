"""What a detector is given, and what it returns."""

from collections.abc import Iterator, Sequence
from math import nan
from pathlib import Path
from typing import NamedTuple, Protocol

from PIL import Image

from fsosr.arrays import Floats
from fsosr.images.decode import UnreadableImage, open_source
from fsosr.images.identity import split_key
from fsosr.images.region import WHOLE, Region
from fsosr.progress import OnProgress

_PIXELS_PER_BATCH = 25_000_000
"""Decoded pictures wait in memory for the rest of their batch, and every thread has a batch."""


class Frame(NamedTuple):
    """A picture to search.

    id: a number that stands for its content. region: the part of it to search.
    digest: its `picture_key`.
    neighbours: the digests of the frames to compare it with, from its event of `event_size` frames.
    scene: the ids of the background examples that are from its own scene.
    size: the width and height of the whole upright picture, which may be decoded smaller.
    of_camera: a few frames of its camera, from which its info bars are told.
    scenery: the part of the whole picture that lies between a trail camera's info bars.
    """

    id: int
    path: Path
    digest: str
    region: Region
    neighbours: tuple[str, ...] = ()
    scene: tuple[int, ...] = ()
    event_size: int = 1
    size: tuple[int, int] = (0, 0)
    of_camera: tuple["Frame", ...] = ()
    scenery: Region = WHOLE


class Detection(NamedTuple):
    """A box, in fractions of the whole picture, with a score for each kind of evidence that was measured.

    motion: how much it moves. appearance: how much it looks like something that is not background.
    mask: (height, width) weights over the frame's region that mark the object; None if it fills its box.
    """

    box: Region
    motion: float = nan
    appearance: float = nan
    mask: Floats | None = None


class Findings(NamedTuple):
    """A frame's detections, best first, and the map of its region that they were read from, if any."""

    detections: Sequence[Detection] = ()
    anomaly_map: Floats | None = None


class Detector(Protocol):
    """Many threads call one detector at once, and it is pickled for a cluster."""

    def prepare(self, frames: Sequence[Frame], on_progress: OnProgress) -> None:
        """Download and load whatever it needs for these frames."""

    def side_needed(self, frame: Frame) -> int:
        """How long the shorter side of the frame's picture should be."""

    def detect(self, frames: Sequence[Frame], pictures: Sequence[Image.Image]) -> list[Findings]:
        """The findings in each frame. They come as a batch, so that a GPU can take them together."""


def read_picture(frame: Frame, min_side: int) -> Image.Image:
    digest, ranges = split_key(frame.digest)
    with open_source(frame.path, ranges) as source:
        if source.digest() != digest:
            raise UnreadableImage(frame.path, "it has changed")
        return source.decode(min_side)[0]


def read_batches(
    frames: Sequence[Frame], min_sides: Sequence[int], on_gpu: bool
) -> Iterator[dict[Frame, Image.Image]]:
    """The pictures of the frames that can be read. Only a GPU gains from more than one at a time."""
    batch: dict[Frame, Image.Image] = {}
    for frame, min_side in zip(frames, min_sides, strict=True):
        try:
            batch[frame] = read_picture(frame, min_side)
        except UnreadableImage:
            continue
        if not on_gpu or sum(each.width * each.height for each in batch.values()) > _PIXELS_PER_BATCH:
            yield batch
            batch = {}
    if batch:
        yield batch
