"""Ridge regression that can say, without a refit, what it would predict had it not seen some rows."""

from typing import NamedTuple

import numpy as np

from fsosr.arrays import Floats, Ints, Mask
from fsosr.methods.linear import one_thread

_PENALTY = 0.2
_LEAST_CLASS_WEIGHT = 5


class SoftRows(NamedTuple):
    """More rows to learn from, which are never left out. targets: (rows, classes); weights: (rows,)."""

    inputs: Floats
    targets: Floats
    weights: Floats


class Ridge:
    """Fits a score for each class, which should be 1 for its members and 0 for other rows.

    inputs: (rows, width). member: (rows, classes).
    A large class is weighted down, or it would swamp the smallest. The rows of no class together weigh at
    most as much as one such class for each class that there is.
    """

    def __init__(self, inputs: Floats, member: Mask, soft: SoftRows | None = None) -> None:
        self._inputs, self._targets = inputs, member.astype(np.float32)
        sizes = member.sum(axis=0)
        peers = np.where(member.any(axis=1), member @ sizes, (len(member) - sizes.sum()) / len(sizes))
        taught = sizes[sizes > 0] if sizes.any() else sizes
        class_weight = max(2 * taught.min(), np.median(taught) / 10, _LEAST_CLASS_WEIGHT)
        self._weighted = inputs * np.minimum(class_weight / peers, 1).astype(np.float32)[:, None]
        gram = self._weighted.T @ inputs + _PENALTY * np.eye(inputs.shape[1], dtype=np.float32)
        moments = self._weighted.T @ self._targets
        if soft:
            weighted = soft.inputs * soft.weights[:, None]
            gram, moments = gram + weighted.T @ soft.inputs, moments + weighted.T @ soft.targets
        self._inverse = one_thread(np.linalg.inv)(gram)
        self.heads: Floats = self._inverse @ moments

    def without(self, rows: Ints, groups: Ints) -> Floats:
        """The prediction for each of the rows, with all the rows of its group left out together."""
        inputs, targets = self._inputs[rows], self._targets[rows]
        influence, errors = self._weighted[rows] @ self._inverse, targets - inputs @ self.heads
        for together in _by_size(groups):
            leverage = inputs[together] @ influence[together].transpose(0, 2, 1)
            rest = np.eye(together.shape[1], dtype=np.float32) - leverage
            errors[together] = np.linalg.solve(rest, errors[together])
        return targets - errors


def _by_size(groups: Ints) -> list[Ints]:
    """For each size of group, the positions of their members: (groups, size)."""
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = np.argsort(group, kind="stable")
    return [order[sizes[group[order]] == size].reshape(-1, size) for size in np.unique(sizes)]
