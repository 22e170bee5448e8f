"""Confirmed labels that the other labels contradict."""

import numpy as np

from fsosr.arrays import Floats, Ints
from fsosr.methods.method import classes_in
from fsosr.methods.ridge import Ridge
from fsosr.review.groups import clusters

_LEAST_LEAD = 0.2
_CLUMP_HANDICAP = 0.3
"""Even a right label scores lower without its look-alikes, so that test needs this much more lead."""
_CLUMP_COSINE = 0.6
_LARGEST_CLUMP_SHARE = 0.4
_CLUSTERED_AT_ONCE = 1000


def doubtful_labels(directions: Floats, labels: Ints) -> list[tuple[int, int]]:
    """Each doubtful row with the id of a likelier class, worst first.

    Every label is predicted from all the others. Mistakes come in clumps, such as a burst or a named group,
    which vouch for each other; so it is also predicted without the look-alikes that share it.
    A class's only example has nothing to be checked against.
    """
    rows, classes = np.flatnonzero(labels >= 0), classes_in(labels)
    if len(classes) < 2:
        return []
    member = labels[rows, None] == classes
    ridge = Ridge(np.column_stack([directions[rows], np.ones(len(rows), np.float32)]), member)
    lead, likelier = np.zeros(len(rows)), np.zeros(len(rows), np.int64)
    for own in np.flatnonzero(member.sum(axis=0) > 1):
        members = np.flatnonzero(member[:, own])
        for some in np.array_split(members, -(-len(members) // _CLUSTERED_AT_ONCE)):
            alone, together = (
                ridge.without(some, groups) for groups in (some, _clumps(directions[rows[some]]))
            )
            leads = np.maximum(alone - alone[:, [own]], together - together[:, [own]] - _CLUMP_HANDICAP)
            lead[some], likelier[some] = leads.max(axis=1), classes[leads.argmax(axis=1)]
    worst = np.argsort(-lead, kind="stable")[: (lead > _LEAST_LEAD).sum()]
    return list(zip(rows[worst].tolist(), likelier[worst].tolist(), strict=True))


def _clumps(directions: Floats) -> Ints:
    """A number for each row of one class, which the rows of a clump share."""
    numbers = np.arange(len(directions))
    for clump in clusters(directions, _CLUMP_COSINE, 2):
        if clump.mean() <= _LARGEST_CLUMP_SHARE:
            numbers[clump] = clump.argmax()
    return numbers
