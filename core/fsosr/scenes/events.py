"""Events: a camera's frames that follow each other closely and show one visit.

At a station, time decides. Elsewhere time is not enough, since parts on a line are seconds apart too, and
anywhere a clock can be stuck or absent. A camera then has events only if it takes bursts, or if its frames
resemble the next one far more than later ones.
"""

from typing import NamedTuple

import numpy as np

from fsosr.arrays import Floats, Ints, Mask
from fsosr.images.sketch import Sketches, difference
from fsosr.scenes.frames import NO_TIME, Frames, sketches_of
from fsosr.scenes.partitions import join

DEFAULT_GAP = 60.0
"""The longest pause within an event, in seconds."""
LONGEST_GAP = 86_400

_SAME_VIEW = 0.3
_SAME_VIEW_ELSEWHERE = 0.15
"""The most that two frames' sketches may differ: in one folder, and in two, which may be two cameras."""
_BURST_FRAMES, _BURST_SECONDS = 12, 2
_LONGEST_VISIT = 100
"""More frames than this without a pause are a stream, in which the clock does not tell visits apart."""
_LATER = 30
"""After this many frames, a camera is assumed to show something other than the same visit."""
_LEAST_SHARE = 0.35
"""A camera has events if this share of its successive frames look like one visit.

A camera that takes two frames per visit reaches a half.
"""
_FEW_FRAMES = 100
"""A folder with fewer frames, such as a class's examples, is judged mostly by its device's other folders."""
_FIRE_TOGETHER = 0.1
"""Two cameras watch one place if this share of the quieter one's events coincide with the other's."""
NO_STATION = -1


class Events(NamedTuple):
    """A number for each frame, from 0. A burst is the part of an event that shows one view."""

    event: Ints
    burst: Ints


def in_sequence(frames: Frames) -> Ints:
    """The rows of each source in the order taken: by the clock, else by the counter in the file's name."""
    timed = frames["milliseconds"] != NO_TIME
    series = np.zeros(len(frames), np.int64)
    series[~timed] = _series(frames[~timed])
    moment = np.where(timed, frames["milliseconds"], NO_TIME + series)
    return np.lexsort((frames["picture"], frames["counter"], moment, frames["resets"], frames["source"]))


def find_events(frames: Frames, gap: float, stations: Ints, doubtful: Mask) -> Events:
    """The frames are in sequence, and none is a copy of another. Some have a station, and a `doubtful` time.

    A frame on its own is an event of one, as every frame is with a gap of 0.
    """
    if len(frames) < 2 or gap <= 0:
        return Events(np.arange(len(frames)), np.arange(len(frames)))
    sketches, timed, pause = sketches_of(frames), frames["milliseconds"] != NO_TIME, _pauses(frames)
    follows = (np.diff(frames["source"]) == 0) & (np.diff(frames["resets"]) == 0)
    follows &= (timed[1:] == timed[:-1]) & (pause <= gap)
    run = _numbered(follows)
    length = np.bincount(run)[run]
    seconds = np.bincount(run[1:], (pause + frames["length"][:-1] / 1000) * follows, run[-1] + 1)[run]
    clock_runs = timed & (length <= _BURST_FRAMES * (seconds + 1))
    by_clock = clock_runs & (length <= _LONGEST_VISIT)
    at_station = by_clock & (stations != NO_STATION)

    change = difference(sketches[1:], sketches[:-1])
    same_view = change <= _SAME_VIEW
    persists = same_view & (change < _usual_change(sketches) / 2)
    in_burst = same_view & (clock_runs & (length <= _BURST_FRAMES))[1:] & (pause <= _BURST_SECONDS)
    has_events = at_station | (_share_by_source(frames, follows, persists | in_burst) >= _LEAST_SHARE)

    linked = np.where(by_clock[1:], same_view | _hides_view(sketches, follows), persists)
    bursts = _numbered(follows & linked & has_events[1:])
    bursts = _join_folders(frames, bursts, stations, np.flatnonzero(timed & has_events), gap)
    if not at_station.any():
        return Events(bursts, bursts)
    pairs = np.flatnonzero(follows & at_station[1:] & at_station[:-1])
    events = join(len(frames), bursts[pairs], bursts[pairs + 1])[bursts]
    events = _join_cameras(frames, events, stations, np.flatnonzero(at_station & ~doubtful), gap)
    return Events(np.unique(events, return_inverse=True)[1], bursts)


def fixed_views(frames: Frames, events: Ints) -> Mask:
    """Which frames are from a source that keeps showing the same view, within events or across them."""
    if len(frames) < 2:
        return np.zeros(len(frames), bool)
    stays = (np.diff(events) == 0) | (_usual_change(sketches_of(frames)) <= _SAME_VIEW_ELSEWHERE)
    return _share_by_source(frames, np.diff(frames["source"]) == 0, stays) >= _LEAST_SHARE


