"""Which images to ask the user about next."""

import numpy as np

from fsosr.arrays import Floats, Ints, Mask, unit
from fsosr.methods.method import UNLABELLED
from fsosr.methods.recogniser import Verdicts

_POOL = 500
_MOST_ANSWERED = 2000
_MOST_CHOSEN = 30
_REACH_POWER = 4


def review_order(
    directions: Floats, verdicts: Verdicts | None, labels: Ints, open_: Mask, threshold: float, count: int
) -> Ints:
    """Up to `count` of the `open_` rows, the most useful first. With no classes yet, `verdicts` is None.

    Unknowns, which may be new classes, take turns with suggestions, which may be wrong.
    """
    doubt = np.ones(len(labels)) if verdicts is None else 1 - verdicts.confidence
    is_unknown = open_ if verdicts is None else verdicts.unknown > threshold
    centre = directions[:: len(directions) // _POOL + 1].mean(axis=0)
    answered = np.flatnonzero(labels != UNLABELLED)
    answers = unit(directions[answered[:: len(answered) // _MOST_ANSWERED + 1]] - centre)

    def queue(rows: Ints) -> Ints:
        """First the images that cover most doubt, like the middle of a new class, then the most doubtful."""
        # A sample in proportion to doubt shows where it lies; the most doubtful alone may all be one class.
        pool = rows[_highest(doubt[rows] / np.random.default_rng(0).exponential(size=len(rows)), _POOL)]
        chosen = pool[_cover(unit(directions[pool] - centre), doubt[pool], answers, min(count, _MOST_CHOSEN))]
        rest = rows[_highest(doubt[rows], count)]
        return np.concatenate([chosen, rest[~np.isin(rest, chosen)]])

    queues = [queue(np.flatnonzero(open_ & kind)) for kind in (is_unknown, ~is_unknown)]
    turns = np.concatenate([np.arange(len(rows)) for rows in queues])
    return np.concatenate(queues)[np.argsort(turns, kind="stable")[:count]]


def _highest(values: Floats, count: int) -> Ints:
    rows = np.argpartition(-values, count)[:count] if count < len(values) else np.arange(len(values))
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
