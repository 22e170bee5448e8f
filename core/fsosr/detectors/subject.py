"""Finding the one small subject in a picture, by motion and patch distance together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from PIL import Image

from fsosr.arrays import Ints, Mask
from fsosr.detectors.anomaly_maps import normalised, peak_of, resized
from fsosr.detectors.detector import Findings, Frame, read_batches
from fsosr.detectors.motion import MotionDetector
from fsosr.detectors.patch_distance import PatchBank, PatchDetector
from fsosr.features.cache import Cache
from fsosr.features.extractor import Extractor
from fsosr.features.space import FeatureSpace
from fsosr.images.info_bars import between_info_bars, between_usual_bars
from fsosr.images.region import Region
from fsosr.progress import OnProgress

FIRST_EXAMPLES = 20
"""So many of the earliest background examples stand for the background, as no score led to them."""
_BARS_SIDE = 360
_MOTION_FLOOR, _DISTANCE_FLOOR = 0.005, 0.2
"""Added before the two maps are multiplied, so that either can find a subject that the other misses."""


@dataclass(frozen=True, eq=False)
class BackgroundModel:
    """What a session has learnt about its pictures in order to find subjects. The session file keeps it.

    moves: whether subjects show as motion within events. They do not in several exposures of one part.
    bank: the background's patches, which are in `space`. It is None until it is known to be needed.
    usual, shades: as in `PatchDetector`.
    background_examples, subject_examples: the content ids of the examples that it was made from.
    The former are in the order in which they came.
    images: how many images the session had then.
    small: whether subjects differ from the background in one place.
    finds_still: whether the frames of a long burst are compared with the bank too. Without that, an animal
    that keeps still is missed, so it is off only in recognisers that were frozen without it.
    skips_bars: whether the pictures may have a trail camera's info bars, which are then not searched.
    is_steady: as in `JobKind`. saw_batch: whether unlabelled pictures helped to make a steady job's bank.
    """

    moves: bool
    bank: PatchBank | None
    space: FeatureSpace
    usual: float
    background_examples: Ints
    subject_examples: Ints
    images: int
    small: bool = True
    shades: tuple[float, float] = (1.0, 1.5)
    finds_still: bool = True
    skips_bars: bool = False
    is_steady: bool = False
    saw_batch: bool = False

    def needs_patches(self, ids: Ints, event_sizes: Ints) -> Mask:
        """Which frames are compared with the bank."""
        examples = np.concatenate([self.background_examples, self.subject_examples])
        return (event_sizes < 3) | np.isin(ids, examples) | (self.finds_still or not self.moves)


class SubjectDetector:
    """It makes exactly one detection in each frame. `extractor` is the session's backbone."""

    def __init__(self, background: BackgroundModel, extractor: Extractor, cache: Cache) -> None:
        assert background.bank is not None
        self._background, self._motion = background, MotionDetector(cache)
        self._patches = PatchDetector(extractor.fine, background.bank, background.usual, background.shades)

    def prepare(self, frames: Sequence[Frame], on_progress: OnProgress) -> None:
        if self._needs_patches(frames).any():
            self._patches.prepare(frames, on_progress)

    def side_needed(self, frame: Frame) -> int:
        return self._patches.side_needed(frame) if self._needs_patches([frame])[0] else 0

    def detect(self, frames: Sequence[Frame], pictures: Sequence[Image.Image]) -> list[Findings]:
        if self._background.skips_bars:
            frames = list(map(_with_scenery, frames, pictures))
        found = self._motion.detect(frames, pictures)
        rows = np.flatnonzero(self._needs_patches(frames) | [not each.detections for each in found]).tolist()
        if rows:
            unlike = self._patches.detect([frames[row] for row in rows], [pictures[row] for row in rows])
            for row, each in zip(rows, unlike, strict=True):
                found[row] = _joined(frames[row], found[row], each)
        return list(map(self._shaded, found))

    def _shaded(self, findings: Findings) -> Findings:
        """With its map from 0 to 1. Distances have one scale for all pictures, but motion has none."""
        assert findings.anomaly_map is not None
        if not np.isnan(findings.detections[0].motion):
            return findings._replace(anomaly_map=normalised(findings.anomaly_map))
        black, grey = self._background.shades
        excess = np.maximum(findings.anomaly_map - black, 0)
        # It never quite reaches white, so even a glaring defect keeps its brightest place.
        return findings._replace(anomaly_map=excess / (excess + grey - black))

    def _needs_patches(self, frames: Sequence[Frame]) -> Mask:
        ids = np.array([frame.id for frame in frames], np.uint64)
        return self._background.needs_patches(ids, np.array([frame.event_size for frame in frames]))


def _with_scenery(frame: Frame, picture: Image.Image) -> Frame:
    own, usual = between_info_bars(picture), _scenery_of_camera(frame.of_camera)
    return frame._replace(scenery=Region(0, max(own.top, usual.top), 1, min(own.bottom, usual.bottom)))


@lru_cache(maxsize=64)
def _scenery_of_camera(frames: tuple[Frame, ...]) -> Region:
    batches = read_batches(frames, [_BARS_SIDE] * len(frames), on_gpu=False)
    return between_usual_bars(picture for batch in batches for picture in batch.values())


def _joined(frame: Frame, moving: Findings, unlike: Findings) -> Findings:
    if moving.anomaly_map is None or unlike.anomaly_map is None:
        return unlike
    distances = resized(normalised(unlike.anomaly_map), moving.anomaly_map.shape)
    product = (moving.anomaly_map + _MOTION_FLOOR) * (distances + _DISTANCE_FLOOR)
    motion, appearance = moving.detections[0].motion, unlike.detections[0].appearance
    return Findings([peak_of(product, frame.region)._replace(motion=motion, appearance=appearance)], product)
