"""What a close look knows of a session's pictures: whether subjects move, and the background's patches."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from fsosr.arrays import Floats, Ints
from fsosr.features.cache import Cache
from fsosr.features.extractor import Extractor
from fsosr.features.space import FeatureSpace
from fsosr.features.workers import in_order
from fsosr.images.decode import UnreadableImage
from fsosr.progress import OnProgress, Progress
from fsosr.subjects.frames import Frame, motion_in, read_picture
from fsosr.subjects.heat import strength
from fsosr.subjects.motion import prominence
from fsosr.subjects.patch_bank import PatchBank
from fsosr.subjects.scale import LEAST_EXAMPLES

STAGE = "Learning the background"
_LOUDER, _STILL = 3, 0.02
_PROMINENT, _VERY_PROMINENT, _FEW = 8.5, 22, 0.03
_PROMINENT_EXAMPLES = 12
"""Higher, because the examples are few and their events are seldom whole."""
_CALM_SHARE = 1 / 3
_PEAKED = 1.65


@dataclass(frozen=True, eq=False)
class Finder:
    """moves: whether subjects show as motion within events. They do not in several exposures of one part.

    bank: None until it is known to be needed. space: the feature space of its patches.
    usual: the strength of the background examples' own peaks, which is the unit of patch distance.
    examples: the ids of the examples that it was made from, of the background and of subjects.
    images: how many images the session had then.
    small: whether subjects differ from the background in one place.
    """

    moves: bool
    bank: PatchBank | None
    space: FeatureSpace
    usual: float
    background_examples: Ints
    subject_examples: Ints
    images: int
    small: bool = True


def subjects_move(
    cache: Cache, subjects: Sequence[Frame], background: Sequence[Frame], sample: Sequence[Frame]
) -> bool:
    """Whether subjects move far more than the background does, or their motion stands out in its frame."""
    of_subjects, of_background, of_sample = (
        [heat for frame in frames if (heat := motion_in(frame, cache)) is not None]
        for frames in (subjects, background, sample)
    )
    if min(len(of_subjects), len(of_background)) >= LEAST_EXAMPLES:
        loud, quiet = (np.median(list(map(strength, heats))) for heats in (of_subjects, of_background))
        if loud > _LOUDER * quiet + _STILL:
            return True
    # On most cards most frames are empty, so the few that stand out most are enough.
    tests = (
        (of_subjects, 0.5, _PROMINENT_EXAMPLES),
        (of_sample, 0.5, _PROMINENT),
        (of_sample, 1 - _FEW, _VERY_PROMINENT),
    )
    return any(
        heats and np.quantile(list(map(prominence, heats)), share) > least for heats, share, least in tests
    )


def learn_background(
    extractor: Extractor, background: Sequence[Frame], others: Sequence[Frame], on_progress: OnProgress
) -> tuple[PatchBank, float] | None:
    """The bank and its usual distance, or None if no file can be read.

    Without examples of the background, the `others` that are most like the rest stand in for them.
    """
    maps = _patch_maps(extractor, [*background, *others], on_progress)
    if not maps:
        return None
    every = np.stack(list(maps.values()))

    def bank_of(frames: Sequence[Frame]) -> tuple[PatchBank, list[float]]:
        owners = np.array([frame.id for frame in frames], np.uint64)
        bank = PatchBank.of(np.stack([maps[frame] for frame in frames]), owners, every)
        return bank, [strength(bank.distances(maps[frame], frame.id, frame.scene)) for frame in frames]

    chosen = [frame for frame in background if frame in maps]
    if not chosen:
        calmest = np.argsort(bank_of(list(maps))[1])[: int(np.ceil(_CALM_SHARE * len(maps)))]
        chosen = [list(maps)[row] for row in calmest]
    bank, peaks = bank_of(chosen)
    return bank, float(np.median(peaks)) + 1e-6


def subjects_are_small(
    extractor: Extractor, bank: PatchBank, usual: float, subjects: Sequence[Frame], on_progress: OnProgress
) -> bool:
    """Whether their heat has a peak, and a higher one than the background's.

    It has not in an ordinary folder that only happens to have a class called "normal".
    """
    maps = _patch_maps(extractor, subjects, on_progress)
    heats = [bank.distances(each, frame.id, frame.scene) for frame, each in maps.items()]
    if len(heats) < LEAST_EXAMPLES:
        return True
    peaked = np.median([heat.max() / (np.median(heat) + 1e-6) for heat in heats]) > _PEAKED
    return bool(peaked and np.median(list(map(strength, heats))) > usual)


def _patch_maps(
    extractor: Extractor, frames: Sequence[Frame], on_progress: OnProgress
) -> dict[Frame, Floats]:
    extractor.prepare(on_progress)
    maps: dict[Frame, Floats] = {}
    with closing(in_order(partial(_read_maps, extractor), frames, extractor.placement)) as batches:
        for batch in batches:
            for part in batch:
                maps |= part
            on_progress(Progress(STAGE, len(maps), len(frames)))
    return maps


def _read_maps(extractor: Extractor, frames: Sequence[Frame]) -> dict[Frame, Floats]:
    maps = {}
    for frame in frames:
        with suppress(UnreadableImage):
            picture = read_picture(frame, extractor.side_needed(frame.region))
            maps[frame] = extractor.patch_map(picture, frame.region)
    return maps
