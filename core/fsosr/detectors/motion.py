"""Finding what moves: where a frame differs from the other frames of its event."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from PIL import Image

from fsosr.arrays import Floats
from fsosr.detectors.anomaly_maps import blurred, peak_of, strength, without_bars
from fsosr.detectors.detector import Findings, Frame
from fsosr.features.cache import Cache
from fsosr.images.region import Region
from fsosr.progress import OnProgress

_SIDE = 64
_BANNER = 3
"""The rows at the top and the bottom where a trail camera prints the time, which changes with each frame.

They are always left out, because the bars themselves are only found in a survey's full-size pictures.
"""
_DARK = 16
"""Added to each grey level, so that the noise of a black frame does not count as contrast."""
_LIGHT_BLUR, _SUBJECT_BLUR = 4, 1.25
_PERCENTILE = 15
"""A low percentile of the differences drops the places where the subject is in the other frames."""
_NOISE = 0.002

_LEAST_MAPS = 3
_LOUDER, _STILL = 3, 0.02
_PROMINENT, _VERY_PROMINENT, _FEW = 8.5, 22, 0.03
_PROMINENT_EXAMPLES = 12
"""Higher than for other frames, because the examples are few and their events are seldom whole."""


@dataclass(frozen=True)
class MotionDetector:
    """It needs only the thumbnails in the cache, and finds nothing in a frame that has no neighbours."""

    cache: Cache

    def prepare(self, frames: Sequence[Frame], on_progress: OnProgress) -> None:
        """There is no network to load."""

    def side_needed(self, frame: Frame) -> int:
        return 0

    def detect(self, frames: Sequence[Frame], pictures: Sequence[Image.Image]) -> list[Findings]:
        return list(map(self._detect, frames))

    def subjects_move(
        self, subjects: Sequence[Frame], background: Sequence[Frame], sample: Sequence[Frame]
    ) -> bool:
        """Whether subjects move far more than the background does, or their motion stands out in its frame.

        The frames are examples of subjects, examples of the background, and a sample of all frames.
        """
        of_subjects, of_background, of_sample = (
            [motion for motion in map(self._map, frames) if motion is not None]
            for frames in (subjects, background, sample)
        )
        if min(len(of_subjects), len(of_background)) >= _LEAST_MAPS:
            loud, quiet = (np.median(list(map(strength, maps))) for maps in (of_subjects, of_background))
            if loud > _LOUDER * quiet + _STILL:
                return True
        # On most cards most frames are empty, so the few that stand out most are enough.
        tests = (
            (of_subjects, 0.5, _PROMINENT_EXAMPLES),
            (of_sample, 0.5, _PROMINENT),
            (of_sample, 1 - _FEW, _VERY_PROMINENT),
        )
        return any(
            maps and np.quantile(list(map(_prominence, maps)), share) > least for maps, share, least in tests
        )

    def _detect(self, frame: Frame) -> Findings:
        if (motion := self._map(frame)) is None:
            return Findings()
        return Findings([peak_of(motion, frame.region)._replace(motion=strength(motion))], motion)

    def _map(self, frame: Frame) -> Floats | None:
        if not frame.neighbours:
            return None
        try:
            own, *others = (
                _contrast(self.cache, digest, frame.region) for digest in (frame.digest, *frame.neighbours)
            )
        except LookupError:
            return None
        differences = blurred(np.abs(np.stack(others) - own), _SUBJECT_BLUR)
        motion = np.percentile(differences, _PERCENTILE, axis=0).astype(np.float32)
        return without_bars(np.pad(motion, [(_BANNER, _BANNER), (0, 0)]), frame)


# Each frame of an event asks for the others.
@lru_cache(maxsize=128)
def _contrast(cache: Cache, digest: str, region: Region) -> Floats:
    """A small grey picture of the region that a change of light or exposure hardly alters."""
    if (thumbnail := cache.thumbnail(digest)) is None:
        raise LookupError(digest)
    picture = Image.open(io.BytesIO(thumbnail)).convert("L")
    grey = picture.resize((_SIDE, _SIDE), Image.Resampling.BOX, region.box(*picture.size))
    logarithms = np.log(np.asarray(grey, np.float32)[_BANNER:-_BANNER] + _DARK)
    return logarithms - blurred(logarithms, _LIGHT_BLUR)


def _prominence(motion: Floats) -> float:
    """How far the peak stands above the rest: high for an animal, low for wind or for another exposure."""
    return float(motion.max() / (np.median(motion) + _NOISE))
