"""Events: a camera's frames that follow each other closely and show one visit.

Time alone is not enough. Parts on a line are seconds apart too, and a clock can be stuck or absent. So a
camera has events only if it takes bursts, or if its frames resemble the next one far more than later ones.
"""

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
"""How many frames on a camera is taken to show something else."""
_LEAST_SHARE = 0.35
"""Of a camera's successive frames, the share that must look like one visit. Pairs of frames give a half."""
_FEW_FRAMES = 100
"""A folder with fewer, such as a class's examples, mostly takes after the other folders of its device."""


def in_sequence(frames: Frames) -> Ints:
    """The rows of each source in the order taken: by the clock, else by the counter in the file's name."""
    timed = frames["milliseconds"] != NO_TIME
    series = np.zeros(len(frames), np.int64)
    series[~timed] = _series(frames[~timed])
    moment = np.where(timed, frames["milliseconds"], NO_TIME + series)
    return np.lexsort((frames["picture"], frames["counter"], moment, frames["source"]))


def find_events(frames: Frames, gap: float = DEFAULT_GAP) -> Ints:
    """Each frame's event, numbered from 0. The frames are in sequence, and none is a copy of another.

    A frame on its own is an event of one, as every frame is with a gap of 0.
    """
    if len(frames) < 2 or gap <= 0:
        return np.arange(len(frames))
    sketches, timed = sketches_of(frames), frames["milliseconds"] != NO_TIME
    pause = _pauses(frames["milliseconds"])
    follows = (np.diff(frames["source"]) == 0) & (timed[1:] == timed[:-1]) & (pause <= gap)
    run = _numbered(follows)
    length = np.bincount(run)[run[1:]]
    seconds = np.bincount(run[1:], pause * follows)[run[1:]]
    clock_runs = timed[1:] & (length <= _BURST_FRAMES * (seconds + 1))

    change = difference(sketches[1:], sketches[:-1])
    same_view = change <= _SAME_VIEW
    persists = same_view & (change < _usual_change(sketches) / 2)
    in_burst = same_view & clock_runs & (length <= _BURST_FRAMES) & (pause <= _BURST_SECONDS)
    has_events = _share_by_source(frames, follows, persists | in_burst) >= _LEAST_SHARE

    by_clock = clock_runs & (length <= _LONGEST_VISIT)
    linked = np.where(by_clock, same_view | _hides_view(sketches, follows), persists)
    events = _numbered(follows & linked & has_events[1:])
    return _join_folders(frames, events, np.flatnonzero(timed & has_events), gap)


def fixed_views(frames: Frames, events: Ints) -> Mask:
    """Which frames are from a source that keeps showing the same view, within events or across them."""
    if len(frames) < 2:
        return np.zeros(len(frames), bool)
    stays = (np.diff(events) == 0) | (_usual_change(sketches_of(frames)) <= _SAME_VIEW_ELSEWHERE)
    return _share_by_source(frames, np.diff(frames["source"]) == 0, stays) >= _LEAST_SHARE


def _series(frames: Frames) -> Ints:
    """What orders names before their counters do: nothing, unless a source's counter starts again."""
    order = np.lexsort((frames["counter"], frames["source"]))
    source, counter = frames["source"][order], frames["counter"][order]
    repeats = source[1:][(np.diff(source) == 0) & (np.diff(counter) == 0)]
    return frames["series"] * np.isin(frames["source"], repeats)


def _pauses(milliseconds: Ints) -> Floats:
    """The seconds from each frame to the next; 0 between frames without a time."""
    return np.diff(np.where(milliseconds == NO_TIME, 0, milliseconds)) / 1000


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


def _join_folders(frames: Frames, events: Ints, rows: Ints, gap: float) -> Ints:
    """Join the parts of events whose frames, among `rows`, were sorted into several folders."""
    rows = rows[np.lexsort((frames["milliseconds"][rows], frames["device"][rows]))]
    close = (np.diff(frames["device"][rows]) == 0) & (_pauses(frames["milliseconds"][rows]) <= gap)
    apart = close & (np.diff(frames["source"][rows]) != 0)
    first, second = rows[:-1][apart], rows[1:][apart]
    alike = difference(sketches_of(frames[first]), sketches_of(frames[second])) <= _SAME_VIEW_ELSEWHERE
    joined = join(int(events[-1]) + 1, events[first[alike]], events[second[alike]])[events]
    # A stuck clock would join all that a camera saw.
    too_long = np.bincount(joined)[joined] > _LONGEST_VISIT
    return np.unique(np.where(too_long, -1 - events, joined), return_inverse=True)[1]
