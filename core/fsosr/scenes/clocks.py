"""What the order of a camera's files says of its clock: where it was set back, and when a clip began."""

from datetime import datetime, timedelta

import numpy as np

from fsosr.arrays import Ints, Mask
from fsosr.scenes.frames import NO_TIME, Frames, milliseconds_of
from fsosr.scenes.partitions import members

_SECOND, _HOUR, _DAY = 1000, 3_600_000, 86_400_000
_SET_BACK = 5 * _SECOND
"""A camera may write the files of one burst slightly out of order."""
_MOST_STEPS_BACK = 0.25
"""If the clock goes back at a larger share of a series' files, their numbers are no frame counter."""
_MOST_RESETS = 3
_FAR = 180 * _DAY
_ZONE_STEP, _WIDEST_ZONE, _AFTER_STILL = _HOUR // 2, 14 * _HOUR, 60 * _SECOND
_TIME_BITS = 43


def count_resets(frames: Frames) -> Ints:
    """For each frame, how often the clock was set back between the first file of its series and it."""
    resets = np.zeros(len(frames), np.int64)
    rows, series = _by_number(frames)
    if len(rows):
        steps = np.cumsum(np.append(False, _goes_back(frames["milliseconds"][rows], series)))
        resets[rows] = steps - steps[np.searchsorted(series, series)]
    return resets


def doubtful_times(frames: Frames) -> Mask:
    """The frames whose time is in the future, or comes from a clock that has lost its setting."""
    times = frames["milliseconds"]
    doubtful = times > milliseconds_of(datetime.now() + timedelta(days=2))
    rows, series = _by_number(frames)
    if not len(rows):
        return doubtful
    # Each series' times are shifted above those of the one before, so that one running maximum serves all.
    lifted = times[rows] + (series << _TIME_BITS)
    # The clock also goes back in a folder of files from several cards. But there it does so often, and seldom
    # between successive numbers.
    steps_back = np.bincount(series[1:], _goes_back(times[rows], series), len(rows))[series]
    falls = np.append((np.diff(lifted) < -_FAR) & (np.diff(frames["counter"][rows]) == 1), False)
    falls &= steps_back <= _MOST_RESETS
    doubtful[rows] |= lifted < np.maximum.accumulate(lifted * falls) - _FAR

    # A clock without power starts again at New Year, and the first frames show whoever put in the batteries.
    rows = rows[np.lexsort((times[rows], frames["source"][rows]))]
    starts = np.append(True, (np.diff(frames["source"][rows]) != 0) | (np.diff(times[rows]) > _FAR))
    first = times[rows[starts]].astype("datetime64[ms]")
    at_new_year = first - first.astype("datetime64[Y]") < np.timedelta64(1, "h")
    doubtful[rows] |= at_new_year[np.cumsum(starts) - 1]
    return doubtful


def date_clips(frames: Frames) -> None:
    """Give a clip that directly follows a still that still's camera and, if it needs it, its time. In place.

    A clip's own time may be absent or in UTC. A camera that takes both starts it right after the stills.
    """
    if not frames["length"].any():
        return
    order = np.lexsort((frames["length"], frames["counter"], frames["series"], frames["folder"]))
    before, after = frames[order[:-1]], frames[order[1:]]
    follows = (before["folder"] == after["folder"]) & (before["series"] == after["series"])
    follows &= after["counter"] - before["counter"] <= 1
    follows &= (before["length"] == 0) & (after["length"] > 0) & (before["milliseconds"] != NO_TIME)
    stills, clips, times = order[:-1][follows], order[1:][follows], frames["milliseconds"]
    for name in ("source", "device"):
        frames[name][clips] = frames[name][stills]
    is_timed = times[clips] != NO_TIME
    for pairs in filter(len, members(frames["folder"][clips[is_timed]])):
        clip, still = clips[is_timed][pairs], stills[is_timed][pairs]
        zone = round(float(np.median(times[clip] - times[still])) / _ZONE_STEP)
        fits = np.abs(times[clip] - zone * _ZONE_STEP - times[still]) <= _AFTER_STILL
        if fits.mean() > 0.5 and abs(zone * _ZONE_STEP) <= _WIDEST_ZONE:
            in_folder = (frames["folder"] == frames["folder"][clip[0]]) & (frames["length"] > 0)
            times[in_folder & (times != NO_TIME)] -= zone * _ZONE_STEP
    times[clips[~is_timed]] = times[stills[~is_timed]] + _SECOND


def _by_number(frames: Frames) -> tuple[Ints, Ints]:
    """The rows with a time in the order of their file numbers, and the ascending series of each.

    A series is one camera's like names in one folder. Where its numbers are no counter, time gives the order.
    """
    rows = np.flatnonzero(frames["milliseconds"] != NO_TIME)
    times, counters = frames["milliseconds"][rows], frames["counter"][rows]
    keys = frames["folder"][rows].astype(np.int64) << 32 | frames["series"][rows] ^ frames["source"][rows]
    order = np.lexsort((times, counters, keys))
    series = np.cumsum(np.diff(keys[order], prepend=keys[order[:1]]) != 0)
    steps_back = np.bincount(series[1:], _goes_back(times[order], series), len(rows))[series]
    if (is_random := steps_back > _MOST_STEPS_BACK * np.bincount(series)[series]).any():
        order = order[np.lexsort((times[order] * is_random, series))]
    return rows[order], series


def _goes_back(times: Ints, series: Ints) -> Mask:
    return (np.diff(times) < -_SET_BACK) & (np.diff(series) == 0)
