"""A session's state as its users see it: the snapshot, the files and the results."""

from collections.abc import Iterable
from operator import attrgetter
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_intdigest

from fsosr.arrays import Floats, Ints, Mask
from fsosr.features.devices import gpu_trouble
from fsosr.jobs import PARTS
from fsosr.labels import Rank
from fsosr.methods.recogniser import Verdicts
from fsosr.results import Result, Status
from fsosr.scenes.frames import as_times
from fsosr.scoring.labelling import Rule, decide
from fsosr.session.extracting.passes import Passes
from fsosr.session.intake.file_checks import FileChecks
from fsosr.session.recognising.pass_lines import describe_line
from fsosr.session.recognising.recognition import Recognition
from fsosr.session.recognising.state import Filtering, Mode, blank, fill, rows_of
from fsosr.session.result_rows import list_results
from fsosr.session.snapshot import CODE, NO_CLASS, UNDECIDED, WAITING, Files, Snapshot
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.feature_store import FeatureStore
from fsosr.session.storage.left_out import count_left_out
from fsosr.session.storage.memo import Memo


class Presenter:
    def __init__(
        self,
        contents: Contents,
        features: FeatureStore,
        recognition: Recognition,
        checks: FileChecks,
        passes: Passes,
    ) -> None:
        self._contents, self._catalogue, self._features = contents, contents.catalogue, features
        self._recognition, self._checks, self._passes = recognition, checks, passes
        self._snapshot = Memo[Snapshot]()

    def snapshot(self) -> Snapshot:
        """The labels as they are now, and the suggestions of the recogniser's present state."""
        revision = self._recognition.revision + self._recognition.state.revision + self._checks.revision
        return self._snapshot.get(revision, lambda: self._take(revision))

    def files(self) -> Files:
        ids = np.flatnonzero(self._contents.shown)
        rows = list(map(self._catalogue.file_of, ids.tolist()))
        relative, digest, note = (
            list(map(attrgetter(name), rows)) for name in ("relative", "digest", "note")
        )
        if ranges := self._catalogue.ranges:
            digest = [file.key(ranges) for file in rows]
        size, width, height = (
            np.fromiter(map(attrgetter(name), rows), np.int64) for name in ("size", "width", "height")
        )
        grouping = self._contents.grouping[ids]
        folder, boxes = self._catalogue.folder_ids[ids], np.full((len(ids), 4), np.nan, np.float32)
        for row in np.flatnonzero(self._catalogue.has_box[ids]).tolist():
            item = int(ids[row])
            boxes[row], digest[row] = self._catalogue.boxes[item], self._catalogue.thumbnail_key(item)
        return Files(
            self._files_revision(),
            ids,
            folder,
            relative,
            digest,
            note,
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

    def private(self, items: Iterable[int], known: Iterable[int] = ()) -> list[int]:
        """The positions in `items` of those that may show people.

        A person is easily missed, so the whole of such a scene counts. `known` are more items with people.
        """
        snapshot, scenes = self.snapshot(), self._contents.scenes
        with_people = scenes[np.append(snapshot.ids[snapshot.may_show_people], np.fromiter(known, np.int64))]
        return np.flatnonzero(np.isin(scenes[np.fromiter(items, np.int64)], with_people)).tolist()

    def _files_revision(self) -> int:
        version = repr((self._catalogue.revision, self._contents.grouped_by)).encode()
        return xxh3_64_intdigest(version + self._contents.shown.tobytes())

    def _boxed_subjects(self, background: int) -> Mask:
        """A box says that something is there, unless the user has confirmed some box as background."""
        is_object = self._catalogue.has_box
        return is_object & (background not in self._contents.labels()[is_object])

    def _take(self, revision: int) -> Snapshot:
        recognition, decisions = self._recognition, self._contents.decisions
        state, recipe, classes = recognition.state, recognition.recipe, decisions.classes
        ids = np.flatnonzero(self._contents.shown)
        judged, rule = recognition.judged[ids], recognition.rule
        verdicts, filtering = blank(Verdicts, len(ids)), blank(Filtering, len(ids))
        fill(verdicts, judged, state.on(ids[judged]))
        fill(filtering, judged, rows_of(state.filtering, ids[judged]))
        verdicts, is_flagged = self._decided(ids, rule, verdicts, filtering)
        status = np.where(is_flagged, CODE[Status.UNKNOWN], CODE[Status.SUGGESTED])
        label = np.where(is_flagged, NO_CLASS, verdicts.best)
        status[~judged & ~self._contents.unboxed[ids]] = WAITING
        status[self._catalogue.content_ids[ids] == 0] = CODE[Status.UNREADABLE]
        answers = self._contents.answers
        own_status, own_label, rank = answers.status[ids], answers.class_id[ids], answers.rank[ids]
        # What the recogniser suggests for an image that was rejected before that class was added.
        reopened = (own_status == CODE[Status.REJECTED]) & (status == CODE[Status.SUGGESTED])
        reopened &= verdicts.unknown <= rule.threshold
        reopened &= (rank == Rank.ANSWERED) & (label >= self._contents.next_classes[ids])
        status = np.where(own_status == UNDECIDED, status, own_status).astype(np.uint8)
        label = np.where(own_status == UNDECIDED, label, own_label).astype(np.int32)
        confidence = np.where(status == CODE[Status.CONFIRMED], 1.0, verdicts.confidence)
        outvoted = (status == CODE[Status.ACCEPTED]) & (label != verdicts.best) & judged
        confidence[outvoted] = self._chance_of(ids[outvoted], label[outvoted])
        background = self._background()
        boxes, corrected = recognition.subjects.boxes(ids)
        # An inspector checks a passed part by its most suspect place.
        if self._contents.job is not PARTS:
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
            searched=self._contents.searched[ids],
            proposed=answers.is_proposal[ids],
            fields=self._contents.all_fields(),
            source=self._contents.stored.source[answers.holder[ids]],
            source_names=decisions.source_names,
            subject_score=filtering.subject,
            motion=recognition.subjects.motion(ids),
            subject_box=boxes,
            box_corrected=corrected,
            classes=tuple(classes.values()),
            folders=tuple(self._catalogue.folders),
            threshold=rule.threshold,
            automatic_threshold=state.recogniser.threshold if state.recogniser else rule.threshold,
            threshold_is_manual=recognition.manual_threshold is not None,
            method=recipe.name,
            answering=state.model.name,
            backbone=recipe.preset,
            runtime=self._runtime(),
            gpu_trouble=gpu_trouble(),
            frozen=recognition.mode is not Mode.LIVE,
            retrained=recipe.retrained is not None or bool(recipe.tuning),
            tuning=state.model.space.tuning,
            advice=recipe.advice(confidence[status == CODE[Status.SUGGESTED]]),
            behind=self._passes.behind(),
            undo=decisions.done[-1].title if decisions.done else "",
            redo=decisions.undone[-1].title if decisions.undone else "",
            job=self._contents.job.name,
            event_gap=self._contents.event_gap,
            look=self._passes.close_look.state(),
            background=NO_CLASS if background is None else background,
            missed_share=rule.missed_share,
            flagged_share=rule.flagged_share,
            pass_line=describe_line(
                rule, state.recogniser, self._contents.job, is_flagged[judged & (own_status == UNDECIDED)]
            ),
            second=self._passes.vision_language.state(),
            finding=self._passes.finding.state(),
            by_name=state.learnt.by_name,
            people=self._contents.people,
            left_out=count_left_out(decisions, self._catalogue.outermost),
            stranded=state.stranded,
            outdated=recognition.is_outdated,
            closed_set=rule.closed_set,
            seems_closed=bool((status == CODE[Status.UNKNOWN]).any())
            and not rule.closed_set
            and recognition.flagged_answers.are_all_known(),
            heat_maps=state.model.method.heat_maps,
        )

    def _decided(
        self, ids: Ints, rule: Rule, verdicts: Verdicts, filtering: Filtering
    ) -> tuple[Verdicts, Mask]:
        """The verdicts with the classes that the rule gives, and which of them it flags."""
        recogniser, classes = self._recognition.state.recogniser, list(self._contents.decisions.classes)
        background = recogniser.background if recogniser and recogniser.background in classes else None
        is_boxed = background is not None and self._boxed_subjects(background)[ids]
        costs = np.where(is_boxed, 1, filtering.missed), np.where(is_boxed, 0, filtering.false_alarms)
        best, is_flagged = decide(rule, background, verdicts.best, filtering.named, verdicts.unknown, *costs)
        of_other = np.where(best == background, 1 - filtering.subject, filtering.named_confidence)
        confidence = np.where(best == verdicts.best, verdicts.confidence, of_other)
        return verdicts._replace(best=best, confidence=confidence), is_flagged | ~np.isin(best, classes)

    def _background(self) -> int | None:
        """The background class. A recogniser that no longer learns keeps the one that it was taught with.

        If it had none, the user's choice counts only if that is a class which the recogniser does not know.
        """
        chosen, learnt = self._contents.background, self._recognition.state.learnt
        if self._recognition.learns:
            return chosen
        if learnt.recogniser and learnt.recogniser.background is not None:
            return learnt.recogniser.background
        return None if learnt.recogniser and chosen in learnt.recogniser.classes else chosen

    def _runtime(self) -> str:
        recipe = self._recognition.recipe
        if not self._features.space_of(recipe.backbone):
            return "backbone not found"
        tuning = self._recognition.state.model.space.tuning
        first = self._features.extractor(recipe.backbone, tuning).description
        if not recipe.has_second:
            return first
        return f"{first}, with SigLIP" if recipe.second.space else f"{first}; SigLIP not found"

    def _chance_of(self, ids: Ints, class_ids: Ints) -> Floats:
        state = self._recognition.state
        if state.recogniser is None or not len(ids):
            return np.full(len(ids), np.nan)
        is_own = state.recogniser.classes == class_ids[:, None]
        return np.where(is_own.any(axis=1), (state.chances(ids) * is_own).sum(axis=1), np.nan)
