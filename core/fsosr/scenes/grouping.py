"""Every file's camera and event, with their names."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fsosr.arrays import Ints, Mask
from fsosr.scenes.events import DEFAULT_GAP, find_events, fixed_views, in_sequence
from fsosr.scenes.frames import NO_TIME, Frames, Source

NO_CAMERA = -1


class Root(NamedTuple):
    """A folder that the user gave. One that is not `scanned` holds examples, and is no camera's."""

    name: str
    scanned: bool


@dataclass(frozen=True)
class Grouping:
    """A row for each file. A copy has the values of its original.

    camera: an index into `cameras`, or NO_CAMERA for a file with neither a time nor a burst around it.
    fixed: whether the file is from a camera that stands still, like a trail camera or one over a line.
    event: shared by the frames of one event; every file has one. It is also the file's scene.
    number: the event's number among its camera's, from 1, in the order taken.
    place: the frame's position in its event, from 0.
    original: the file's own row, unless it is a copy of another.
    """

    cameras: tuple[str, ...]
    camera: Ints
    fixed: Mask
    event: Ints
    number: Ints
    place: Ints
    original: Ints

    def __getitem__(self, rows: Ints) -> "Grouping":
        """Of these ascending rows, which must include the original of each."""
        original = np.searchsorted(rows, self.original[rows])
        camera, event, number, place = (
            self.camera[rows],
            self.event[rows],
            self.number[rows],
            self.place[rows],
        )
        return Grouping(self.cameras, camera, self.fixed[rows], event, number, place, original)

    @cached_property
    def sizes(self) -> Ints:
        """How many frames each file's event has."""
        return np.bincount(self.event, self.original == np.arange(len(self.event))).astype(np.int32)[
            self.event
        ]

    @cached_property
    def has_events(self) -> bool:
        """Whether any event has more than one frame."""
        return bool(self.place.any())

    @cached_property
    def first(self) -> Ints:
        """The row of the first frame of each file's event."""
        first = np.zeros(self.event.max(initial=0) + 1, np.int32)
        first[self.event[self.place == 0]] = self.original[self.place == 0]
        return first[self.event]

    def frames(self, row: int) -> Ints:
        """The rows of that file's event in the order taken, without copies."""
        rows = np.flatnonzero(self.event == self.event[row])
        rows = rows[self.original[rows] == rows]
        return rows[np.argsort(self.place[rows])]

    def camera_name(self, row: int) -> str:
        return "" if self.camera[row] == NO_CAMERA else self.cameras[self.camera[row]]

    def event_name(self, row: int) -> str:
        return _event_name(self.camera_name(row), int(self.number[row]))

    def names(self) -> tuple[list[str], list[str]]:
        """Every file's camera and event by name, or "" for one without a camera."""
        cameras = list(map((*self.cameras, "").__getitem__, self.camera.tolist()))
        return cameras, list(map(_event_name, cameras, self.number.tolist()))


def group_frames(
    frames: Frames, usable: Mask, sources: Sequence[Source], roots: Sequence[Root], gap: float = DEFAULT_GAP
) -> Grouping:
    """The result does not depend on the order of the rows. A file that is not `usable` stays on its own."""
    frames = frames.copy()
    ranked = _ranked(sources, roots, np.bincount(frames["source"][usable], minlength=len(sources)))
    frames["source"] = np.argsort(ranked)[frames["source"]]
    sources = [sources[number] for number in ranked]

    rows = np.flatnonzero(usable)[in_sequence(frames[usable])]
    _, first, same = np.unique(frames["picture"][rows], return_index=True, return_inverse=True)
    original = np.arange(len(frames))
    original[rows] = rows[first][same]
    rows = rows[np.sort(first)]
    frames = frames[rows]

    event = find_events(frames, gap)
    _, starts, sizes = np.unique(event, return_index=True, return_counts=True)
    # An event that was sorted into several folders belongs to the one that ranks first.
    source = frames["source"][starts]
    is_camera = np.zeros(len(sources), bool)
    is_camera[source[(sizes > 1) | (frames["milliseconds"][starts] != NO_TIME)]] = True
    is_camera &= np.array([roots[each.root].scanned for each in sources], bool)
    names = _names([each for each, kept in zip(sources, is_camera, strict=True) if kept], roots)
    cameras, camera_of = sorted(names), np.full(len(sources), NO_CAMERA)
    camera_of[is_camera] = np.argsort(sorted(range(len(names)), key=names.__getitem__))

    def spread(values: Ints | Mask, others: Ints | int) -> Ints:
        column = np.empty(len(original), np.int32)
        column[:], column[rows] = others, values
        return column[original]

    return Grouping(
        tuple(cameras),
        camera=spread(camera_of[source][event], NO_CAMERA),
        fixed=spread(fixed_views(frames, event), 0) > 0,
        event=spread(event, len(sizes) + np.arange(len(original))),
        number=spread(1 + places_in(source, starts)[event], 0),
        place=spread(places_in(event, frames["milliseconds"]), 0),
        original=original,
    )


def _event_name(camera: str, number: int) -> str:
    return camera and f"{camera} #{number}"


def _ranked(sources: Sequence[Source], roots: Sequence[Root], sizes: Ints) -> list[int]:
    """The sources' numbers, starting with the likeliest to be where a camera put its frames."""

    def rank(number: int) -> tuple[object, ...]:
        root = roots[sources[number].root]
        return not root.scanned, -sizes[number], root.name, sources[number][1:]

    return sorted(range(len(sources)), key=rank)


def places_in(groups: Ints, keys: Ints) -> Ints:
    """Each row's position within its group, by key and then by row."""
    order = np.lexsort((keys, groups))
    places = np.empty(len(groups), np.int64)
    places[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return places


def _names(sources: Sequence[Source], roots: Sequence[Root]) -> list[str]:
    """Each camera's folder, with as much more as tells it from the others."""
    names = [source.folder or roots[source.root].name or "/" for source in sources]
    in_root = [f"{roots[each.root].name}/{each.folder}".rstrip("/") for each in sources]
    roots_of = Counter(
        name for name, _ in {(name, each.root) for name, each in zip(names, sources, strict=True)}
    )
    names = [long if roots_of[name] > 1 else name for name, long in zip(names, in_root, strict=True)]
    uses = Counter(names)
    names = [
        f"{name} ({detail})" if uses[name] > 1 and (detail := each.device or each.maker) else name
        for name, each in zip(names, sources, strict=True)
    ]
    uses.clear()
    for index, name in enumerate(names):
        uses[name] += 1
        if uses[name] > 1:
            names[index] = f"{name} ({uses[name]})"
    return names
