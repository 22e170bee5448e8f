"""Ridge regression that can say, without a refit, what it would predict had it not seen some rows."""

import numpy as np

from fsosr.arrays import Floats, Ints, Mask
from fsosr.methods.linear import one_thread

_PENALTY = 0.2
_LEAST_ALLOWANCE = 5


class Ridge:
    """Scores a class 1 for its members, else 0. inputs: (rows, width); member: (rows, classes).

    A large class weighs no more than the median one, or it would swamp the small ones. The rows of no class
    weigh no more than that for each class.
    """

    def __init__(self, inputs: Floats, member: Mask) -> None:
        self._inputs, self._targets = inputs, member.astype(np.float32)
        sizes = member.sum(axis=0)
        company = np.where(member.any(axis=1), member @ sizes, (len(member) - sizes.sum()) / len(sizes))
        allowance = max(np.median(sizes), _LEAST_ALLOWANCE)
        self._weighted = inputs * np.minimum(allowance / company, 1).astype(np.float32)[:, None]
        gram = self._weighted.T @ inputs + _PENALTY * np.eye(inputs.shape[1], dtype=np.float32)
        self._inverse = one_thread(np.linalg.inv)(gram)
        self.heads: Floats = self._inverse @ (self._weighted.T @ self._targets)

    def without_each(self, rows: Ints) -> Floats:
        """The prediction for each of the rows, with that row left out."""
        inputs, targets = self._inputs[rows], self._targets[rows]
        leverage = (inputs @ self._inverse * self._weighted[rows]).sum(axis=1, keepdims=True)
        return targets - (targets - inputs @ self.heads) / (1 - leverage)

    def without_all(self, rows: Ints) -> Floats:
        """The predictions for the rows, with all of them left out together."""
        inputs, targets = self._inputs[rows], self._targets[rows]
        rest = np.eye(len(rows), dtype=np.float32) - inputs @ self._inverse @ self._weighted[rows].T
        return targets - np.linalg.solve(rest, targets - inputs @ self.heads)
