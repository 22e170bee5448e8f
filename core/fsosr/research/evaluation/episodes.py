"""The papers' protocols, each as tasks: episodes, the generalised setting, and a fixed split."""

import numpy as np

from fsosr.arrays import Ints
from fsosr.errors import UserError
from fsosr.learning.episodes import EpisodeShape, draw_rows
from fsosr.methods.method import UNLABELLED
from fsosr.research.evaluation.folder import Task
from fsosr.research.evaluation.labelled_set import members_of

_BASE_EXAMPLES = 500


def draw_episodes(truth: Ints, shape: EpisodeShape, count: int, seed: int) -> list[Task]:
    """Few-shot episodes, with fewer unknown classes or queries than asked where the set has no more."""
    members = members_of(truth, more_than=shape.shots)
    if len(members) < shape.ways:
        raise UserError(
            f"Only {len(members)} classes have more than {shape.shots} images, and an episode needs "
            f"{shape.ways}; ask for fewer ways or shots."
        )
    rng = np.random.default_rng(seed)
    episodes = [shape.draw(rng, members) for _ in range(count)]
    return [_task(truth, each.support, np.concatenate([each.queries, each.novel])) for each in episodes]


def draw_generalised(truth: Ints, shots: int, queries: int, seed: int) -> Task:
    """All classes at once. A fifth are novel, with `shots` examples; the base classes have up to 500."""
    members = members_of(truth, more_than=shots + queries)
    if len(members) < 2:
        raise UserError(
            f"The generalised setting needs two classes of more than {shots + queries} images; "
            "ask for fewer shots or queries."
        )
    rng = np.random.default_rng(seed)
    is_novel = rng.permutation(len(members)) < max(1, len(members) // 5)
    drawn = [
        draw_rows(rng, rows, queries + (shots if novel else _BASE_EXAMPLES))
        for rows, novel in zip(members, is_novel, strict=True)
    ]
    return _task(
        truth,
        np.concatenate([rows[queries:] for rows in drawn]),
        np.concatenate([rows[:queries] for rows in drawn]),
    )


def split_task(truth: Ints, examples: int, unknown_ways: int, seed: int) -> Task:
    """The first rows are examples. Later rows of their classes are tested, and of `unknown_ways` others."""
    known, tested = np.unique(truth[:examples]), np.arange(examples, len(truth))
    if not np.isin(truth[tested], known).any():
        raise UserError(
            "No class of the examples is among those to test; give their subfolders the same names."
        )
    unknown = np.random.default_rng(seed).permutation(np.setdiff1d(truth, known))[:unknown_ways]
    return _task(truth, np.arange(examples), tested[np.isin(truth[tested], np.concatenate([known, unknown]))])


def _task(truth: Ints, examples: Ints, tested: Ints) -> Task:
    rows = np.concatenate([examples, tested])
    return Task(rows, np.concatenate([truth[examples], np.full(len(tested), UNLABELLED)]), truth[rows])
