"""Ridge regression that can say, without a refit, what it would predict had it not seen some rows."""

import numpy as np

from fsosr.arrays import Floats, Ints, Mask
from fsosr.methods.linear import one_thread

_PENALTY = 0.2


class Ridge:
    """Scores a class 1 for its members, else 0. inputs: (rows, width); member: (rows, classes)."""

    def __init__(self, inputs: Floats, member: Mask) -> None:
        self._inputs, self._targets = inputs, member.astype(np.float32)
        gram = inputs.T @ inputs + _PENALTY * np.eye(inputs.shape[1], dtype=np.float32)
        self._inverse = one_thread(np.linalg.inv)(gram)
        self.heads: Floats = self._inverse @ (inputs.T @ self._targets)

    def without_each(self, rows: Ints) -> Floats:
        """The prediction for each of the rows, with that row left out."""
        inputs, targets = self._inputs[rows], self._targets[rows]
        leverage = (inputs @ self._inverse * inputs).sum(axis=1, keepdims=True)
        return targets - (targets - inputs @ self.heads) / (1 - leverage)

    def without_all(self, rows: Ints) -> Floats:
        """The predictions for the rows, with all of them left out together."""
        inputs, targets = self._inputs[rows], self._targets[rows]
        rest = np.eye(len(rows), dtype=np.float32) - inputs @ self._inverse @ inputs.T
        return targets - np.linalg.solve(rest, targets - inputs @ self.heads)
