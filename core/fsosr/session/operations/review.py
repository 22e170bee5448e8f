"""What deserves the user's eye, by item id. The slow answers come as jobs."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from fsosr.arrays import Floats, Ints, Mask
from fsosr.features.cache import CachedFeatures
from fsosr.progress import Job, OnProgress, Progress
from fsosr.results import Status
from fsosr.review.batch import UnlikeBatch, unlike_batch
from fsosr.review.doubtful import doubtful_labels
from fsosr.review.duplicates import ANY_EVENT, duplicate_groups
from fsosr.review.groups import group_unknowns, groups_inside, rows_to_search
from fsosr.review.order import best_candidates, review_order, with_close_calls
from fsosr.scenes.grouping import NO_CAMERA
from fsosr.scenes.partitions import best_frames
from fsosr.session.operations.classes import Classes
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.snapshot import NO_CLASS


class Review(Operations):
    @operation(writes=False, uses_suggestions=True)
    def order(self, count: int) -> Ints:
        """The unlabelled images that are most useful to ask about, one for each event.

        Before them come those that were rejected before the class that they seem to fit was added.
        """
        ids, directions = self._project.recognition.directions()
        decided, events = self._project.contents.decided, self._project.contents.grouping.event
        snapshot = self._project.presenter.snapshot()
        reopened = snapshot.ids[snapshot.reopened][: max(count, 0)]
        if (count := count - len(reopened)) <= 0 or decided[ids].all():
            return reopened
        state = self._project.recognition.state
        verdicts = state.on(ids) if state.recogniser else None
        if verdicts and state.closed_set:
            # There is no new class to look for, so only the doubt between the classes counts.
            verdicts = verdicts._replace(unknown=np.zeros(len(ids)))
        labels = self._project.contents.labels()[ids]
        shown = np.searchsorted(snapshot.ids, ids)
        asked = best_frames(events[ids], snapshot.clarity[shown], ~decided[ids])
        answered = np.isin(events[ids], events[decided])
        rows = best_candidates(verdicts, snapshot.by_name, asked)[:count] if verdicts else ids[:0]
        asked[rows] = False
        for is_open in (asked & ~answered, asked & answered):
            if len(rows) < count and is_open.any():
                more = review_order(directions, verdicts, labels, is_open, count - len(rows))
                rows = np.concatenate([rows, more])
        passed = np.flatnonzero(asked & ~answered & snapshot.is_background[shown])
        scores, answers = snapshot.subject_score[shown[passed]], len(np.unique(events[decided]))
        return np.append(reopened, ids[with_close_calls(rows, passed, scores, answers, count)])

    @operation(writes=False, uses_suggestions=True)
    def similarity(self, item: int) -> tuple[Ints, Floats]:
        """The items that have features, ascending, and their cosines to this item; none if it has none."""
        ids, directions = self._project.recognition.directions()
        if item not in ids:
            return ids[:0], np.empty(0, np.float32)
        return ids, directions @ directions[np.searchsorted(ids, item)]

    @operation(writes=False, uses_suggestions=True)
    def groups(self) -> Job[list[Ints]]:
        """Likely new classes, with their typical images first.

        The groups of unknown images come first, by size. Rejected images help to find them, but are left out
        of them, so that naming a group overwrites no answer. Then come a few groups of suggested images that
        are unlike their class's examples.
        """
        recognition, snapshot = self._project.recognition, self._project.presenter.snapshot()
        ids = self._by_content(recognition.judged_ids())
        rows = np.searchsorted(snapshot.ids, ids)
        fits_none, rejected = (
            snapshot.has(Status.UNKNOWN, Status.REJECTED)[rows],
            snapshot.has(Status.REJECTED)[rows],
        )
        suggested = np.where(snapshot.has(Status.SUGGESTED)[rows], snapshot.label[rows], NO_CLASS)
        labels, unknown = self._project.contents.labels()[ids], snapshot.unknown[rows]
        # A job travels to another process, so it takes only the rows that it will look at.
        needed = fits_none | rows_to_search(labels, suggested, unknown)
        centre = recognition.directions()[1].mean(axis=0) if len(ids) else 0.0
        columns = fits_none[needed], rejected[needed], labels[needed], suggested[needed], unknown[needed]
        return partial(_groups, ids[needed], recognition.state.directions(ids[needed]), centre, *columns)

    @operation(writes=False, uses_suggestions=True)
    def oddest(self, name: str) -> Ints:
        """The images that have this class, be it confirmed, accepted or suggested, the oddest first."""
        snapshot = self._project.presenter.snapshot()
        rows = np.flatnonzero(snapshot.label == Classes(self._project).named(name).id)
        return snapshot.ids[rows[np.argsort(-snapshot.oddness[rows], kind="stable")]]

    @operation(writes=False, uses_suggestions=True)
    def unlike_batch(self, items: Sequence[int]) -> UnlikeBatch | None:
        """Whether a recogniser that no longer learns flags far more of these items than it used to."""
        recognition = self._project.recognition
        state, ids = recognition.state, np.intersect1d(recognition.judged_ids(), items).astype(np.int64)
        if state.recogniser is None or state.learns:
            return None
        flagged = state.on(ids).unknown > state.recogniser.threshold
        return unlike_batch(flagged, self._project.contents.scenes[ids], state.recogniser.usually_flagged)

    @operation(writes=False, uses_suggestions=True)
    def doubtful(self) -> Job[list[tuple[int, int]]]:
        """The confirmed images that look mislabelled, worst first, each with the id of a likelier class.

        Those that the user has vouched for are left out, but still serve to check the others.
        """
        ids, labels = self._project.recognition.judged_ids(), self._project.contents.labels()
        ids = self._by_content(ids[labels[ids] >= 0])
        vouched = set(self._project.decisions.vouched())
        return partial(_doubtful, ids, self._project.recognition.state.directions(ids), labels[ids], vouched)

    @operation(writes=False)
    def duplicates(self, among: Ints | None = None) -> Job[list[Ints]]:
        """Groups of copies and near-identical images, largest first."""
        features, request = self._project.features, self._project.recognition.needs.whole_request()
        ids = np.flatnonzero(self._project.contents.shown & features.cached(request))
        ids = ids if among is None else np.intersect1d(ids, among)
        grouping = self._project.contents.grouping
        events = np.where(grouping.fixed & (grouping.camera != NO_CAMERA), grouping.event, ANY_EVENT)
        return partial(_duplicates, ids, events[ids], features.of(ids, request))

    def _by_content(self, ids: Ints) -> Ints:
        """In an order that does not depend on how the files were scanned."""
        return ids[np.argsort(self._project.catalogue.content_ids[ids], kind="stable")]


def _groups(
    ids: Ints,
    directions: Floats,
    centre: Floats | float,
    fits_none: Mask,
    rejected: Mask,
    labels: Ints,
    suggested: Ints,
    unknown: Floats,
    on_progress: OnProgress,
) -> list[Ints]:
    on_progress(Progress("Grouping unknowns"))
    groups = [np.flatnonzero(fits_none)[rows] for rows in group_unknowns(directions[fits_none], centre)]
    outside = sorted((ids[rows[~rejected[rows]]] for rows in groups), key=len, reverse=True)
    return list(filter(len, outside)) + [
        ids[rows] for rows in groups_inside(directions, labels, suggested, unknown)
    ]


def _doubtful(
    ids: Ints, directions: Floats, labels: Ints, vouched: set[int], on_progress: OnProgress
) -> list[tuple[int, int]]:
    on_progress(Progress("Checking labels"))
    doubts = [(int(ids[row]), int(other)) for row, other in doubtful_labels(directions, labels)]
    return [(image, other) for image, other in doubts if image not in vouched]


def _duplicates(ids: Ints, events: Ints, cached: CachedFeatures, on_progress: OnProgress) -> list[Ints]:
    tokens = []
    for rows, features in cached.blocks():
        on_progress(Progress("Finding duplicates", rows.start, len(ids)))
        tokens.append(features.class_token.copy())
    return [ids[rows] for rows in duplicate_groups(np.concatenate(tokens), events)] if tokens else []
