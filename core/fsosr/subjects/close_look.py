"""The close look: crop each picture around its best detection, and make the features of that crop."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import Image, ImageOps

from fsosr.arrays import Floats
from fsosr.detectors.anomaly_maps import resized
from fsosr.detectors.detector import Detection, Detector, Findings, Frame, read_batches
from fsosr.features import Features
from fsosr.images.identity import split_key
from fsosr.images.region import Region

if TYPE_CHECKING:
    from fsosr.features.extractor import Extractor

CONTEXT = 1.1
SMALLEST_CROP = 0.16
"""As a share of the picture's side. A smaller crop would show blur, and too little of what is around."""
CLIPPED_PERCENT = 0.5
FOCUS = 4
_MASK_SIDE = 64


class CloseUp(NamedTuple):
    """What was found in a frame, and the features of the crop around the first detection."""

    findings: Findings
    features: Features


@dataclass(frozen=True)
class CloseLook:
    """The work on a run of frames, the same on a thread and on a cluster.

    patches: whether to keep the crops' patch maps.
    drawn: the user's boxes by frame id. Each takes the place of the box of that frame's best detection.
    """

    detector: Detector
    extractor: "Extractor"
    patches: bool = False
    drawn: Mapping[int, Region] = field(default_factory=dict)

    def __call__(self, frames: Sequence[Frame]) -> list[CloseUp | None]:
        """None stands for a file that cannot be read, or has changed."""
        made: dict[Frame, CloseUp] = {}
        sides = list(map(self._side_needed, frames))
        for batch in read_batches(frames, sides, self.extractor.placement.on_gpu):
            made.update(zip(batch, self._close_ups(list(batch), list(batch.values())), strict=True))
        return list(map(made.get, frames))

    def _side_needed(self, frame: Frame) -> int:
        for_crop = round(self.extractor.side_needed(frame.region) / SMALLEST_CROP)
        return max(for_crop, self.detector.side_needed(frame))

    def _close_ups(self, frames: list[Frame], pictures: list[Image.Image]) -> list[CloseUp]:
        found = list(map(self._corrected, frames, self.detector.detect(frames, pictures)))
        masks, crops, squares = [], [], []
        for frame, picture, findings in zip(frames, pictures, found, strict=True):
            box, _, _, mask = _best(frame, findings)
            crop = crop_of(box, frame.region, *picture.size)
            masks.append(_mask_of(box.within(frame.region)) if mask is None else mask)
            crops.append(crop.within(frame.region))
            squares.append(np.asarray(evened(Image.fromarray(self.extractor.pixels(picture, crop)))))
        digests = [split_key(frame.digest)[0] for frame in frames]
        features = self.extractor.embed(squares, patches=True, digests=digests)
        rows = [_focused(features[row : row + 1], masks[row], crops[row]) for row in range(len(frames))]
        return list(map(CloseUp, found, rows if self.patches else [Features(row.tokens) for row in rows]))

    def _corrected(self, frame: Frame, findings: Findings) -> Findings:
        if frame.id not in self.drawn:
            return findings
        best = _best(frame, findings)._replace(box=self.drawn[frame.id], mask=None)
        return findings._replace(detections=[best, *findings.detections[1:]])


def crop_around(box: Region, width: float, height: float, context: float = CONTEXT) -> Region:
    """A square that holds the box and its context, as far as a picture of this size has room for it."""
    size, corners = np.array([width, height]), np.reshape(box, (2, 2))
    side = max(context * (np.ptp(corners, axis=0) * size).max(), SMALLEST_CROP * np.sqrt(size.prod()))
    extent = np.minimum(side / size, 1)
    start = np.clip(corners.mean(axis=0) - extent / 2, 0, 1 - extent)
    return Region(*start.tolist(), *np.minimum(start + extent, 1).tolist())


def crop_of(box: Region, region: Region, width: int, height: int) -> Region:
    """The crop around a box, kept inside the region. All are in fractions of a picture of this size."""
    left, top, right, bottom = region.box(width, height)
    return crop_around(box.within(region), right - left, bottom - top).placed_in(region)


def evened(crop: Image.Image) -> Image.Image:
    """With its contrast stretched, so that night frames and dim exposures look like the others."""
    return ImageOps.autocontrast(crop, CLIPPED_PERCENT, preserve_tone=True)


def _best(frame: Frame, findings: Findings) -> Detection:
    """Where nothing was found, all of the region is looked at."""
    return findings.detections[0] if findings.detections else Detection(frame.region)


def _mask_of(box: Region) -> Floats:
    """The share of each cell that the box covers."""
    edges = np.linspace(0, 1, _MASK_SIDE + 1)
    down, across = np.diff(edges.clip(box.top, box.bottom)), np.diff(edges.clip(box.left, box.right))
    return np.outer(down, across) * _MASK_SIDE**2


def _focused(features: Features, mask: Floats, crop: Region) -> Features:
    """One crop's features, with the deepest tokens drawn towards the patches that the mask marks.

    The class token alone also describes the ground, which the frames of another species share.
    """
    assert features.patches is not None
    patches = features.patches[0].astype(np.float32)
    weights = resized(mask, patches.shape, crop) + 1e-6
    weights = (weights / weights.max()) ** FOCUS
    subject = np.einsum("yx,yxd->d", weights / weights.sum(), patches)
    tokens = features.tokens.copy()
    tokens[0, -1, :2] = (tokens[0, -1, 0] + subject) / 2, subject
    return Features(tokens, features.patches)
