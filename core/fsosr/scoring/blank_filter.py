"""The blank filter tells subjects from the background class, and says what passing each image would cost.

An image has up to three signals: its motion, its patch distance, and its likeness, which says how much more
its crop resembles those of subjects than those of the background. Each is measured in standard deviations
of the background's examples, and every example is scored without its own scene.

A steady job adds a fourth, the relief. It lowers the score of an image that resembles a false alarm, that is,
a suspect image which the user has confirmed as background.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fsosr.array_api import Array, as_float32, namespace
from fsosr.arrays import Floats, Mask
from fsosr.methods.ridge import Ridge
from fsosr.scoring.events import numbered, pooled
from fsosr.scoring.pass_line import NOTHING_PASSES, Sample, false_alarms, look_up, subjects_and_misses

LEAST_EXAMPLES = 3

_MOTION, _DISTANCE, _LIKENESS = range(3)
_NOISE = np.array([0.01, 0.2], np.float32)
"""Smaller motions and distances mean nothing, so these are added before taking logarithms."""
_NO_MOTION = np.log(0.03), 0.7
"""The mean and deviation in empty frames, for a session whose background examples are single frames."""
_LEAST_SPREAD = 0.05
_MOST_LIKENESS, _CLEAR_SEPARATION = 0.5, 2
"""Beside a peak, the likeness counts as far as it separates the examples. It never counts as much as the
peak, because a few examples that look alike overrate it."""
_RELIEF_WEIGHT = 0.5
_SUSPECT = 0.75
"""A good part that is confirmed in review clears others only if it scored above this share of the examples.
Otherwise a page of plainly good parts would lower every score, and let faint defects pass."""
_STILL_HANDICAP = 2
"""Outdoors, patch distance errs far more than motion, so a frame of a burst must stand out by this much."""
_MOST_EXAMPLES = 300
_INTERCEPT_INPUT = 0.5
_ENOUGH_EXAMPLES, _ENOUGH_ANSWERS = 5, 20
"""The scenes of subjects from which the missed share is told. Answers say little of the faint ones."""


class Support(NamedTuple):
    """The scenes that a filter rests on, and whether those of subjects can tell the missed share."""

    background_scenes: int = 0
    subject_scenes: int = 0
    tells_missed: bool = False


NO_SUPPORT = Support()


@dataclass(frozen=True)
class BlankFilter:
    """head: the weights that give the likeness from an image's direction.

    centre, scale: what standardises and weighs each signal. The scale is 0 for one that is not used.
    line_scale: the same for the share of false alarms. In a steady job it leaves out the likeness until the
    missed share can be told, as a few defects would flag many a harmless mark that had passed.
    tables: the results of `judge` for each of `pass_line.SCORES`, first without motion and then with it.
    There are none if no signal is measured.
    examples, cleared: the directions of the background's examples and of the false alarms, from which the
    relief is measured. There are none until a steady job has a false alarm.

    The session file holds these fields by name, so changing them needs a migration.
    """

    head: Floats
    centre: Floats
    scale: Floats
    line_scale: Floats
    tables: Floats
    examples: Floats
    cleared: Floats

    @classmethod
    def learn(
        cls, directions: Floats, peaks: Floats, sample: Sample, is_steady: bool = False
    ) -> "tuple[BlankFilter, Support]":
        """`peaks` are as in `Observations`, and `is_steady` is as in `JobKind`.

        In a steady job, the background that was confirmed in review only gives relief to what resembles
        it. So confirming a good part raises no score, and leaves those of the examples alone.
        """
        if np.count_nonzero(sample.is_background & ~sample.is_chosen) < LEAST_EXAMPLES:
            sample = sample._replace(is_chosen=sample.is_chosen & ~sample.is_background)
        examples = sample.is_background & ~sample.is_chosen
        taught = sample._replace(is_background=examples) if is_steady else sample
        (head, likeness), scenes = _fit_likeness(directions, taught), numbered(sample.scenes)
        signals, nothing = _signals(peaks, [likeness], scenes), np.empty(0)
        centre, scale = _standardising(signals[examples], np.isfinite(signals).any(axis=0))
        if examples.sum() < LEAST_EXAMPLES or not scale.any():
            # One or two empty frames resemble most frames with an animal more than any other class does.
            tables = np.stack([NOTHING_PASSES] * 2) if examples.sum() < LEAST_EXAMPLES else nothing
            return cls(head, centre, scale, scale, tables, nothing, nothing), NO_SUPPORT
        if scale[_LIKENESS] and scale[:_LIKENESS].any():
            separation = (likeness[sample.is_subject].mean() - centre[_LIKENESS]) * scale[_LIKENESS]
            scale[_LIKENESS] *= _MOST_LIKENESS * np.clip(separation / _CLEAR_SEPARATION, 0, 1)
        subjects, given = sample.count(sample.is_subject), sample.count(sample.is_subject & ~sample.is_chosen)
        tells_missed = given >= _ENOUGH_EXAMPLES or subjects >= _ENOUGH_ANSWERS
        without_likeness = scale * (np.arange(len(scale)) != _LIKENESS)
        line_scale = without_likeness if is_steady and not tells_missed else scale
        scores = _scores(signals, centre, without_likeness)[0]
        is_suspect = is_steady & (scores > np.quantile(scores[examples], _SUSPECT))
        cleared = _first(sample.is_background & ~examples & is_suspect)
        references = _first(examples) & cleared.any()
        if cleared.any():
            to_examples, to_cleared = (_nearest(directions, rows, sample) for rows in (references, cleared))
            relief = np.where(examples, 0, np.fmin(to_examples - to_cleared, 0))
            signals = _signals(peaks, [likeness, relief], scenes)
            weight = _RELIEF_WEIGHT / np.fmax(to_examples[examples].std(ddof=1), _LEAST_SPREAD)
            centre, scale, line_scale = map(np.append, (centre, scale, line_scale), (0, weight, weight))
        both = (_scores(signals, centre, each) for each in (scale, line_scale))
        tables = np.stack(list(map(_table, *both, (sample, _of_bursts(sample, signals)))))
        support = Support(sample.count(examples), subjects, tells_missed)
        return cls(
            head, centre, scale, line_scale, tables, directions[references], directions[cleared]
        ), support

    def judge(self, directions: Array, peaks: Array, events: Array) -> tuple[Array, Array, Array]:
        """The `subject`, `missed` and `false_alarms` of `Scores`."""
        xp, head = namespace(directions), as_float32(self.head)
        if not len(self.tables):
            return (xp.full_like(peaks[:, 0], np.nan),) * 3
        looks = [directions @ head[:-1] + _INTERCEPT_INPUT * head[-1]]
        if len(self.cleared):
            to_examples, to_cleared = (
                xp.max(directions @ as_float32(rows.T), axis=1) for rows in (self.examples, self.cleared)
            )
            looks.append(xp.clip(to_examples - to_cleared, None, 0.0))
        signals = _signals(peaks, looks, events)
        found, on_line = (self._costs(signals, scale) for scale in (self.scale, self.line_scale))
        return found[:, 0], found[:, 1], on_line[:, 2]

    def _costs(self, signals: Array, scale: Floats) -> Array:
        xp, (still, either) = namespace(signals), _scores(signals, self.centre, scale)
        found = look_up(self.tables[0], still)
        if not scale[_MOTION]:
            return found
        return xp.where(xp.isnan(signals[:, :1]), found, look_up(self.tables[1], either))


def _signals(peaks: Array, looks: list[Array], events: Array) -> Array:
    """(images, signals). `looks` has the likeness, and the relief if there is any.

    Several exposures of one part have no motion to tell them apart, so they are pooled.
    """
    xp = namespace(peaks)
    signals = xp.concat([xp.log(peaks + _NOISE), xp.stack(looks, axis=1)], axis=1)
    is_pooled = xp.isnan(peaks[:, _MOTION]) & ~xp.isnan(peaks[:, _DISTANCE])
    shared = pooled(xp.where(xp.isnan(signals), 0.0, signals), events, as_float32(is_pooled))
    return xp.where(is_pooled[:, None] & ~xp.isnan(signals), shared, signals)


def _scores(signals: Array, centre: Floats, scale: Floats) -> tuple[Array, Array]:
    """How unlike the background each image is; and the same where moving counts too."""
    xp = namespace(signals)
    standard = xp.where(xp.isnan(signals), 0.0, (signals - as_float32(centre)) * as_float32(scale))
    looks = xp.sum(standard[:, _LIKENESS:], axis=1)
    moving, still = (standard[:, peak] + looks for peak in (_MOTION, _DISTANCE))
    return still, xp.where(xp.isnan(signals[:, _MOTION]), still, xp.maximum(moving, still - _STILL_HANDICAP))


def _of_bursts(sample: Sample, signals: Floats) -> Sample:
    """What sets the line for frames with motion: those alone, if both sides have enough of them.

    Subjects are far fainter in single frames, which would draw the line so low that few empty bursts pass.
    """
    moves = np.isfinite(signals[:, _MOTION])
    bursts = sample._replace(
        is_background=sample.is_background & moves,
        is_subject=sample.is_subject & moves,
        stands_for=sample.stands_for * moves,
    )
    sides = bursts.is_background & ~bursts.is_chosen, bursts.is_subject
    return bursts if min(map(bursts.count, sides)) >= LEAST_EXAMPLES else sample


def _table(scores: Floats, on_line: Floats, sample: Sample) -> Floats:
    return np.column_stack([*subjects_and_misses(scores, sample), false_alarms(on_line, sample)])


def _standardising(background: Floats, is_measured: Mask) -> tuple[Floats, Floats]:
    centre, scale = np.zeros((2, len(is_measured)))
    for signal in np.flatnonzero(is_measured):
        values = background[np.isfinite(background[:, signal]), signal]
        if len(values) >= LEAST_EXAMPLES:
            centre[signal], scale[signal] = values.mean(), 1 / max(values.std(ddof=1), _LEAST_SPREAD)
        elif signal == _MOTION:
            centre[signal], scale[signal] = _NO_MOTION[0], 1 / _NO_MOTION[1]
    return centre, scale


def _first(rows: Mask) -> Mask:
    return rows & (rows.cumsum() <= _MOST_EXAMPLES)


def _nearest(directions: Floats, among: Mask, sample: Sample) -> Floats:
    """Each row's cosine with the nearest of these rows outside its own scene and twins, or NaN."""
    columns, cosines = among.cumsum() - 1, directions @ directions[among].T
    cosines[sample.scenes[:, None] == sample.scenes[among]] = np.nan
    for row, twin in sample.twins:
        if among[twin]:
            cosines[row, columns[twin]] = np.nan
    return np.fmax.reduce(cosines, axis=1)


def _fit_likeness(directions: Floats, sample: Sample) -> tuple[Floats, Floats]:
    """The head, and each row's likeness. Both are NaN while a side has too few examples."""
    sides = [_first(sample.is_background), _first(sample.is_subject)]
    inputs = np.column_stack([directions, np.full(len(directions), _INTERCEPT_INPUT, np.float32)])
    taught = np.flatnonzero(sides[0] | sides[1])
    if min(side.sum() for side in sides) < LEAST_EXAMPLES:
        return np.full(inputs.shape[1], np.nan), np.full(len(inputs), np.nan)
    ridge = Ridge(inputs[taught], np.column_stack(sides)[taught])
    head = ridge.heads @ [-1, 1]
    likeness, groups = inputs @ head, numbered(sample.scenes)
    # A side that has only one scene cannot do without it, so its frames are left out one at a time.
    for side in sides:
        if not np.ptp(groups[side]):
            groups[side] = -1 - np.flatnonzero(side)
    likeness[taught] = ridge.without(np.arange(len(taught)), groups[taught]) @ [-1, 1]
    return head, likeness
