"""An image that is to be looked at closely, with what it is compared to."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from fsosr.arrays import Floats
from fsosr.features.cache import Cache
from fsosr.images.decode import UnreadableImage, open_source
from fsosr.images.region import Region
from fsosr.subjects.motion import contrast, motion


class Frame(NamedTuple):
    """id: a number that stands for its content. region: the part of the picture in which to search.

    neighbours: the digests of the frames of its event to compare it with.
    scene: the ids of the background examples that are from its own scene.
    """

    id: int
    path: Path
    digest: str
    region: Region
    neighbours: tuple[str, ...]
    scene: tuple[int, ...]


def read_picture(frame: Frame, min_side: int) -> Image.Image:
    with open_source(frame.path) as source:
        if source.digest() != frame.digest:
            raise UnreadableImage(frame.path, "it has changed")
        return source.decode(min_side)[0]


def motion_in(frame: Frame, cache: Cache) -> Floats | None:
    """The frame's heat of motion, or None if there is nothing to compare it with."""
    if not frame.neighbours:
        return None
    try:
        own, *others = (
            _contrast(cache, digest, frame.region) for digest in (frame.digest, *frame.neighbours)
        )
    except LookupError:
        return None
    return motion(own, others)


@lru_cache(maxsize=128)
def _contrast(cache: Cache, digest: str, region: Region) -> Floats:
    """Kept, because each frame of an event asks for the others."""
    if (thumbnail := cache.thumbnail(digest)) is None:
        raise LookupError(digest)
    return contrast(thumbnail, region)
