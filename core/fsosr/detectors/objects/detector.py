"""Searching pictures of any size with trained weights."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise, product
from math import ceil
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.ndimage import maximum_filter

from fsosr.arrays import Floats, Mask
from fsosr.detectors.boxes import centres, sides, without_doubles
from fsosr.detectors.detector import Detection, Findings, Frame, read_picture
from fsosr.detectors.objects.network import Weights, cell_centres, decoded, neighbourhoods
from fsosr.detectors.objects.pictures import ScaledPicture, side_at
from fsosr.features.feature_maps import SIDE_STEP, STRIDE, FeatureMaps
from fsosr.images.boxes import LOWEST_SCORE, MAX_BOXES, SMALLEST_SIDE
from fsosr.images.decode import UnreadableImage
from fsosr.images.region import Region
from fsosr.methods.linear import one_thread
from fsosr.progress import OnProgress

TILE = 768
"""The longest side of a tile, without its overlap."""
_OVERLAP, _BORDER = 64, 32
"""What a tile sees beyond a seam, and beyond the picture's edge."""
_LIKENESS_SHARE = 0.35
"""How much of a score comes from the likeness to the other objects. More would lose the rare kinds."""


class _Span(NamedTuple):
    """Along one side of a picture, the pixels that a tile sees, and those that it answers for."""

    first_seen: int
    start: int
    end: int
    last_seen: int


class _Candidates(NamedTuple):
    """Their boxes in fractions of the picture, their whitened features, and the scale of each."""

    boxes: Floats
    scores: Floats
    patches: Floats
    scales: Floats


@dataclass(frozen=True)
class ObjectDetector:
    """A detection's `appearance` is its score, from 0 to 1. `threads` share the tiles of one picture."""

    weights: Weights
    maps: FeatureMaps
    threads: int = 1

    def prepare(self, frames: Sequence[Frame], on_progress: OnProgress) -> None:
        self.maps.prepare(on_progress)

    def side_needed(self, frame: Frame) -> int:
        return side_at(frame, float(self.weights.scales[0]))

    @one_thread
    def detect(self, frames: Sequence[Frame], pictures: Sequence[Image.Image]) -> list[Findings]:
        return [self._find(*each) for each in zip(frames, pictures, strict=True)]

    def _find(self, frame: Frame, whole: Image.Image) -> Findings:
        tiles: list[tuple[ScaledPicture, _Span, _Span]] = []
        for scale in self.weights.scales.tolist():
            picture = ScaledPicture.of(frame, whole, scale)
            tiles += product([picture], _spans(picture.size[0]), _spans(picture.size[1]))
        with ThreadPoolExecutor(self.threads) as pool:
            found = pool.map(lambda tile: self._in_tile(*tile), tiles)
            boxes, scores, patches, scales = map(np.concatenate, zip(*found, strict=True))
        kept = without_doubles(boxes, scores, MAX_BOXES, scales)
        scores = _with_likeness(scores[kept], patches[kept])
        # As the cache keeps them, so that a detection is the same whether it was just made or read back.
        rows = np.column_stack([boxes[kept], scores])[np.argsort(-scores)].astype(np.float32).tolist()
        return Findings([Detection(Region(*row[:4]), appearance=row[4]) for row in rows])

    def _in_tile(self, picture: ScaledPicture, across: _Span, down: _Span) -> _Candidates:
        corner, start, end, far_corner = np.transpose([across, down])
        whitened = self.weights.whitening(self.maps(picture.cut(corner, *(far_corner - corner).tolist())))
        outputs, cells = self.weights.outputs(whitened), corner + cell_centres(*whitened.shape[:2])
        # Both tiles answer for the cells at a seam, or each might leave a peak to the other.
        is_peak = peaks(outputs[..., 0]) & ((cells > start - STRIDE) & (cells < end + STRIDE)).all(axis=-1)
        boxes, scores = decoded(outputs[is_peak], cells[is_peak])
        # An object that the edge cuts has its box, and so its centre, inside the picture.
        is_real = (np.abs(centres(boxes) / picture.size - 0.5) <= 0.5).all(axis=1) & (scores >= LOWEST_SCORE)
        boxes = picture.to_fractions(boxes)
        is_real &= (sides(boxes) * picture.frame.size >= SMALLEST_SIDE).all(axis=1)
        patches = neighbourhoods(whitened, 1)[is_peak][is_real]
        return _Candidates(boxes[is_real], scores[is_real], patches, np.full(len(patches), picture.scale))


def _with_likeness(scores: Floats, patches: Floats) -> Floats:
    """The scores, raised for what looks like the picture's surest objects, and lowered for what does not.

    The objects in one picture share its light and its stain, so they are more like each other than like
    those that the network has learnt from.
    """
    if len(scores) < 2:
        return scores
    weights = scores**4 / (scores**4).sum()
    directions = patches / (np.linalg.norm(patches, axis=1, keepdims=True) + 1e-9)
    others = weights @ directions - weights[:, None] * directions
    cosines = (others * directions).sum(axis=1) / (np.linalg.norm(others, axis=1) + 1e-9)
    likeness = (cosines / max(weights @ cosines, 0.05)).clip(0, 1.3) ** 2
    # A lone object has nothing to be compared with, and its weight is then nearly 1.
    share = _LIKENESS_SHARE * (1 - weights @ weights)
    mixed: Floats = (1 - share) * scores + share * np.minimum(likeness * (weights @ scores), 1)
    return mixed


def peaks(values: Floats) -> Mask:
    return np.equal(values, maximum_filter(values, 3))


def search(detector: ObjectDetector, frames: Sequence[Frame]) -> list[Findings | None]:
    """The findings in each frame, or None if it cannot be read."""
    found: list[Findings | None] = []
    for frame in frames:
        try:
            found += detector.detect([frame], [read_picture(frame, detector.side_needed(frame))])
        except UnreadableImage:
            found.append(None)
    return found


def _spans(side: float) -> list[_Span]:
    steps = np.linspace(0, ceil(side / SIDE_STEP), ceil(side / TILE) + 1).round()
    seams = (SIDE_STEP * steps).astype(int).tolist()
    return [
        _Span(
            start - (_OVERLAP if start else _BORDER), start, end, end + (_OVERLAP if end < side else _BORDER)
        )
        for start, end in pairwise(seams)
    ]
