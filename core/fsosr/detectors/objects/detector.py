"""Searching pictures of any size with trained weights."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise, product
from math import ceil

import numpy as np
from PIL import Image
from scipy.ndimage import maximum_filter

from fsosr.arrays import Floats, Mask
from fsosr.detectors.boxes import centres, sides, without_doubles
from fsosr.detectors.detector import Detection, Findings, Frame, read_picture
from fsosr.detectors.objects.network import Weights, cell_centres, decoded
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


@dataclass(frozen=True)
class ObjectDetector:
    """A detection's `appearance` is its score, from 0 to 1. `threads` share the tiles of one picture."""

    weights: Weights
    maps: FeatureMaps
    threads: int = 1

    def prepare(self, frames: Sequence[Frame], on_progress: OnProgress) -> None:
        self.maps.prepare(on_progress)

    def side_needed(self, frame: Frame) -> int:
        return side_at(frame, self.weights.scale.item())

    @one_thread
    def detect(self, frames: Sequence[Frame], pictures: Sequence[Image.Image]) -> list[Findings]:
        scale = self.weights.scale.item()
        return [self._find(ScaledPicture.of(*each, scale)) for each in zip(frames, pictures, strict=True)]

    def _find(self, picture: ScaledPicture) -> Findings:
        outputs = tiled(picture, lambda pixels: self.weights.outputs(self.maps(pixels)), self.threads)
        is_peak = peaks(outputs[..., 0])
        boxes, scores = decoded(outputs[is_peak], cell_centres(*is_peak.shape)[is_peak])
        # An object that the edge cuts has its box, and so its centre, inside the picture.
        is_real = (np.abs(centres(boxes) / picture.size - 0.5) <= 0.5).all(axis=1) & (scores >= LOWEST_SCORE)
        boxes = picture.to_fractions(boxes)
        is_real &= (sides(boxes) * picture.frame.size >= SMALLEST_SIDE).all(axis=1)
        boxes, scores = boxes[is_real], scores[is_real]
        kept = without_doubles(boxes, scores, MAX_BOXES)
        # As the cache keeps them, so that a detection is the same whether it was just made or read back.
        rows = np.column_stack([boxes[kept], scores[kept]]).astype(np.float32).tolist()
        return Findings([Detection(Region(*row[:4]), appearance=row[4]) for row in rows])


def tiled(picture: ScaledPicture, work: Callable[[np.ndarray], Floats], threads: int = 1) -> Floats:
    """The map that `work` makes of pixels, for a whole picture.

    Each cell comes from one tile. Peaks are picked from the joined map, so no seam gives a double.
    """
    across, down = (_spans(side) for side in picture.size)

    def do(spans: tuple[tuple[int, int, int, int], ...]) -> Floats:
        (above, top, bottom, below), (before, left, right, after) = spans
        cells = work(picture.cut(np.array([before, above]), after - before, below - above))
        rows = slice((top - above) // STRIDE, (bottom - above) // STRIDE)
        return cells[rows, (left - before) // STRIDE : (right - before) // STRIDE]

    with ThreadPoolExecutor(threads) as pool:
        tiles = list(pool.map(do, product(down, across)))
    starts = range(0, len(tiles), len(across))
    return np.concatenate([np.concatenate(tiles[start : start + len(across)], axis=1) for start in starts])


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


def doubt_of(detections: Sequence[Detection]) -> float:
    """How much there is to learn from a picture: its detections' variances, for the work of checking them."""
    scores = np.array([each.appearance for each in detections])
    return float((scores * (1 - scores)).sum() / np.sqrt(1 + scores.sum()))


def _spans(side: float) -> list[tuple[int, int, int, int]]:
    """Along one side, where each tile starts to see, starts and ends to answer, and ends to see."""
    steps = np.linspace(0, ceil(side / SIDE_STEP), ceil(side / TILE) + 1).round()
    seams = (SIDE_STEP * steps).astype(int).tolist()
    return [
        (start - (_OVERLAP if start else _BORDER), start, end, end + (_OVERLAP if end < side else _BORDER))
        for start, end in pairwise(seams)
    ]
