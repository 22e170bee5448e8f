"""A session's state as its users see it: the snapshot, the files and the results."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from operator import attrgetter
from pathlib import Path

import numpy as np

from fsosr.arrays import Floats, Ints
from fsosr.methods.recogniser import Verdicts
from fsosr.results import Result, Status
from fsosr.session.intake.checks import Checks
from fsosr.session.recognising.recognition import Recognition
from fsosr.session.recognising.supply import Supply
from fsosr.session.snapshot import CODE, NO_CLASS, STATUSES, WAITING, Files, Snapshot
from fsosr.session.storage.catalogue import Image, prefix, without_collecting
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.ledger import UNDECIDED

_NO_THRESHOLD = 0.5
"""Shown while there is no class, and so no recogniser to choose one."""
_EPOCH, _SECOND, _NO_DATE = datetime(1970, 1, 1), timedelta(seconds=1), np.iinfo(np.int64).min


class View:
    def __init__(self, contents: Contents, supply: Supply, recognition: Recognition, checks: Checks) -> None:
        self._contents, self._supply, self._recognition, self._checks = (
            contents,
            supply,
            recognition,
            checks,
        )
        self._catalogue, self._ledger = contents.catalogue, contents.ledger
        self._snapshot: Snapshot | None = None
        self._rows: tuple[int, Ints] = -1, np.empty(0, int)
        self._files_revision = 0

    def snapshot(self) -> Snapshot:
        """The state now, by the model that answers now. It neither fits nor reads an image."""
        self._recognition.judgement()
        revision = self._recognition.revision + self._checks.revision
        if self._snapshot is None or self._snapshot.revision != revision:
            self._snapshot = self._take(revision)
        return self._snapshot

    def files(self) -> Files:
        ids = self._shown()
        rows = [self._catalogue.images[id_] for id_ in ids.tolist()]
        texts = [list(map(attrgetter(name), rows)) for name in ("relative", "digest", "note")]
        size, width, height = (
            np.fromiter(map(attrgetter(name), rows), np.int64) for name in ("size", "width", "height")
        )
        # numpy's own conversion of dates takes five times as long.
        seconds = ((row.taken - _EPOCH) // _SECOND if row.taken else _NO_DATE for row in rows)
        taken = np.fromiter(seconds, np.int64).view("datetime64[s]")
        folder = self._catalogue.folder_ids[ids]
        return Files(
            self._files_revision, ids, folder, texts[0], texts[1], texts[2], taken, size, width, height
        )

    @without_collecting()
    def results(self, folder: Path | None = None) -> dict[int, Result]:
        """Each image's result by its id, in order of path; with a folder, of the files that are in it now."""
        snapshot = self.snapshot()
        names = {info.id: info.name for info in snapshot.classes}
        images = [self._catalogue.images[id_] for id_ in snapshot.ids.tolist()]
        places = list(map(self._catalogue.place, images))
        columns = snapshot.status, snapshot.label, snapshot.best, snapshot.confidence, snapshot.unknown
        rows = list(zip(*(column.tolist() for column in columns), strict=True))
        start = prefix(folder) if folder else ""
        results = {}
        for row in sorted(range(len(images)), key=places.__getitem__):
            image = images[row]
            if folder is None:
                results[image.id] = _result(snapshot.folders[image.folder].path, image, names, *rows[row])
            elif places[row].startswith(start) and not image.missing:
                image = image._replace(relative=places[row].removeprefix(start))
                results[image.id] = _result(folder, image, names, *rows[row])
        return results

    def _shown(self) -> Ints:
        ids = np.flatnonzero(self._contents.shown)
        if self._rows[0] != self._catalogue.revision or not np.array_equal(self._rows[1], ids):
            self._rows = self._catalogue.revision, ids
            self._files_revision += 1
        return ids

    def _take(self, revision: int) -> Snapshot:
        judgement = self._recognition.judgement()
        recogniser, judged = judgement.recogniser, judgement.judged
        ids, ledger, classes = self._shown(), self._ledger, self._ledger.classes
        verdicts = judgement.on(ids)
        automatic = recogniser.threshold if recogniser else _NO_THRESHOLD
        threshold = ledger.setting("threshold", automatic)
        status, label = _suggestions(verdicts, threshold, list(classes))
        status[~judged[ids]] = WAITING
        status[self._catalogue.stamps[ids] == 0] = CODE[Status.UNREADABLE]
        own_status, own_label = (column[ids] for column in ledger.labels(len(self._catalogue)))
        status = np.where(own_status == UNDECIDED, status, own_status).astype(np.uint8)
        label = np.where(own_status == UNDECIDED, label, own_label).astype(np.int32)
        confidence = np.where(status == CODE[Status.CONFIRMED], 1.0, verdicts.confidence)
        outvoted = (status == CODE[Status.ACCEPTED]) & (label != verdicts.best) & judged[ids]
        confidence[outvoted] = self._chance_of(ids[outvoted], label[outvoted])
        return Snapshot(
            revision=revision,
            files_revision=self._files_revision,
            ids=ids,
            status=status,
            label=label,
            best=np.where(np.isin(verdicts.best, list(classes)), verdicts.best, NO_CLASS).astype(np.int32),
            confidence=confidence,
            unknown=verdicts.unknown,
            missing=self._catalogue.missing[ids],
            classes=tuple(classes.values()),
            folders=tuple(self._catalogue.folders),
            threshold=threshold,
            automatic_threshold=automatic,
            threshold_is_manual=ledger.setting("threshold") is not None,
            method=self._recognition.planner.name,
            answering=self._recognition.model.name,
            backbone=self._supply.backbone,
            runtime=self._supply.runtime,
            frozen=self._recognition.frozen,
            retrained=self._recognition.planner.retrained is not None,
            stranded=self._recognition.stranded(),
            behind=self._checks.behind(),
            undo=ledger.done[-1].title if ledger.done else "",
            redo=ledger.undone[-1].title if ledger.undone else "",
        )

    def _chance_of(self, ids: Ints, class_ids: Ints) -> Floats:
        recogniser = self._recognition.judgement().recogniser
        if recogniser is None or not len(ids):
            return np.full(len(ids), np.nan)
        chances, _ = recogniser.chances(self._recognition.embedding.vectors[ids])
        is_own = recogniser.classes == class_ids[:, None]
        return np.where(is_own.any(axis=1), (chances * is_own).sum(axis=1), np.nan)


def _suggestions(verdicts: Verdicts, threshold: float, class_ids: list[int]) -> tuple[Ints, Ints]:
    """The status codes and labels that the verdicts give to images that the user has not labelled."""
    fits = (verdicts.unknown <= threshold) & np.isin(verdicts.best, class_ids)
    return np.where(fits, CODE[Status.SUGGESTED], CODE[Status.UNKNOWN]), np.where(
        fits, verdicts.best, NO_CLASS
    )


def _result(
    root: Path,
    image: Image,
    names: Mapping[int, str],
    status: int,
    label: int,
    best: int,
    confidence: float,
    unknown: float,
) -> Result:
    """An image's row of the CSV. NaN, which differs from itself, stands for no score."""
    return Result(
        root,
        image.relative,
        Status.UNKNOWN if status == WAITING else STATUSES[status],
        names.get(label, ""),
        names.get(best, ""),
        confidence if confidence == confidence else None,
        unknown if unknown == unknown else None,
        image.note,
        image.taken,
        image.missing,
        image.digest,
    )
