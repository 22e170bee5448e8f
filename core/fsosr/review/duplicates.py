"""Groups of near-identical images."""

import numpy as np

from fsosr.arrays import Floats, Ints, unit


def duplicate_groups(class_tokens: Floats) -> list[Ints]:
    """The rows of each group of two or more, largest group first."""
    vectors = unit(class_tokens)
    leader = np.arange(len(vectors))
    for start in range(0, len(vectors), 512):
        alike = vectors[start : start + 512] @ vectors[: start + 512].T > 0.97
        leader[start : start + 512] = alike.argmax(axis=1)
    numbers, sizes = np.unique(leader, return_counts=True)
    return sorted((np.flatnonzero(leader == number) for number in numbers[sizes > 1]), key=len, reverse=True)
