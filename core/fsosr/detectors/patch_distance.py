"""Finding what is unlike the background: how far each patch is from the background's nearest patch.

This is the idea of PatchCore (Roth et al., CVPR 2022) and AnomalyDINO (Damm et al., WACV 2025).
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from PIL import Image

from fsosr.arrays import Floats, Ints
from fsosr.detectors.anomaly_maps import blurred, peak_of, strength, without_bars
from fsosr.detectors.detector import Detection, Findings, Frame, read_batches
from fsosr.features.extractor import Extractor
from fsosr.features.workers import in_order
from fsosr.methods.linear import principal_axes
from fsosr.progress import OnProgress, Progress

STAGE = "Learning the background"
BLUR = 0.7
FILLING_DISTANCE, FILLING_PEAK = 2, 3
"""A subject fills the picture if the median distance is above the first, and the peak is below the second
times the median."""
_AXES = 96
_MOST_PATCHES, _MOST_FOR_AXES = 4000, 12000
_SHRINKAGE = 0.1
_CALM_SHARE = 1 / 3
_LEAST_MAPS = 3
_LEAST_SHADES = 0.25
_PEAKED = 1.65
_TWIN_QUANTILE = 0.25
NO_TWINS: Ints = np.empty((0, 2), np.uint64)


class PatchBank(NamedTuple):
    """patches: (patches, axes), in the coordinates that `centre` and `axes` give.

    owners: for each patch, a number that names the picture that it is from.
    twins: (pairs, 2), the numbers of a picture and of another that seems to show the same part.
    """

    centre: Floats
    axes: Floats
    patches: Floats
    owners: Ints
    twins: Ints = NO_TWINS

    @classmethod
    def of(cls, background: Floats, owners: Ints, others: Floats) -> "PatchBank":
        """From patch maps, (pictures, height, width, dim), and each background picture's number.

        The `others` only help to choose the axes, which must also tell subjects apart. The axes are then
        whitened, so that the ways in which the background itself varies count for little.
        """
        patches = background.reshape(-1, background.shape[-1])
        both = np.concatenate([patches, others.reshape(-1, patches.shape[1])])
        both = both[_sample(len(both), _MOST_FOR_AXES)].astype(np.float32)
        centre = both.mean(axis=0)
        axes, kept = principal_axes(both - centre, _AXES), _sample(len(patches), _MOST_PATCHES)
        covariance = np.cov((patches[kept] - centre) @ axes, rowvar=False)
        covariance += (_SHRINKAGE * covariance.diagonal().mean() + 1e-6) * np.eye(len(covariance))
        axes = (axes @ np.linalg.cholesky(np.linalg.inv(covariance))).astype(np.float32)
        owners = owners.repeat(len(patches) // len(owners))
        return cls(centre, axes, (patches[kept] - centre) @ axes, owners[kept])

    def with_twins(self, own: Mapping[int, Floats], batch: Sequence[Floats]) -> "PatchBank":
        """From the patch maps of its own pictures, by number, and of some from the batch.

        Examples that show one part several times explain each other better than they explain any new part,
        and a line drawn from them flags too much. So two are twins if they are closer to each other than
        most of the batch is to any example. Only the nearer half can be, lest a faulty batch pass.
        """
        numbers = np.unique(self.owners)
        banks = [self.patches[self.owners == number] for number in numbers]

        def gaps(patch_map: Floats) -> Floats:
            patches = self._projected(patch_map)
            return np.array([_to_nearest(patches, bank).mean() for bank in banks])

        usual, twins = np.quantile([gaps(each).min() for each in batch], _TWIN_QUANTILE), []
        for number, patch_map in own.items():
            gap = gaps(patch_map)
            twins += [(number, twin) for twin in numbers[gap < min(usual, np.median(gap))].tolist()]
        return self._replace(twins=np.array(twins, np.uint64).reshape(-1, 2))

    def distances(self, patch_map: Floats, own: int, scene: Collection[int]) -> Floats:
        """The anomaly map of the picture with the number `own`.

        It is not compared with its twins or the pictures of its own `scene`, unless the bank has no others.
        """
        bank, twins = self.patches, self.twins[self.twins[:, 0] == own, 1].tolist()
        for left_out in ([own], [*scene], [*scene, *twins]) if scene else ():
            kept = ~np.isin(self.owners, np.array(left_out, self.owners.dtype))
            bank = self.patches[kept] if kept.any() else bank
        return blurred(_to_nearest(self._projected(patch_map), bank).reshape(patch_map.shape[:2]), BLUR)

    def _projected(self, patch_map: Floats) -> Floats:
        return (patch_map.reshape(-1, len(self.centre)) - self.centre) @ self.axes


@dataclass(frozen=True, eq=False)
class PatchDetector:
    """`extractor` makes the patches. `usual` is the unit of distance: the background's own typical peak.

    shades: the distances that an anomaly map shows as black and as mid-grey.
    """

    extractor: Extractor
    bank: PatchBank
    usual: float
    shades: tuple[float, float]

    @classmethod
    def fit(
        cls,
        extractor: Extractor,
        background: Sequence[Frame],
        others: Sequence[Frame],
        batch: Sequence[Frame],
        on_progress: OnProgress,
    ) -> "PatchDetector | None":
        """From examples of the background; None if no file can be read.

        Without such examples, those of the `others` that are most like the rest stand in for them.
        If some frames of the `batch` are given, they tell which examples are twins.
        """
        maps = _read_patch_maps(extractor, list(dict.fromkeys([*background, *others, *batch])), on_progress)
        if not maps:
            return None
        every = np.stack(list(maps.values()))

        def bank_of(frames: Sequence[Frame]) -> tuple[PatchBank, list[Floats]]:
            owners = np.array([frame.id for frame in frames], np.uint64)
            bank = PatchBank.of(np.stack([maps[frame] for frame in frames]), owners, every)
            if of_batch := [maps[frame] for frame in batch if frame in maps]:
                bank = bank.with_twins({frame.id: maps[frame] for frame in frames}, of_batch)
            return bank, [bank.distances(maps[frame], frame.id, frame.scene) for frame in frames]

        chosen = [frame for frame in background if frame in maps]
        if not chosen:
            calmest = np.argsort(list(map(strength, bank_of(list(maps))[1])))
            calmest = calmest[: int(np.ceil(_CALM_SHARE * len(maps)))]
            chosen = [list(maps)[row] for row in calmest]
        bank, own = bank_of(chosen)
        usual = float(np.median(list(map(strength, own)))) + 1e-6
        # Half of the background's pictures are black all over, and one in ten reaches mid-grey.
        black, grey = np.quantile([each.max() / usual for each in own], [0.5, 0.9]).tolist()
        return cls(extractor, bank, usual, (black, max(grey, black + _LEAST_SHADES)))

    def prepare(self, frames: Sequence[Frame], on_progress: OnProgress) -> None:
        self.extractor.prepare(on_progress)

    def side_needed(self, frame: Frame) -> int:
        return self.extractor.side_needed(frame.region)

    def detect(self, frames: Sequence[Frame], pictures: Sequence[Image.Image]) -> list[Findings]:
        return list(map(self._detect, frames, _patch_maps(self.extractor, frames, pictures)))

    def subjects_are_small(self, subjects: Sequence[Frame], on_progress: OnProgress) -> bool:
        """Whether these examples differ from the background in one place, and by more than it does itself.

        They do not in an ordinary folder that only happens to have a class called "normal".
        """
        patch_maps = _read_patch_maps(self.extractor, subjects, on_progress)
        maps = [self.bank.distances(each, frame.id, frame.scene) for frame, each in patch_maps.items()]
        if len(maps) < _LEAST_MAPS:
            return True
        peaked = np.median([each.max() / (np.median(each) + 1e-6) for each in maps]) > _PEAKED
        return bool(peaked and np.median(list(map(strength, maps))) > self.usual)

    def _detect(self, frame: Frame, patch_map: Floats) -> Findings:
        distances = without_bars(self.bank.distances(patch_map, frame.id, frame.scene) / self.usual, frame)
        fills_region = np.median(distances) > max(FILLING_DISTANCE, distances.max() / FILLING_PEAK)
        found = Detection(frame.region) if fills_region else peak_of(distances, frame.region)
        return Findings([found._replace(appearance=strength(distances))], distances)


def _to_nearest(patches: Floats, bank: Floats) -> Floats:
    """Half of each patch's squared distance from the nearest in the bank."""
    closeness = patches @ bank.T
    closeness -= np.einsum("pd,pd->p", bank, bank) / 2
    return np.maximum(np.einsum("pd,pd->p", patches, patches) / 2 - closeness.max(axis=1), 0)


