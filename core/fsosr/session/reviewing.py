"""What deserves the user's eye, by image id. The slow answers come as jobs."""

from functools import partial

import numpy as np

from fsosr.arrays import Floats, Ints
from fsosr.progress import Job, OnProgress, Progress
from fsosr.results import Status
from fsosr.review.doubtful import doubtful_labels
from fsosr.review.duplicates import duplicate_groups
from fsosr.review.groups import group_unknowns
from fsosr.review.order import review_order
from fsosr.session.recognising.recognition import Recognition
from fsosr.session.recognising.supply import Stored, Supply
from fsosr.session.snapshot import CODE
from fsosr.session.storage.contents import Contents
from fsosr.session.view import View


class Review:
    def __init__(self, contents: Contents, supply: Supply, recognition: Recognition, view: View) -> None:
        self._contents, self._supply, self._recognition, self._view = contents, supply, recognition, view
        self._directions: tuple[object, Floats] = None, np.empty(0)

    def order(self, count: int) -> Ints:
        """The unlabelled images that are most useful to ask about."""
        ids, directions = self._space()
        is_open = ~self._contents.decided[ids]
        if count <= 0 or not is_open.any():
            return ids[:0]
        judgement = self._recognition.judgement()
        verdicts = judgement.on(ids) if judgement.recogniser else None
        threshold = self._view.snapshot().threshold
        return ids[
            review_order(directions, verdicts, self._contents.labels()[ids], is_open, threshold, count)
        ]

    def similarity(self, image: int) -> Floats:
        """Each snapshot row's cosine to an image; NaN where either has no features."""
        ids, directions = self._space()
        cosines = np.full(len(self._contents.catalogue), np.nan, np.float32)
        if image in ids:
            cosines[ids] = directions @ directions[np.searchsorted(ids, image)]
        return cosines[self._view.snapshot().ids]

    def groups(self) -> Job[list[Ints]]:
        """Likely new classes among the unknown and rejected images: largest first, typical images first."""
        snapshot = self._view.snapshot()
        fits_none = np.isin(snapshot.status, [CODE[Status.UNKNOWN], CODE[Status.REJECTED]])
        ids = self._by_content(np.intersect1d(snapshot.ids[fits_none], self._recognition.judged_ids()))
        centre = self._space()[1].mean(axis=0) if len(ids) else 0.0
        return partial(_groups, ids, self._recognition.directions(ids), centre)

    def doubtful(self) -> Job[list[tuple[int, int]]]:
        """The confirmed images that look mislabelled, worst first, each with the id of a likelier class.

        Those that the user has vouched for are left out, but still serve to check the others.
        """
        ids, labels = self._recognition.judged_ids(), self._contents.labels()
        ids = self._by_content(ids[labels[ids] >= 0])
        vouched = set(self._contents.ledger.vouched())
        return partial(_doubtful, ids, self._recognition.directions(ids), labels[ids], vouched)

    def duplicates(self, among: Ints | None = None) -> Job[list[Ints]]:
        """Groups of copies and near-identical images, largest first."""
        ids = np.flatnonzero(self._contents.shown & self._supply.cached(patches=False))
        ids = ids if among is None else np.intersect1d(ids, among)
        return partial(_duplicates, ids, self._supply.stored(ids))

    def _space(self) -> tuple[Ints, Floats]:
        ids = self._recognition.judged_ids()
        state = self._recognition.model.fingerprint, self._contents.catalogue.revision, ids.tobytes()
        if self._directions[0] != state:
            self._directions = state, self._recognition.directions(ids)
        return ids, self._directions[1]

    def _by_content(self, ids: Ints) -> Ints:
        """In an order that does not depend on how the files were scanned."""
        return ids[np.argsort(self._contents.catalogue.stamps[ids], kind="stable")]


def _groups(ids: Ints, directions: Floats, centre: Floats | float, on_progress: OnProgress) -> list[Ints]:
    on_progress(Progress("Grouping unknowns"))
    return [ids[rows] for rows in group_unknowns(directions, centre)]


def _doubtful(
    ids: Ints, directions: Floats, labels: Ints, vouched: set[int], on_progress: OnProgress
) -> list[tuple[int, int]]:
    on_progress(Progress("Checking labels"))
    doubts = [(int(ids[row]), int(other)) for row, other in doubtful_labels(directions, labels)]
    return [(image, other) for image, other in doubts if image not in vouched]


def _duplicates(ids: Ints, stored: Stored, on_progress: OnProgress) -> list[Ints]:
    tokens = []
    for rows, features in stored.blocks():
        on_progress(Progress("Finding duplicates", rows.start, len(ids)))
        tokens.append(features.class_token.copy())
    return [ids[rows] for rows in duplicate_groups(np.concatenate(tokens))] if tokens else []
