"""The close look at one image: its heat, the subject's box, and the features of the crop around that."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from fsosr.arrays import Floats
from fsosr.features import Features
from fsosr.features.cache import Cache
from fsosr.features.extractor import Extractor
from fsosr.images.decode import UnreadableImage
from fsosr.images.region import WHOLE, Region
from fsosr.subjects import heat as heats
from fsosr.subjects.finder import Finder
from fsosr.subjects.frames import Frame, motion_in, read_picture

CLIPPED_PERCENT = 0.5
FILLING_DISTANCE = 2
FILLING_PEAK = 3
"""Where a subject fills the picture, the median distance is that high and the peak at most this times it."""
_KEPT_SIDE = 32
_MOTION_FLOOR, _DISTANCE_FLOOR = 0.005, 0.2
"""Added before the two heats are multiplied, so that either can find a subject that the other misses."""


class LookRequest(NamedTuple):
    """by_distance: whether patch distance is wanted even if there is motion. box: the user's, if any."""

    frame: Frame
    by_distance: bool
    box: Region | None


class Sighting(NamedTuple):
    """box: in fractions of the whole picture. heat: from 0 to 1, over the frame's region.

    motion and distance: the strength of each clue's peak, or NaN if it was not used.
    """

    box: Region
    motion: float
    distance: float
    heat: Floats
    features: Features


def crop_of(box: Region, region: Region, width: int, height: int) -> Region:
    """What the backbone is shown of a picture of this size. All are in fractions of the whole picture."""
    left, top, right, bottom = region.box(width, height)
    return heats.crop_around(box.within(region), right - left, bottom - top).placed_in(region)


def evened(crop: Image.Image) -> Image.Image:
    """With its contrast stretched, so that night frames and dim exposures look like the others."""
    return ImageOps.autocontrast(crop, CLIPPED_PERCENT, preserve_tone=True)


@dataclass(frozen=True)
class Look:
    """The work on a run of images, the same on a thread and on a cluster.

    `fine` makes the patches that the finder compares, and `extractor` the features of the crops.
    """

    finder: Finder
    fine: Extractor
    extractor: Extractor
    cache: Cache
    patches: bool

    def __call__(self, questions: Sequence[LookRequest]) -> list[Sighting | None]:
        """None for a file that cannot be read, or has changed."""
        return list(map(self._try, questions))

    def _try(self, question: LookRequest) -> Sighting | None:
        try:
            return self._look(*question)
        except UnreadableImage:
            return None

    def _look(self, frame: Frame, by_distance: bool, drawn: Region | None) -> Sighting:
        region, moved, distance = frame.region, motion_in(frame, self.cache), None
        picture = read_picture(frame, round(self.extractor.side_needed(region) / heats.SMALLEST_CROP))
        if by_distance or moved is None:
            assert self.finder.bank is not None
            patch_map = self.fine.patch_map(picture, region)
            distance = self.finder.bank.distances(patch_map, frame.id, frame.scene) / self.finder.usual
        heat = _joined(moved, distance)
        if drawn:
            box, focus = drawn, heats.heat_of_box(drawn.within(region))
        elif (
            moved is None
            and distance is not None
            and np.median(distance) > max(FILLING_DISTANCE, distance.max() / FILLING_PEAK)
        ):
            # Most of the picture is unlike the background, so the subject fills it.
            box, focus = region, heats.heat_of_box(WHOLE)
        else:
            box, focus = heats.box_around_peak(heat).placed_in(region), heat
        crop = crop_of(box, region, *picture.size)
        pixels = np.asarray(evened(Image.fromarray(self.extractor.pixels(picture, crop))))
        features = self.extractor.embed([pixels], patches=True, digests=[frame.digest])
        features = heats.focused(features, focus, crop.within(region))
        return Sighting(
            box,
            np.nan if moved is None else heats.strength(moved),
            np.nan if distance is None else heats.strength(distance),
            heats.resized(heat, tuple(np.minimum(heat.shape, _KEPT_SIDE))),
            features if self.patches else Features(features.tokens),
        )


def _joined(moved: Floats | None, distance: Floats | None) -> Floats:
    if moved is None or distance is None:
        [only] = (heat for heat in (moved, distance) if heat is not None)
        return heats.above_usual(only)
    unlike = heats.resized(heats.above_usual(distance), moved.shape)
    return heats.above_usual((moved + _MOTION_FLOOR) * (unlike + _DISTANCE_FLOOR))