def _patch_maps(extractor: Extractor, frames: Sequence[Frame], pictures: Sequence[Image.Image]) -> Floats:
    """(frames, height, width, dim)."""
    squares = [extractor.pixels(each, frame.region) for frame, each in zip(frames, pictures, strict=True)]
    patches = extractor.embed(squares, patches=True).patches
    assert patches is not None
    return patches


def _read_patch_maps(
    extractor: Extractor, frames: Sequence[Frame], on_progress: OnProgress
) -> dict[Frame, Floats]:
    extractor.prepare(on_progress)
    maps: dict[Frame, Floats] = {}
    with closing(in_order(partial(_read_run, extractor), frames, extractor.placement)) as batches:
        for batch in batches:
            for run in batch:
                maps |= run
            on_progress(Progress(STAGE, len(maps), len(frames)))
    return maps


def _read_run(extractor: Extractor, frames: Sequence[Frame]) -> dict[Frame, Floats]:
    maps: dict[Frame, Floats] = {}
    sides = [extractor.side_needed(frame.region) for frame in frames]
    for batch in read_batches(frames, sides, extractor.placement.on_gpu):
        maps.update(zip(batch, _patch_maps(extractor, list(batch), list(batch.values())), strict=True))
    return maps


def _sample(count: int, most: int) -> Ints:
    return np.random.default_rng(0).permutation(count)[:most]
