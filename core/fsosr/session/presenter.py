"""A session's state as its users see it: the snapshot, the files and the results."""

from operator import attrgetter
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_intdigest

from fsosr.arrays import Floats, Ints, Mask
from fsosr.features.devices import gpu_trouble
from fsosr.labels import Rank
from fsosr.methods.recogniser import Verdicts
from fsosr.results import Result, Status
from fsosr.scenes.frames import as_times
from fsosr.session.intake.file_checks import FileChecks
from fsosr.session.recognising.close.looker import Looker
from fsosr.session.recognising.recognition import Recognition
from fsosr.session.recognising.second_look import SecondLook
from fsosr.session.recognising.state import Mode, fill, no_verdicts
from fsosr.session.result_rows import list_results
from fsosr.session.snapshot import (
    CODE,
    DEFAULT_MISSED_SHARE,
    NO_CLASS,
    UNDECIDED,
    WAITING,
    Files,
    Snapshot,
)
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.feature_store import FeatureStore
from fsosr.session.storage.memo import Memo
from fsosr.subjects.background import Chances

_NO_THRESHOLD = 0.5
"""Shown while there is no class, and so no recogniser to choose one."""


class Presenter:
    def __init__(
        self,
        contents: Contents,
        features: FeatureStore,
        recognition: Recognition,
        checks: FileChecks,
        looker: Looker,
        second_look: SecondLook,
    ) -> None:
        self._contents, self._catalogue, self._features = contents, contents.catalogue, features
        self._recognition, self._checks, self._looker = recognition, checks, looker
        self._second_look = second_look
        self._snapshot = Memo[Snapshot]()

    def snapshot(self) -> Snapshot:
        """The labels as they are now, and the suggestions of the recogniser's present state."""
        revision = self._recognition.revision + self._recognition.state.revision + self._checks.revision
        return self._snapshot.get(revision, lambda: self._take(revision))

    def behind(self) -> int:
        """How many items have yet to be checked, read or looked at closely."""
        wanted = self._contents.shown_and(self._recognition.planner.negatives)
        unread = self._checks.behind(wanted, self._recognition.spaces.requests())
        return unread or self._looker.behind() or self._second_look.behind()

    def files(self) -> Files:
        ids = np.flatnonzero(self._contents.shown)
        rows = list(map(self._catalogue.file_of, ids.tolist()))
        texts = [list(map(attrgetter(name), rows)) for name in ("relative", "digest", "note")]
        size, width, height = (
            np.fromiter(map(attrgetter(name), rows), np.int64) for name in ("size", "width", "height")
        )
        grouping = self._contents.grouping[ids]
        folder, boxes = self._catalogue.folder_ids[ids], np.full((len(ids), 4), np.nan, np.float32)
        for row in np.flatnonzero(self._catalogue.has_box[ids]).tolist():
            item = int(ids[row])
            boxes[row], texts[1][row] = self._catalogue.boxes[item], self._catalogue.thumbnail_key(item)
        return Files(
            self._files_revision(),
            ids,
            folder,
            texts[0],
            texts[1],
            texts[2],
            as_times(grouping.time).astype("datetime64[s]"),
            self._catalogue.frames["length"][ids] > 0,
            size,
            width,
            height,
            grouping,
            self._catalogue.image_ids[ids],
            boxes,
        )

    def results(self, folder: Path | None = None) -> dict[int, Result]:
        """Each item's result by its id, in order of path; with a folder, of the files that are in it now."""
        return list_results(self.snapshot(), self._contents, folder)

    def _files_revision(self) -> int:
        version = repr((self._catalogue.revision, self._contents.grouped_by)).encode()
        return xxh3_64_intdigest(version + self._contents.shown.tobytes())

    def _boxed_subjects(self, background: int) -> Mask:
        """A box says that something is there, unless the user has confirmed some box as background."""
        is_object = self._catalogue.has_box
        return is_object & (background not in self._contents.labels()[is_object])

    def _take(self, revision: int) -> Snapshot:
        recognition, decisions = self._recognition, self._contents.decisions
        state, planner, classes = recognition.state, recognition.planner, decisions.classes
        ids = np.flatnonzero(self._contents.shown)
        judged, verdicts = recognition.judged[ids], no_verdicts(len(ids))
        fill(verdicts, judged, state.on(ids[judged]))
        automatic = state.recogniser.threshold if state.recogniser else _NO_THRESHOLD
        threshold = decisions.setting("threshold", automatic)
        status, label = _suggestions(verdicts, threshold, list(classes))
        chances, share = Chances.none(len(ids)), decisions.setting("missed_share", DEFAULT_MISSED_SHARE)
        fill(chances, judged, Chances._make(column[ids[judged]] for column in state.background))
        if (gate := state.learnt.gate) and gate.background in classes:
            chances.risk[self._boxed_subjects(gate.background)[ids]] = 1
            _pass_background(gate.background, chances, share, verdicts, status, label)
        status[~judged] = WAITING
        status[self._catalogue.content_ids[ids] == 0] = CODE[Status.UNREADABLE]
        answers = self._contents.answers
        own_status, own_label, rank = answers.status[ids], answers.class_id[ids], answers.rank[ids]
        # What the recogniser suggests for an image that was rejected before that class was added.
        reopened = (own_status == CODE[Status.REJECTED]) & (status == CODE[Status.SUGGESTED])
        reopened &= (rank == Rank.ANSWERED) & (label >= self._contents.next_classes[ids])
        status = np.where(own_status == UNDECIDED, status, own_status).astype(np.uint8)
        label = np.where(own_status == UNDECIDED, label, own_label).astype(np.int32)
        confidence = np.where(status == CODE[Status.CONFIRMED], 1.0, verdicts.confidence)
        outvoted = (status == CODE[Status.ACCEPTED]) & (label != verdicts.best) & judged
        confidence[outvoted] = self._chance_of(ids[outvoted], label[outvoted])
        background = self._background()
        boxes, corrected = self._looker.boxes(ids)
        boxes[(label == background) & ~corrected] = np.nan
        return Snapshot(
            revision=revision,
            files_revision=self._files_revision(),
            ids=ids,
            status=status,
            rank=rank,
            label=label,
            best=np.where(np.isin(verdicts.best, list(classes)), verdicts.best, NO_CLASS).astype(np.int32),
            confidence=confidence,
            unknown=verdicts.unknown,
            missing=self._catalogue.missing[ids],
            reopened=reopened,
            finished=self._contents.finished[ids],
            fields=self._contents.all_fields(),
            source=self._contents.stored.source[answers.holder[ids]],
            source_names=decisions.source_names,
            subject_score=chances.subject,
            motion=self._looker.motion(ids),
            subject_box=boxes,
            box_corrected=corrected,
            classes=tuple(classes.values()),
            folders=tuple(self._catalogue.folders),
            threshold=threshold,
            automatic_threshold=automatic,
            threshold_is_manual=decisions.setting("threshold") is not None,
            method=planner.name,
            answering=state.model.name,
            backbone=planner.preset,
            runtime=self._runtime(),
            gpu_trouble=gpu_trouble(),
            frozen=recognition.mode is not Mode.LIVE,
            retrained=planner.retrained is not None or bool(planner.tuning),
            advice=planner.advice,
            behind=self.behind(),
            undo=decisions.done[-1].title if decisions.done else "",
            redo=decisions.undone[-1].title if decisions.undone else "",
            job=self._contents.job.name,
            event_gap=self._contents.event_gap,
            look=self._looker.state(),
            background=NO_CLASS if background is None else background,
            missed_share=share,
            second=self._second_look.state(),
            by_name=state.learnt.by_name,
            stranded=state.stranded,
            outdated=recognition.is_outdated,
            heat_maps=state.model.method.heat_maps,
        )

    def _background(self) -> int | None:
        """A recogniser that no longer learns has the say on the classes that it knows, and on no others."""
        chosen, learnt = self._contents.background, self._recognition.state.learnt
        if self._recognition.learns:
            return chosen
        if learnt.gate:
            return learnt.gate.background
        return None if learnt.recogniser and chosen in learnt.recogniser.classes else chosen

    def _runtime(self) -> str:
        planner = self._recognition.planner
        if not self._features.space_of(planner.backbone):
            return "backbone not found"
        tuning = self._recognition.state.model.space.tuning
        first = self._features.extractor(planner.backbone, tuning).description
        if not planner.has_second:
            return first
        return f"{first}, with SigLIP" if planner.second.space else f"{first}; SigLIP not found"

    def _chance_of(self, ids: Ints, class_ids: Ints) -> Floats:
        state = self._recognition.state
        if state.recogniser is None or not len(ids):
            return np.full(len(ids), np.nan)
        is_own = state.recogniser.classes == class_ids[:, None]
        return np.where(is_own.any(axis=1), (state.chances(ids) * is_own).sum(axis=1), np.nan)


def _suggestions(verdicts: Verdicts, threshold: float, class_ids: list[int]) -> tuple[Ints, Ints]:
    """The status codes and labels that the verdicts give to items that the user has not labelled."""
    fits = (verdicts.unknown <= threshold) & np.isin(verdicts.best, class_ids)
    status = np.where(fits, CODE[Status.SUGGESTED], CODE[Status.UNKNOWN])
    return status, np.where(fits, verdicts.best, NO_CLASS)


def _pass_background(
    background: int, chances: Chances, share: float, verdicts: Verdicts, status: Ints, label: Ints
) -> None:
    """Give the background class, in place, to the items that are safely that, and to no others."""
    passed, doubted = chances.risk <= share, (chances.risk > share) & (verdicts.best == background)
    status[passed], label[passed] = CODE[Status.SUGGESTED], background
    verdicts.best[passed], verdicts.confidence[passed] = background, 1 - chances.subject[passed]
    status[doubted], label[doubted] = CODE[Status.UNKNOWN], NO_CLASS
