"""A row of the comparison of methods. It has its own module so that the window can import it cheaply."""

from typing import NamedTuple


class MethodScore(NamedTuple):
    """The shares are those of `holdout.SplitScores`.

    A `recommended` method leads the present one beyond chance.
    """

    name: str
    accuracy: float
    auroc: float
    open_accuracy: float
    fit_seconds: float
    recommended: bool = False
