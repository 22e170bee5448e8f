"""Random few-shot tasks, for training and for evaluation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from fsosr.arrays import Ints
from fsosr.errors import UserError


class Episode(NamedTuple):
    """One task. `support`, `queries` and `novel` are rows; a target is a position in `classes`."""

    classes: Ints
    support: Ints
    support_targets: Ints
    queries: Ints
    query_targets: Ints
    novel: Ints

    @property
    def rows(self) -> Ints:
        """Support, queries and novel images, to be embedded in one pass and cut apart again by `sizes`."""
        return np.concatenate([self.support, self.queries, self.novel])

    @property
    def sizes(self) -> list[int]:
        return [len(self.support), len(self.queries), len(self.novel)]


class EpisodeShape(NamedTuple):
    """`ways` known classes of `shots` examples, `unknown_ways` other classes, and `queries` from each."""

    ways: int
    shots: int
    queries: int
    unknown_ways: int = 0

    @property
    def images(self) -> int:
        return self.ways * (self.shots + self.queries) + self.unknown_ways * self.queries

    def draw(self, rng: Generator, members: Sequence[Ints], rejected: Ints | None = None) -> Episode:
        """An episode from the rows of each class, smaller than asked where they run short.

        A class gives up shots to keep one query, so only a class of one image has none.
        Up to `queries` of the `rejected` rows join the novel images.
        """
        if min(self.ways, self.shots, self.queries) < 1:
            raise UserError("An episode needs at least one way, one shot and one query; ask for more.")
        order = rng.permutation(len(members))
        classes, others = order[: self.ways], order[self.ways : self.ways + self.unknown_ways]
        support, queries = [], []
        for index in classes:
            rows = draw_rows(rng, members[index], self.shots + self.queries)
            shots = min(self.shots, max(len(rows) - 1, 1))
            support.append(rows[:shots])
            queries.append(rows[shots:])
        pools = [members[index] for index in others] + [np.arange(0) if rejected is None else rejected]
        novel = np.concatenate([draw_rows(rng, pool, self.queries) for pool in pools])
        return Episode(classes, *_with_targets(support), *_with_targets(queries), novel)


def draw_rows(rng: Generator, rows: Ints, count: int) -> Ints:
    """`count` different rows in random order, or all of them if there are no more."""
    return rng.choice(rows, min(count, len(rows)), replace=False)


def _with_targets(groups: list[Ints]) -> tuple[Ints, Ints]:
    return np.concatenate(groups), np.repeat(np.arange(len(groups)), [len(group) for group in groups])
