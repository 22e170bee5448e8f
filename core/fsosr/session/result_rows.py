"""A snapshot as results: a row for each item, as the CSV and the exports have it."""

from pathlib import Path

import numpy as np

from fsosr.arrays import Floats, Ints, Mask
from fsosr.bulk import without_collecting
from fsosr.images.region import Region
from fsosr.labels import Rank
from fsosr.results import FITS_A_NEWER_CLASS, FROM_NAME, NO_OBJECTS_FOUND, Origin, Result, Status
from fsosr.scenes.frames import as_times
from fsosr.session.snapshot import STATUSES, Snapshot
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.places import prefix
from fsosr.session.storage.rows import Role

_STATUS_OF_CODE = np.array([*STATUSES, Status.UNKNOWN], object)
"""An item that is waiting for its features counts as unknown."""

_RANKS = {rank.value: rank for rank in Rank}
_SUBJECT_ORIGINS = {False: Origin.FOUND, True: Origin.DRAWN}


@without_collecting()
def list_results(snapshot: Snapshot, contents: Contents, folder: Path | None) -> dict[int, Result]:
    """By item id, in order of path. With a folder, those of the files that are in it now, relative to it."""
    catalogue, ids = contents.catalogue, snapshot.ids.tolist()
    files = list(map(catalogue.file_of, ids))
    places = list(map(catalogue.place, files))
    start = prefix(folder) if folder else ""
    rows = sorted(range(len(files)), key=places.__getitem__)
    if folder:
        rows = [row for row in rows if places[row].startswith(start) and not files[row].missing]

    statuses = _STATUS_OF_CODE[snapshot.status].tolist()
    labels, best = _names(snapshot, snapshot.label), _names(snapshot, snapshot.best)
    confidence, unknown, subject = map(
        _scores, (snapshot.confidence, snapshot.unknown, snapshot.subject_score)
    )
    is_background = snapshot.is_background.tolist()
    remarks, boxes = _remarks(snapshot, contents.unboxed[snapshot.ids]), _boxes(snapshot)
    grouping = contents.grouping[snapshot.ids]
    (cameras, events), stations = grouping.names(), grouping.station_names()
    times, doubtful = as_times(grouping.time).tolist(), grouping.doubtful.tolist()
    deployments = grouping.deployment.tolist()

    ranks, finished = list(map(_RANKS.__getitem__, snapshot.rank.tolist())), snapshot.finished.tolist()
    searched = snapshot.searched.tolist()
    origins = [
        box and _SUBJECT_ORIGINS[is_drawn]
        for box, is_drawn in zip(boxes, snapshot.box_corrected.tolist(), strict=True)
    ]
    results = {}
    for row in rows:
        file = files[row]
        home = snapshot.folders[file.folder]
        results[ids[row]] = Result(
            folder or home.path,
            places[row].removeprefix(start) if folder else file.relative,
            statuses[row],
            labels[row],
            best[row],
            confidence[row],
            unknown[row],
            "; ".join(filter(None, (file.note, remarks[row]))) if row in remarks else file.note,
            times[row],
            file.missing,
            file.digest,
            subject_score=subject[row],
            box=boxes[row],
            is_background=is_background[row],
            camera=cameras[row],
            event=events[row],
            station=stations[row],
            deployment=deployments[row],
            has_doubtful_time=doubtful[row],
            seconds=file.seconds,
            ranges=catalogue.ranges.get(file.depth, ()),
            scanned=bool(folder) or home.scanned,
            image_size=(file.width, file.height),
            rank=ranks[row],
            origin=origins[row],
            finished=finished[row],
            searched=searched[row],
            fields=snapshot.fields.get(ids[row]) or {},
        )
    for item in results.keys() & catalogue.boxes.keys():
        if box := contents.box(item) or contents.proposal(item):
            result = results[item]
            result.object_id, result.box, result.subject_score = item, catalogue.boxes[item], box.score
            result.origin, result.is_main = box.origin, box.role is Role.MAIN
    return results


def _names(snapshot: Snapshot, class_ids: Ints) -> list[str]:
    names = {info.id: info.name for info in snapshot.classes}
    return [names.get(class_id, "") for class_id in class_ids.tolist()]


def _remarks(snapshot: Snapshot, unboxed: Mask) -> dict[int, str]:
    """By row, for the results that their scores do not explain."""
    [background] = _names(snapshot, np.array([snapshot.background]))
    masks = {FROM_NAME: snapshot.from_name, f"not safely {background}": snapshot.not_safely_background}
    masks[FITS_A_NEWER_CLASS] = snapshot.reopened
    masks[NO_OBJECTS_FOUND] = snapshot.searched & unboxed
    return {row: remark for remark, mask in masks.items() for row in np.flatnonzero(mask).tolist()}


def _scores(values: Floats) -> list[float | None]:
    """NaN, which differs from itself, stands for no score."""
    return [value if value == value else None for value in values.tolist()]


def _boxes(snapshot: Snapshot) -> list[Region | None]:
    boxes: list[Region | None] = [None] * len(snapshot.ids)
    has_box = np.isfinite(snapshot.subject_box[:, 0]) & (snapshot.box_corrected | ~snapshot.is_background)
    edges = snapshot.subject_box[has_box].astype(float).round(4).tolist()
    for row, box in zip(np.flatnonzero(has_box).tolist(), edges, strict=True):
        boxes[row] = Region(*box)
    return boxes
