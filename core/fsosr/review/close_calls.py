"""Asking now and then about an image that only just passed as background.

The other questions favour glaring subjects. With those answers alone, subjects would seem easier to see
than they are, and more of the faint ones would be missed.
"""

import numpy as np

from fsosr.arrays import Floats, Ints

_EVERY = 4


def with_close_calls(questions: Ints, passed: Ints, subject_scores: Floats, answers: int, count: int) -> Ints:
    """The first `count` questions, with every fourth about one of the `passed`, the highest scores first.

    `answers`, the number given so far, keeps the turns going for a user who takes one question at a time.
    """
    places = np.flatnonzero((answers + np.arange(count)) % _EVERY == _EVERY - 1)
    calls = passed[np.argsort(-subject_scores, kind="stable")[: len(places)]]
    others = questions[~np.isin(questions, calls)]
    before = np.minimum(places[: len(calls)] - np.arange(len(calls)), len(others))
    return np.insert(others, before, calls)[:count]
