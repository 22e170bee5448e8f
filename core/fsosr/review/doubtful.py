"""Confirmed labels that the other labels contradict."""

import numpy as np

from fsosr.arrays import Floats, Ints
from fsosr.methods.method import classes_in


def doubtful_labels(directions: Floats, labels: Ints) -> list[tuple[int, int]]:
    """Each doubtful row with the id of a likelier class, worst first."""
    rows, classes = np.flatnonzero(labels >= 0), classes_in(labels)
    vectors, member = directions[rows], labels[rows, None] == classes
    sums = member.T.astype(np.float32) @ vectors
    likeness = (vectors @ sums.T - member) / np.maximum(member.sum(axis=0) - member, 1)
    lead = likeness.max(axis=1, initial=-1) - likeness[member]
    lead[member @ member.sum(axis=0) < 2] = 0
    return [(int(rows[i]), int(classes[likeness[i].argmax()])) for i in np.argsort(-lead) if lead[i] > 0.1]
