"""A seeded split into training and validation, by class, that keeps look-alikes on one side."""

import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from scipy.cluster.hierarchy import DisjointSet


def validation_set(
    labels: Mapping[int, str], alike: Iterable[Sequence[int]], share: float, seed: int
) -> set[int]:
    """The keys of `labels` to set aside: `share` of each class, as nearly as whole groups allow.

    Every class keeps an image for training, and gives one for validation if it can.
    """
    groups = _groups(labels, alike)
    random.Random(seed).shuffle(groups)
    totals = Counter(labels.values())
    quotas = {name: min(max(round(total * share), 1), total - 1) for name, total in totals.items()}
    chosen: set[int] = set()
    taken: Counter[str] = Counter()

    def take_within(limits: Mapping[str, int], group: list[int]) -> None:
        counts = Counter(labels[key] for key in group)
        if all(taken[name] + count <= limits[name] for name, count in counts.items()):
            chosen.update(group)
            taken.update(counts)

    for group in groups:
        take_within(quotas, group)
    # A class whose every group is larger than its quota gives its smallest.
    all_but_one = {name: total - 1 for name, total in totals.items()}
    for group in sorted(groups, key=len):
        if any(taken[labels[key]] == 0 for key in group):
            take_within(all_but_one, group)
    return chosen


def _groups(labels: Mapping[int, str], alike: Iterable[Sequence[int]]) -> list[list[int]]:
    linked = DisjointSet(labels)
    for group in alike:
        for first, second in pairwise(key for key in group if key in labels):
            linked.merge(first, second)
    return [sorted(group) for group in linked.subsets()]
