"""Every file's camera, event, deployment and true time, with their names."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fsosr.arrays import Ints, Mask
from fsosr.scenes.clocks import count_resets, date_clips, doubtful_times
from fsosr.scenes.events import DEFAULT_GAP, NO_STATION, find_events, fixed_views, in_sequence
from fsosr.scenes.frames import NO_TIME, Frames, FrameSource, Root
from fsosr.scenes.partitions import join, members, places_in
from fsosr.scenes.stations import NO_DEPLOYMENT, Deployment, corrected, find_deployments, outside

NO_CAMERA = -1
_COLUMNS = (
    *("camera", "fixed", "event", "burst", "scene"),
    *("event_camera", "number", "place", "deployment", "time", "doubtful"),
)


@dataclass(frozen=True, eq=False)
class Grouping:
    """A row for each file. A copy has the values of its original.

    camera: an index into `cameras`, or NO_CAMERA for a file with neither a time nor a burst around it.
    fixed: whether the file is from a camera that stands still, like a trail camera or one over a line.
    event: shared by the frames of one event; every file has one.
    burst: shared by those frames of an event that show one view, and so can be compared with each other.
    scene: shared by events that hold the same picture too. It stands for their content, not their rows.
    event_camera: the camera that the event is named after, since two at one station may share it.
    number: the event's number among that camera's, from 1, in the order taken.
    place: the frame's position in its event, from 0.
    deployment: an index into `deployments`, or NO_DEPLOYMENT for a file outside the scanned folders.
    time: in milliseconds, corrected by the deployment's clock offset; NO_TIME if it is not known.
    doubtful: whether that time is implausible, or outside the deployment.
    original: the file's own row, unless it is a copy of another.
    """

    cameras: tuple[str, ...]
    deployments: tuple[Deployment, ...]
    camera: Ints
    fixed: Mask
    event: Ints
    burst: Ints
    scene: Ints
    event_camera: Ints
    number: Ints
    place: Ints
    deployment: Ints
    time: Ints
    doubtful: Mask
    original: Ints

    def __getitem__(self, rows: Ints) -> "Grouping":
        """Of these ascending rows, which must include the original of each."""
        columns = {name: getattr(self, name)[rows] for name in _COLUMNS}
        return replace(self, **columns, original=np.searchsorted(rows, self.original[rows]))

    @cached_property
    def sizes(self) -> Ints:
        """How many frames each file's event has."""
        is_frame = self.original == np.arange(len(self.event))
        return np.bincount(self.event, is_frame).astype(np.int32)[self.event]

    @cached_property
    def has_events(self) -> bool:
        """Whether any event has more than one frame."""
        return bool(self.place.any())

    def frames(self, row: int) -> Ints:
        """The rows of that file's event in the order taken, without copies."""
        rows = np.flatnonzero(self.event == self.event[row])
        rows = rows[self.original[rows] == rows]
        return rows[np.argsort(self.place[rows])]

    def camera_name(self, row: int) -> str:
        return "" if self.camera[row] == NO_CAMERA else self.cameras[self.camera[row]]

    def event_name(self, row: int) -> str:
        return _event_name((*self.cameras, "")[self.event_camera[row]], int(self.number[row]))

    def station_names(self) -> list[str]:
        """Every file's station, or "" for one outside the scanned folders."""
        stations = (*(each.station for each in self.deployments), "")
        return list(map(stations.__getitem__, self.deployment.tolist()))

    def names(self) -> tuple[list[str], list[str]]:
        """Every file's camera and event by name, or "" for one without a camera."""
        name_of = (*self.cameras, "").__getitem__
        events = map(_event_name, map(name_of, self.event_camera.tolist()), self.number.tolist())
        return list(map(name_of, self.camera.tolist())), list(events)


