"""When a session needs a new background model, and which items to fit it on."""

from dataclasses import replace

import numpy as np

from fsosr.arrays import Ints, Mask
from fsosr.detectors.motion import MotionDetector
from fsosr.detectors.patch_distance import PatchDetector
from fsosr.detectors.subject import FIRST_EXAMPLES, BackgroundModel
from fsosr.features.cache import Cache
from fsosr.features.extractor import Extractor
from fsosr.methods.method import UNLABELLED
from fsosr.progress import Job, OnProgress
from fsosr.scenes.partitions import places_in
from fsosr.session.extracting.frames import SessionFrames
from fsosr.session.storage.contents import Contents

_MOST_BACKGROUND, _MOST_SUBJECTS = 40, 40
_GROWTH = 1.5
"""A new bank means searching every image again, so it waits until there are this many times the examples."""
_FOR_AXES, _FOR_CALM, _FOR_MOTION, _FOR_SIZE = 12, 48, 200, 15


class BackgroundFitting:
    """It holds for one moment.

    at_hand: the items whose files can be read. fine: what makes the patches. old: the present model.
    """

    def __init__(
        self,
        contents: Contents,
        at_hand: Mask,
        fine: Extractor,
        old: BackgroundModel | None,
        needs_bank: bool,
    ) -> None:
        self._contents, self._fine, self._old, self._needs_bank = contents, fine, old, needs_bank
        self._ids, labels = contents.catalogue.content_ids, contents.labels()
        self._is_background = labels == contents.background
        self._is_subject = (labels != UNLABELLED) & ~self._is_background
        self._at_hand = at_hand & contents.shown
        self._images = int(np.count_nonzero(self._at_hand))
        self._has_unlabelled = bool((self._at_hand & (labels == UNLABELLED)).any())

    def is_due(self) -> bool:
        old = self._old
        # Without the background's files, as on another computer, a new model would be a worse one.
        if not self._images or (old and self._is_background.any() and not self._count(self._is_background)):
            return False
        return (
            old is None
            or self._bank_is_due(old)
            or _has_grown(self._count(self._is_subject), len(old.subject_examples), _MOST_SUBJECTS)
            or self._images >= 2 * old.images
        )

    def job(self, frames: SessionFrames, cache: Cache) -> Job[BackgroundModel]:
        background = self._background_examples()
        subjects = self._spread(self._is_subject, _MOST_SUBJECTS)
        if len(background):
            others = self._spread(~self._is_background, _FOR_AXES)
        else:
            others = self._spread(~self._is_subject | (not self._has_unlabelled), _FOR_CALM)
        owners = self._ids[background if len(background) else others]
        bursts = self._sample(frames.sizes > 1)[:_FOR_MOTION]
        for_motion = [frames.of(items, True, owners) for items in (subjects, background, bursts)]
        for_bank = [frames.of(items, False, owners) for items in (background, others)]
        for_size = frames.of(subjects[:_FOR_SIZE], False, owners)
        old = self._old
        bank_is_due = self._needs_bank if old is None else self._bank_is_due(old)
        base = old or BackgroundModel(False, None, self._fine.space, 1.0, owners[:0], owners[:0], 0)
        base = replace(base, subject_examples=self._ids[subjects], images=self._images)
        fine, examples, skips_bars = self._fine, self._ids[background], self._contents.job.has_stations

        def fit(on_progress: OnProgress) -> BackgroundModel:
            model = replace(base, moves=MotionDetector(cache).subjects_move(*for_motion), small=True)
            if bank_is_due and (new := PatchDetector.fit(fine, for_bank[0], for_bank[1], on_progress)):
                model = replace(model, bank=new.bank, usual=new.usual, shades=new.shades, finds_still=True)
                model = replace(model, space=fine.space, background_examples=examples, skips_bars=skips_bars)
            if model.bank and len(background) and not model.moves:
                detector = PatchDetector(fine, model.bank, model.usual, model.shades)
                return replace(model, small=detector.subjects_are_small(for_size, on_progress))
            return model

        return fit

    def _bank_is_due(self, old: BackgroundModel) -> bool:
        if not self._needs_bank:
            return False
        if old.bank is None or old.space != self._fine.space or not old.finds_still:
            return True
        if old.skips_bars != self._contents.job.has_stations:
            return True
        used, count = old.background_examples, self._count(self._is_background)
        if len(used):
            still_background = np.isin(used, self._ids[self._is_background]).all()
            return not still_background or _has_grown(count, len(used), _MOST_BACKGROUND)
        holds_subject = self._has_unlabelled and np.isin(self._ids[self._is_subject], old.bank.owners).any()
        return bool(count or holds_subject or self._images >= 2 * old.images)

    def _background_examples(self) -> Ints:
        """The earliest stay at the front, since the blank filter draws its line from those."""
        rows = self._sample(self._is_background)
        earlier = self._old.background_examples.tolist() if self._old else []
        row_of = dict(zip(self._ids[rows].tolist(), rows.tolist(), strict=True))
        first = [row_of[id_] for id_ in earlier if id_ in row_of][:FIRST_EXAMPLES]
        later = self._is_background & ~np.isin(self._ids, self._ids[first])
        return np.append(np.array(first, int), self._spread(later, _MOST_BACKGROUND - len(first)))

    def _count(self, items: Mask) -> int:
        return len(np.unique(self._ids[items & self._at_hand]))

    def _sample(self, items: Mask) -> Ints:
        return self._contents.catalogue.distinct(np.flatnonzero(items & self._at_hand))

    def _spread(self, items: Mask, count: int) -> Ints:
        """Some of them, from as many cameras and events as there are."""
        rows, grouping = self._sample(items), self._contents.grouping
        for groups in (grouping.event, grouping.camera):
            turns = places_in(np.unique(groups[rows], return_inverse=True)[1], np.arange(len(rows)))
            rows = rows[np.argsort(turns, kind="stable")]
        return rows[:count]


def _has_grown(count: int, used: int, most: int) -> bool:
    return used < most and count > used and count >= _GROWTH * used
