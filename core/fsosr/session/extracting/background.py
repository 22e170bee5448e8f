"""When a session needs a new background model, and which items to fit it on."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fsosr.arrays import Floats, Ints, Mask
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
    distances: gives each item's patch distance under that model, or NaN.
    """

    def __init__(
        self,
        contents: Contents,
        at_hand: Mask,
        fine: Extractor,
        old: BackgroundModel | None,
        needs_bank: bool,
        distances: Callable[[], Floats],
    ) -> None:
        self._contents, self._fine, self._old, self._needs_bank = contents, fine, old, needs_bank
        self._ids, labels = contents.catalogue.content_ids, contents.labels()
        self._is_background = labels == contents.background
        self._is_subject = (labels != UNLABELLED) & ~self._is_background
        self._at_hand = at_hand & contents.shown
        self._images = int(np.count_nonzero(self._at_hand))
        self._is_unlabelled, self._distances = labels == UNLABELLED, distances
        self._has_unlabelled = bool((self._at_hand & self._is_unlabelled).any())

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
        batch = self._spread(self._is_unlabelled, _FOR_AXES if self._has_batch() else 0)
        for_bank = [frames.of(items, False, owners) for items in (background, others, batch)]
        for_size = frames.of(subjects[:_FOR_SIZE], False, owners)
        old = self._old
        bank_is_due = self._needs_bank if old is None else self._bank_is_due(old)
        base = old or BackgroundModel(False, None, self._fine.space, 1.0, owners[:0], owners[:0], 0)
        base = replace(base, subject_examples=self._ids[subjects], images=self._images)
        fine, examples, job = self._fine, self._ids[background], self._contents.job

        def fit(on_progress: OnProgress) -> BackgroundModel:
            model = replace(base, moves=MotionDetector(cache).subjects_move(*for_motion), small=True)
            if bank_is_due and (
                new := PatchDetector.fit(fine, for_bank[0], for_bank[1], for_bank[2], on_progress)
            ):
                model = replace(model, bank=new.bank, usual=new.usual, shades=new.shades, finds_still=True)
                model = replace(
                    model, space=fine.space, background_examples=examples, saw_batch=len(batch) > 0
                )
                model = replace(model, skips_bars=job.has_stations, is_steady=job.is_steady)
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
        job = self._contents.job
        if (old.skips_bars, old.is_steady) != (job.has_stations, job.is_steady):
            return True
        used, count = old.background_examples, self._count(self._is_background)
        if len(used):
            if not np.isin(used, self._ids[self._is_background]).all():
                return True
            if not old.saw_batch and self._has_batch():
                return True
            return _has_grown(count, len(used), _MOST_BACKGROUND) and not self._waits_for_next_batch(old)
        holds_subject = self._has_unlabelled and np.isin(self._ids[self._is_subject], old.bank.owners).any()
        return bool(count or holds_subject or self._images >= 2 * old.images)

    def _has_batch(self) -> bool:
        """Whether there are enough unlabelled parts to compare the examples with."""
        if not (self._contents.job.is_steady and self._is_background.any()):
            return False
        return bool(np.count_nonzero(self._at_hand & self._is_unlabelled) >= _FOR_AXES)

    def _waits_for_next_batch(self, old: BackgroundModel) -> bool:
        """Whether the good parts that were confirmed in review stay out of the bank for now.

        A new bank moves the line, and so flags parts that had passed. In the middle of a review that is
        worth it only if the examples are few, or so alike that most of the batch is beyond the line.
        """
        used = old.background_examples
        if not old.is_steady or len(used) < FIRST_EXAMPLES or self._images >= 2 * old.images:
            return False
        is_used, in_batch = np.isin(self._ids, used), self._contents.catalogue.scanned
        if _has_grown(self._count(is_used | (self._is_background & ~in_batch)), len(used), _MOST_BACKGROUND):
            return False
        distances = self._distances()
        line = np.quantile(distances[is_used], 1 - self._contents.job.flagged_share)
        may_be_good = self._at_hand & in_batch & ~is_used & ~self._is_subject
        return bool(2 * np.count_nonzero(distances[may_be_good] > line) <= np.count_nonzero(may_be_good))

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