def group_frames(
    frames: Frames,
    usable: Mask,
    sources: Sequence[FrameSource],
    roots: Sequence[Root],
    gap: float = DEFAULT_GAP,
    deployments: Sequence[Deployment] = (),
    at_stations: bool = False,
) -> Grouping:
    """The result does not depend on the order of the rows. A file that is not `usable` stays on its own.

    `deployments` are those that the user has set. If the files were taken `at_stations`, time decides events.
    """
    frames = frames.copy()
    ranked = _ranked(sources, roots, np.bincount(frames["source"][usable], minlength=len(sources)))
    frames["source"] = np.argsort(ranked)[frames["source"]]
    sources = [sources[number] for number in ranked]

    rows = np.flatnonzero(usable)[in_sequence(frames[usable])]
    original, pictures = np.arange(len(frames)), frames["picture"].astype(np.int64)
    original[rows] = rows[_originals(pictures[rows], frames["milliseconds"][rows])]
    rows = rows[original[rows] == rows]
    times, frames = frames["milliseconds"], frames[rows]

    date_clips(frames)
    frames["resets"] = count_resets(frames)
    deployments, deployment = find_deployments(frames, sources, roots, deployments)
    offsets = np.array([*(each.clock_offset for each in deployments), 0])
    frames["milliseconds"] = corrected(frames["milliseconds"], offsets[deployment])
    if frames["resets"].any() or frames["length"].any() or offsets.any():
        order = in_sequence(frames)
        rows, frames, deployment = rows[order], frames[order], deployment[order]
    doubtful = _doubtful(frames, deployments, deployment)
    stations = np.unique([each.station for each in deployments], return_inverse=True)[1]
    station = np.append(stations if at_stations else np.full(len(stations), NO_STATION), NO_STATION)
    event, burst = find_events(frames, gap, station[deployment], doubtful)
    _, starts, sizes = np.unique(event, return_index=True, return_counts=True)
    # An event that was sorted into several folders belongs to the one that ranks first.
    source = frames["source"][starts]
    is_camera = np.zeros(len(sources), bool)
    is_camera[source[(sizes > 1) | (frames["milliseconds"][starts] != NO_TIME)]] = True
    _, burst_starts, bursts = np.unique(burst, return_index=True, return_inverse=True)
    own_source = frames["source"][burst_starts][bursts]
    is_camera[own_source[sizes[event] > 1]] = True
    is_camera &= np.array([roots[each.root].scanned for each in sources], bool)
    names = _names([each for each, kept in zip(sources, is_camera, strict=True) if kept], roots)
    cameras, camera_of = sorted(names), np.full(len(sources), NO_CAMERA)
    camera_of[is_camera] = np.argsort(sorted(range(len(names)), key=names.__getitem__))

    def spread(values: Ints | Mask, others: Ints | int, dtype: type = np.int32) -> Ints:
        column: Ints = np.empty(len(original), dtype)
        column[:], column[rows] = others, values
        return column[original]

    return Grouping(
        tuple(cameras),
        tuple(deployments),
        camera=spread(camera_of[own_source], NO_CAMERA),
        fixed=spread(fixed_views(frames, burst), 0) > 0,
        event=spread(event, len(sizes) + np.arange(len(original))),
        burst=spread(burst, len(rows) + np.arange(len(original))),
        scene=spread(_scenes(event, pictures[rows]), pictures, np.int64),
        event_camera=spread(camera_of[source][event], NO_CAMERA),
        number=spread(1 + places_in(source, starts)[event], 0),
        place=spread(places_in(event, frames["milliseconds"]), 0),
        deployment=spread(deployment, NO_DEPLOYMENT),
        time=spread(frames["milliseconds"], times, np.int64),
        doubtful=spread(doubtful, 0) > 0,
        original=original,
    )


def _doubtful(frames: Frames, deployments: Sequence[Deployment], deployment: Ints) -> Mask:
    doubtful = doubtful_times(frames)
    if any(each.start or each.end for each in deployments):
        for rows in members(deployment):
            if len(rows) and deployment[rows[0]] != NO_DEPLOYMENT:
                period = deployments[deployment[rows[0]]]
                # A time that the user's own dates bear out is right, however odd it looks.
                doubtful[rows] &= not (period.start and period.end)
                doubtful[rows] |= outside(frames["milliseconds"][rows], period) > 0
    return doubtful


def _originals(pictures: Ints, milliseconds: Ints) -> Ints:
    """For each row, the first that it is a copy of: the same picture, unless that has another time."""
    _, first, same, counts = np.unique(pictures, return_index=True, return_inverse=True, return_counts=True)
    originals, rows = first[same], np.flatnonzero(counts[same] > 1)
    timed = rows[milliseconds[rows] != NO_TIME]
    _, earliest, alike = np.unique(
        np.c_[same[timed], milliseconds[timed]], axis=0, return_index=True, return_inverse=True
    )
    # A copy that has lost its metadata gives way to one that has it.
    first[same[timed[::-1]]] = timed[::-1]
    originals[rows] = first[same[rows]]
    originals[timed] = timed[earliest][alike]
    return originals


def _scenes(events: Ints, pictures: Ints) -> Ints:
    """For each frame, the lowest of the pictures that its event and any shared picture lead to."""
    order = np.argsort(pictures)
    shared = np.diff(pictures[order]) == 0
    scenes = join(len(events), events[order[:-1][shared]], events[order[1:][shared]])[events]
    lowest = np.full(len(events), np.iinfo(np.int64).max)
    np.minimum.at(lowest, scenes, pictures)
    return lowest[scenes]


def _event_name(camera: str, number: int) -> str:
    return camera and f"{camera} #{number}"


def _ranked(sources: Sequence[FrameSource], roots: Sequence[Root], sizes: Ints) -> list[int]:
    """The sources' numbers, starting with the likeliest to be where a camera put its frames."""

    def rank(number: int) -> tuple[object, ...]:
        root = roots[sources[number].root]
        return not root.scanned, -sizes[number], root.name, sources[number][1:]

    return sorted(range(len(sources)), key=rank)


def _names(sources: Sequence[FrameSource], roots: Sequence[Root]) -> list[str]:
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
