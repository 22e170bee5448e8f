"""Confirmed labels that the other labels contradict."""

import numpy as np

from fsosr.arrays import Floats, Ints
from fsosr.methods.linear import blocks
from fsosr.methods.method import classes_in
from fsosr.methods.ridge import Ridge

_LEAST_LEAD = 0.4


def doubtful_labels(directions: Floats, labels: Ints) -> list[tuple[int, int]]:
    """Each doubtful row with the id of a likelier class, worst first.

    Every label is predicted from all the others. A class's only example has nothing to be checked against.
    """
    rows, classes = np.flatnonzero(labels >= 0), classes_in(labels)
    if len(classes) < 2:
        return []
    member = labels[rows, None] == classes
    ridge = Ridge(np.column_stack([directions[rows], np.ones(len(rows), np.float32)]), member)
    lead, likelier = np.empty(len(rows)), np.empty(len(rows), np.int64)
    for block in blocks(len(rows)):
        each = np.arange(len(rows))[block]
        scores = ridge.without(each, each)
        lead[block] = scores.max(axis=1) - scores[member[block]]
        likelier[block] = classes[scores.argmax(axis=1)]
    lead[np.isin(labels[rows], classes[member.sum(axis=0) == 1])] = 0
    worst = np.argsort(-lead, kind="stable")[: (lead > _LEAST_LEAD).sum()]
    return list(zip(rows[worst].tolist(), likelier[worst].tolist(), strict=True))
