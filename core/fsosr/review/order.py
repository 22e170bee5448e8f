"""Which images to ask the user about next."""

import numpy as np

from fsosr.arrays import Floats, Ints, Mask, unit
from fsosr.methods.method import UNLABELLED
from fsosr.methods.recogniser import Verdicts

_POOL = 600
_MOST_ANSWERED = 2000
_MOST_CHOSEN = 40
_REACH_POWER = 4


def review_order(
    directions: Floats, verdicts: Verdicts | None, labels: Ints, open_: Mask, threshold: float, count: int
) -> Ints:
    """Up to `count` of the `open_` rows, the most useful first. `verdicts` is None while there are no classes.

    The first are chosen one by one to cover the most doubt that no answer covers yet, which favours the
    middle of a likely new class over a lone oddity. The rest follow in order of doubt.
    """
    rows = np.flatnonzero(open_)
    if not len(rows):
        return rows
    doubt = np.ones(len(rows)) if verdicts is None else _doubt(verdicts, threshold)[rows]
    # A sample in proportion to doubt shows where it lies; the most doubtful alone may all be one class.
    pool = _highest(doubt / np.random.default_rng(0).exponential(size=len(rows)), _POOL)
    centre = directions[:: len(directions) // _POOL + 1].mean(axis=0)
    answered = np.flatnonzero(labels != UNLABELLED)
    answered = answered[:: len(answered) // _MOST_ANSWERED + 1]
    candidates, answers = unit(directions[rows[pool]] - centre), unit(directions[answered] - centre)
    chosen = pool[_cover(candidates, doubt[pool], answers, min(count, _MOST_CHOSEN))]
    doubt[chosen] = -1
    return rows[np.concatenate([chosen, _highest(doubt, min(count, len(rows)) - len(chosen))])]


def _doubt(verdicts: Verdicts, threshold: float) -> Floats:
    """The chance that the best class is wrong, and at least a half for an image shown as unknown."""
    return np.maximum(1 - verdicts.confidence, 0.5 * (verdicts.unknown > threshold))


def _highest(values: Floats, count: int) -> Ints:
    rows = np.argpartition(-values, min(count, len(values) - 1))[:count]
    return rows[np.argsort(-values[rows], kind="stable")]


def _cover(candidates: Floats, doubt: Floats, answers: Floats, count: int) -> Ints:
    """Greedy facility location: each pick adds the most to how closely the doubt is matched by an answer."""
    reach = np.maximum(candidates @ candidates.T, 0) ** _REACH_POWER
    covered = (candidates @ answers.T).max(axis=1, initial=0) ** _REACH_POWER
    weight = doubt.astype(np.float32)
    picks: list[int] = []
    for _ in range(min(count, len(candidates))):
        gain = np.maximum(reach, covered) @ weight
        gain[picks] = -1
        picks.append(int(gain.argmax()))
        covered = np.maximum(covered, reach[picks[-1]])
    return np.array(picks, np.int64)
