"""Which images to ask the user about next."""

from collections.abc import Sequence

import numpy as np

from fsosr.arrays import Floats, Ints, Mask, unit, without_repeats
from fsosr.methods.method import UNLABELLED
from fsosr.methods.recogniser import Verdicts

_POOL = 500
_MOST_ANSWERED = 2000
_MOST_CHOSEN = 30
_REACH_POWER = 4
_UNKNOWN_POWER = 0.5
"""Evening out the scores lets a clump of mildly odd images outweigh one very odd loner."""
_LIKELY_KNOWN = 0.5
_LEAST_CONFIDENCE = 0.25
"""No image below this is offered as a first example.

A list of names often has classes that the folder lacks, and the user would be asked about those for ever.
"""
_CLOSE_CALL_EVERY = 4


def review_order(
    directions: Floats, verdicts: Verdicts | None, labels: Ints, open_: Mask, count: int
) -> Ints:
    """Up to `count` of the `open_` rows, the most useful first. With no classes yet, `verdicts` is None.

    The search for new classes takes turns with suggestions that may be wrong. It does not stop at the
    threshold, since a rare class may well lie under it.
    """
    centre = directions[:: len(directions) // _POOL + 1].mean(axis=0)
    answered = np.flatnonzero(labels != UNLABELLED)
    answers = unit(directions[answered[:: len(answered) // _MOST_ANSWERED + 1]] - centre)

    def queue(rows: Ints, doubt: Floats, power: float = 1) -> Ints:
        """First the uncertain images that resemble most other uncertain ones, then the most uncertain."""
        # The candidates are drawn with a probability in proportion to their doubt. The most doubtful images
        # alone might all be of one class.
        pool = rows[_highest(doubt[rows] / np.random.default_rng(0).exponential(size=len(rows)), _POOL)]
        candidates = unit(directions[pool] - centre)
        chosen = pool[_cover(candidates, doubt[pool] ** power, answers, min(count, _MOST_CHOSEN))]
        rest = rows[_highest(doubt[rows], count)]
        return np.concatenate([chosen, rest[~np.isin(rest, chosen)]])

    if verdicts is None:
        return queue(np.flatnonzero(open_), np.ones(len(labels)))[:count]
    queues = [
        queue(np.flatnonzero(open_), verdicts.unknown, _UNKNOWN_POWER),
        queue(np.flatnonzero(open_ & (verdicts.unknown <= _LIKELY_KNOWN)), 1 - verdicts.confidence),
    ]
    turns = np.concatenate([np.arange(len(rows)) for rows in queues])
    in_turn = np.concatenate(queues)[np.argsort(turns, kind="stable")]
    return without_repeats(in_turn, in_turn)[:count]


def _highest(values: Floats, count: int) -> Ints:
    rows = np.argpartition(-values, count)[:count] if count < len(values) else np.arange(len(values))
    return rows[np.argsort(-values[rows], kind="stable")]


def _cover(candidates: Floats, doubt: Floats, answers: Floats, count: int) -> Ints:
    """Choose candidates by greedy facility location.

    Each is doubtful itself, and resembles other doubtful images that are unlike every answered or chosen one.
    """
    reach = np.maximum(candidates @ candidates.T, 0) ** _REACH_POWER
    covered = (candidates @ answers.T).max(axis=1, initial=0) ** _REACH_POWER
    weight = doubt.astype(np.float32)
    picks: list[int] = []
    for _ in range(min(count, len(candidates))):
        gain = (np.maximum(reach, covered) @ weight - covered @ weight) * weight
        gain[picks] = -1
        picks.append(int(gain.argmax()))
        covered = np.maximum(covered, reach[picks[-1]])
    return np.array(picks, np.int64)


def best_candidates(verdicts: Verdicts, classes: Sequence[int], open_: Mask) -> Ints:
    """For each of the classes, the open row that is likeliest to be its first example; the surest first."""
    rows = np.flatnonzero(open_ & np.isin(verdicts.best, classes) & (verdicts.confidence > _LEAST_CONFIDENCE))
    rows = rows[np.argsort(-verdicts.confidence[rows], kind="stable")]
    return without_repeats(rows, verdicts.best[rows])


def with_close_calls(questions: Ints, passed: Ints, subject_scores: Floats, answers: int, count: int) -> Ints:
    """The first `count` questions, with every fourth about one of the `passed`, the highest scores first.

    The other questions favour glaring subjects. With those answers alone, subjects would seem easier to see
    than they are, and more of the faint ones would be missed.
    `answers`, the number given so far, keeps the turns going for a user who takes one question at a time.
    """
    places = np.flatnonzero((answers + np.arange(count)) % _CLOSE_CALL_EVERY == _CLOSE_CALL_EVERY - 1)
    calls = passed[np.argsort(-subject_scores, kind="stable")[: len(places)]]
    others = questions[~np.isin(questions, calls)]
    before = np.minimum(places[: len(calls)] - np.arange(len(calls)), len(others))
    return np.insert(others, before, calls)[:count]
