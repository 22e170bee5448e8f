"""Stations and their deployments, and which deployment each frame belongs to."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from fsosr.arrays import Ints
from fsosr.scenes.frames import NO_TIME, Frames, FrameSource, Root, milliseconds_of, without_card_folders
from fsosr.scenes.partitions import members

NO_DEPLOYMENT = -1
SCANNED_FOLDER = "."

_DATE_OR_CARD = re.compile(r"(19|20)\d\d[-_.]\d\d([-_.]\d\d)?( \(\d+\))?|DCIM", re.ASCII)
_BARE_DATE = re.compile(r"(19|20)\d\d([01]\d([0-3]\d)?)?", re.ASCII)

_Parts = tuple[str, ...]


class Deployment(NamedTuple):
    """A time during which a station had cameras, whose files lie in `folder`.

    folder: below the scanned folder. It starts with that folder's name if the session has several.
    start, end: in local time. Where they are None, the first and the last frame give them.
    utc_offset: how far local time is ahead of UTC, such as "+01:00".
    clock_offset: the seconds to add to the cameras' clocks to get local time.
    """

    station: str
    folder: str = ""
    latitude: float | None = None
    longitude: float | None = None
    start: datetime | None = None
    end: datetime | None = None
    utc_offset: str = ""
    clock_offset: float = 0


def find_deployments(
    frames: Frames, sources: Sequence[FrameSource], roots: Sequence[Root], given: Sequence[Deployment]
) -> tuple[list[Deployment], Ints]:
    """The `given` deployments and one for each other top folder, and each frame's index among them.

    Of several deployments with one folder, a frame belongs to the one whose time is nearest to its own.
    """
    by_folder: dict[_Parts, list[int]] = defaultdict(list)
    for index, each in enumerate(given):
        by_folder[_parts(without_card_folders(each.folder))].append(index)
    several_roots = len({root.path.partition("/")[0] for root in roots if root.scanned}) > 1
    deployments, indices = list(given), np.full(len(frames), NO_DEPLOYMENT, np.int32)
    usual: dict[Deployment, int] = {}
    for rows in filter(len, members(frames["source"])):
        source = sources[frames["source"][rows[0]]]
        if not roots[source.root].scanned:
            continue
        path = _parts(f"{roots[source.root].path}/{source.folder}") or ("/",)
        if candidates := _given_for(path, by_folder):
            distances = [_distance(frames["milliseconds"][rows], given[index]) for index in candidates]
            indices[rows] = np.array(candidates)[np.argmin(distances, axis=0)]
        else:
            indices[rows] = usual.setdefault(_usual(path, several_roots), len(given) + len(usual))
    return [*deployments, *usual], indices


def usual_station(path: Sequence[str]) -> str:
    """The station of a folder that no deployment names. `path` starts with the scanned folder's name."""
    return path[_top_folder(path)]


def outside(milliseconds: Ints, deployment: Deployment) -> Ints:
    """How long before its start or after its end each corrected time is; 0 within it or without a time."""
    start = milliseconds_of(deployment.start or datetime.min)
    # The end is given to the second.
    end = milliseconds_of(deployment.end or datetime.max) + 999
    known = np.where(milliseconds == NO_TIME, start, milliseconds)
    return np.abs(known - np.clip(known, start, end))


def corrected(milliseconds: Ints, clock_offsets: Ints | float) -> Ints:
    return milliseconds + (np.multiply(clock_offsets, 1000) * (milliseconds != NO_TIME)).astype(np.int64)


def _distance(milliseconds: Ints, deployment: Deployment) -> Ints:
    return outside(corrected(milliseconds, deployment.clock_offset), deployment)


def _given_for(path: _Parts, by_folder: dict[_Parts, list[int]]) -> list[int]:
    """The deployments whose folder is the deepest that holds the path.

    The path starts with the scanned folder's name.
    """
    # A row for a few loose files in the scanned folder must not claim every station that comes later.
    shallowest = 1 if _top_folder(path) == 0 or len(by_folder) == 1 else 2
    for depth in range(len(path), shallowest - 1, -1):
        if found := by_folder.get(path[:depth]) or by_folder.get(path[1:depth]):
            return found
    return []


def _usual(path: _Parts, several_roots: bool) -> Deployment:
    top = _top_folder(path)
    return Deployment(path[top], "/".join(path[0 if several_roots else 1 : top + 1]) or SCANNED_FOLDER)


def _top_folder(path: Sequence[str]) -> int:
    """The place of the first folder that is named neither after a date nor by a camera, or else 0."""
    places = [place for place, name in enumerate(path[1:], 1) if not _DATE_OR_CARD.fullmatch(name)]
    # A bare number may also be a station's, so it counts as a date only if a name follows below it.
    return next((place for place in places if not _BARE_DATE.fullmatch(path[place])), [*places, 0][0])


def _parts(folder: str) -> _Parts:
    return tuple(name for name in folder.split("/") if name not in ("", SCANNED_FOLDER))
