"""When a session needs a new finder, and making it."""

from dataclasses import replace

import numpy as np

from fsosr.arrays import Ints, Mask
from fsosr.features.cache import Cache
from fsosr.features.extractor import Extractor
from fsosr.methods.method import UNLABELLED
from fsosr.progress import Job, OnProgress
from fsosr.session.recognising.close.plan import SessionFrames
from fsosr.session.storage.contents import Contents
from fsosr.subjects.finder import Finder, learn_background, subjects_are_small, subjects_move

_MOST_BACKGROUND, _MOST_SUBJECTS = 40, 40
_GROWTH = 1.5
"""A new bank means a new look at every image that used the old one, so it waits for this many more."""
_FOR_AXES, _FOR_CALM, _FOR_MOTION, _FOR_SIZE = 12, 48, 200, 15


class FinderPlanner:
    """At one moment. at_hand: the items whose files can be read. fine: what makes the patches."""

    def __init__(self, contents: Contents, at_hand: Mask, fine: Extractor, needs_bank: bool) -> None:
        self._contents, self._fine, self._needs_bank = contents, fine, needs_bank
        self._ids, labels = contents.catalogue.content_ids, contents.labels()
        self._is_background = labels == contents.background
        self._is_subject = (labels != UNLABELLED) & ~self._is_background
        self._at_hand = at_hand & contents.shown
        self._images = int(np.count_nonzero(self._at_hand))
        self._has_unlabelled = bool((self._at_hand & (labels == UNLABELLED)).any())

    def is_due(self, finder: Finder | None) -> bool:
        # Without the background's files, as on another computer, a new finder would be a worse one.
        if not self._images or (
            finder and self._is_background.any() and not self._count(self._is_background)
        ):
            return False
        return (
            finder is None
            or self._bank_is_due(finder)
            or _has_grown(self._count(self._is_subject), len(finder.subject_examples), _MOST_SUBJECTS)
            or self._images >= 2 * finder.images
        )

    def job(self, old: Finder | None, frames: SessionFrames, cache: Cache) -> Job[Finder]:
        background = self._spread(self._is_background, _MOST_BACKGROUND)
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
        bank_is_due = self._needs_bank if old is None else self._bank_is_due(old)
        base = old or Finder(False, None, self._fine.space, 1.0, owners[:0], owners[:0], 0)
        base = replace(base, subject_examples=self._ids[subjects], images=self._images)
        fine, examples = self._fine, self._ids[background]

        def make(on_progress: OnProgress) -> Finder:
            finder = replace(base, moves=subjects_move(cache, *for_motion))
            if bank_is_due and (learnt := learn_background(fine, for_bank[0], for_bank[1], on_progress)):
                bank, usual = learnt
                finder = replace(
                    finder, bank=bank, usual=usual, space=fine.space, background_examples=examples
                )
            if finder.bank and len(background) and not finder.moves:
                small = subjects_are_small(fine, finder.bank, finder.usual, for_size, on_progress)
                return replace(finder, small=small)
            return replace(finder, small=True)

        return make

    def _bank_is_due(self, finder: Finder) -> bool:
        if not self._needs_bank:
            return False
        if finder.bank is None or finder.space != self._fine.space:
            return True
        used, count = finder.background_examples, self._count(self._is_background)
        if len(used):
            still_background = np.isin(used, self._ids[self._is_background]).all()
            return not still_background or _has_grown(count, len(used), _MOST_BACKGROUND)
        holds_subject = (
            self._has_unlabelled and np.isin(self._ids[self._is_subject], finder.bank.owners).any()
        )
        return bool(count or holds_subject or self._images >= 2 * finder.images)

    def _count(self, items: Mask) -> int:
        return len(np.unique(self._ids[items & self._at_hand]))

    def _sample(self, items: Mask) -> Ints:
        return self._contents.catalogue.distinct(np.flatnonzero(items & self._at_hand))

    def _spread(self, items: Mask, count: int) -> Ints:
        """Some of them, from as many events as there are."""
        rows = self._sample(items)
        firsts = np.unique(self._contents.grouping.event[rows], return_index=True)[1]
        return rows[np.argsort(~np.isin(np.arange(len(rows)), firsts), kind="stable")[:count]]


def _has_grown(count: int, used: int, most: int) -> bool:
    return used < most and count > used and count >= _GROWTH * used