def _series(frames: Frames) -> Ints:
    """A key by which frames are sorted before their counters.

    It is their series of names if the source's counter repeats a number, and else 0.
    """
    order = np.lexsort((frames["counter"], frames["source"]))
    source, counter = frames["source"][order], frames["counter"][order]
    repeats = source[1:][(np.diff(source) == 0) & (np.diff(counter) == 0)]
    return frames["series"] * np.isin(frames["source"], repeats)


def _pauses(frames: Frames) -> Floats:
    """The seconds from the end of each frame or clip to the next; 0 between those without a time."""
    times = frames["milliseconds"]
    timed = (times[1:] != NO_TIME) & (times[:-1] != NO_TIME)
    return (np.diff(times) - frames["length"][:-1]) * timed / 1000


def _numbered(linked: Mask) -> Ints:
    """The number of each row's run, from whether each row is linked to the next."""
    return np.concatenate([[0], np.cumsum(~linked)])


def _usual_change(sketches: Sketches) -> Floats:
    """How much each pair of successive frames differs from frames well before or after it."""
    lag = min(_LATER, len(sketches) // 2)
    from_earlier = difference(sketches, np.roll(sketches, lag, axis=0))
    return np.minimum(from_earlier[:-1], np.roll(from_earlier, -lag)[1:])


def _hides_view(sketches: Sketches, follows: Mask) -> Mask:
    """The links on both sides of a frame that is the odd one out, as when an animal fills it."""
    odd = follows[1:] & follows[:-1] & (difference(sketches[2:], sketches[:-2]) <= _SAME_VIEW_ELSEWHERE)
    return np.append(odd, False) | np.append(False, odd)


def _share_by_source(frames: Frames, pairs: Mask, chosen: Mask) -> Floats:
    """For each frame, the share of its source's pairs that are chosen, drawn towards its device's share."""

    def count(groups: Ints, links: Mask) -> Ints:
        return np.bincount(groups[1:][links], minlength=groups.max() + 1)[groups]

    device, source = frames["device"], frames["source"]
    usual = count(device, pairs & chosen) / np.maximum(count(device, pairs), 1)
    return (count(source, pairs & chosen) + _FEW_FRAMES * usual) / (count(source, pairs) + _FEW_FRAMES)


def _join_folders(frames: Frames, events: Ints, stations: Ints, rows: Ints, gap: float) -> Ints:
    """Join the parts of events whose frames, among `rows`, were sorted into several folders.

    Two stations never share an event, because a record belongs to one station.
    """
    rows = rows[np.lexsort((frames["milliseconds"][rows], frames["device"][rows]))]
    close = (np.diff(frames["device"][rows]) == 0) & (_pauses(frames[rows]) <= gap)
    apart = close & (np.diff(frames["source"][rows]) != 0)
    one, other = stations[rows[:-1]], stations[rows[1:]]
    apart &= (one == other) | (one == NO_STATION) | (other == NO_STATION)
    first, second = rows[:-1][apart], rows[1:][apart]
    alike = difference(sketches_of(frames[first]), sketches_of(frames[second])) <= _SAME_VIEW_ELSEWHERE
    joined = join(int(events[-1]) + 1, events[first[alike]], events[second[alike]])[events]
    # A stuck clock would join all that a camera saw.
    too_long = np.bincount(joined)[joined] > _LONGEST_VISIT
    return np.unique(np.where(too_long, -1 - events, joined), return_inverse=True)[1]


def _join_cameras(frames: Frames, events: Ints, stations: Ints, rows: Ints, gap: float) -> Ints:
    """Join what several cameras at one station saw at one time, among `rows`.

    A top folder may also hold a whole region, whose cameras fire together only by chance.
    """
    rows = rows[np.lexsort((frames["milliseconds"][rows], stations[rows]))]
    sources = frames["source"]
    together = (np.diff(stations[rows]) == 0) & (np.diff(sources[rows]) != 0) & (_pauses(frames[rows]) <= gap)
    pairs = np.unique(np.sort(np.c_[events[rows[:-1][together]], events[rows[1:][together]]]), axis=0)
    source_of = np.zeros(len(frames), np.int64)
    source_of[events] = sources
    cameras = np.sort(source_of[pairs])
    _, which, counts = np.unique(cameras, axis=0, return_inverse=True, return_counts=True)
    quieter = np.bincount(source_of[np.unique(events)])[cameras].min(axis=1, initial=len(frames))
    first, second = pairs[counts[which] >= _FIRE_TOGETHER * quieter].T
    return join(len(frames), first, second)[events]
