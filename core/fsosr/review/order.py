"""Which images to ask the user about next."""

import numpy as np

from fsosr.arrays import Floats, Ints, Mask
from fsosr.methods.method import UNLABELLED
from fsosr.methods.recogniser import Verdicts


def review_order(
    directions: Floats, verdicts: Verdicts | None, labels: Ints, open_: Mask, threshold: float, count: int
) -> Ints:
    """Up to `count` open rows, the most useful first."""
    rows = np.flatnonzero(open_)
    doubt = np.ones(len(rows)) if verdicts is None else 1 - verdicts.confidence[rows]
    keep = np.argsort(-(np.random.default_rng(0).random(len(rows)) ** (1 / (doubt + 1e-3))))
    pool, doubt = rows[keep[:800]], doubt[keep[:800]]
    vectors = directions[pool]
    reach = np.maximum(vectors @ vectors.T, 0) ** 4
    covered = (vectors @ directions[np.flatnonzero(labels != UNLABELLED)[:2000]].T).max(
        axis=1, initial=0
    ) ** 4
    picks: list[int] = []
    for _ in range(min(count, len(pool), 30)):
        gain = np.maximum(reach - covered, 0) @ doubt
        gain[picks] = -1
        picks.append(int(gain.argmax()))
        covered = np.maximum(covered, reach[picks[-1]])
    return np.concatenate([pool[picks], np.delete(rows[keep], picks)])[:count]
