"""The labelled rows as `auto` learns from them, and what it would make of each had it not been taught."""

from typing import NamedTuple

import numpy as np

from fsosr.arrays import Arrays, Floats, Ints
from fsosr.methods.auto.clues import find_clues
from fsosr.methods.auto.geometry import CONSTANT, EPSILON, INPUTS, WHITENED, without_twins
from fsosr.methods.auto.names import Hints
from fsosr.methods.method import REJECTED, UNLABELLED, classes_in, small_classes
from fsosr.methods.ridge import Ridge
from fsosr.methods.scenes import scene_pieces, scene_shares

_MOST_TESTED = 400
_MOST_FORGOTTEN = 20
_HEAD_START = 1.3
_HEAD_START_SCENES = 2
_NAME_HEAD_START, _WELL_FITTING_NAME = 0.25, 3
"""A name that is worth less gets less, or one that fits nothing would take every doubtful image."""


class Hidden(NamedTuple):
    """Labelled rows, with the logits and clues that they have while they are hidden."""

    rows: Ints
    logits: Floats
    clues: Floats


class Taught:
    """The class scores and class means that a set of labels gives. Each scene counts once in a mean."""

    def __init__(self, embedded: Floats, labels: Ints, scenes: Ints, hints: Hints | None = None) -> None:
        self.classes = hints.classes if hints else classes_in(labels)
        self._rows, turns = _rows_to_learn(embedded, labels)
        self._embedded, self._labels = embedded[self._rows], labels[self._rows]
        self._scenes = scene_pieces(scenes[self._rows])
        self._tested = _whole_scenes(self._scenes, turns)
        # A rejected image is a member of no class, so it lowers every class's score around it.
        self._member = self._labels[:, None] == self.classes
        self._ridge = Ridge(self._embedded[:, INPUTS], self._member, hints.rows if hints else None)
        self.heads = self._ridge.heads

        share = scene_shares(self._labels, self._scenes)
        self._parts = self._embedded[:, WHITENED] * share[:, None]
        self._scene_counts = (share @ self._member).round()
        worth, sums = self._scene_counts, self._member.T @ self._parts
        if hints:
            worth, sums = worth + hints.worth + EPSILON, sums + hints.sums
        self._sizes, self._means = np.maximum(worth, 1), sums / worth[:, None]
        self.from_names = 1 - float(self._scene_counts.sum() / worth.sum())
        """The share of all that it has learnt that is owed to names."""
        # A few examples cover little of their class, so its other images score low beside a large class.
        self._head_start = np.where(
            self._scene_counts > 0,
            _HEAD_START / (self._sizes + _HEAD_START_SCENES),
            _NAME_HEAD_START * np.minimum(worth / _WELL_FITTING_NAME, 1),
        ).astype(np.float32)

    @property
    def memory(self) -> Arrays:
        heads = self.heads.copy()
        heads[-1] += self._head_start / CONSTANT
        return {"heads": heads, "means": self._means, "sizes": self._sizes}

    def held_out(self) -> Hidden:
        """Examples without their scene. A class with one scene cannot spare it."""
        tested, logits = self._tested, self._without(self._tested, self._scenes)
        spare = self._member[tested] @ self._scene_counts > 1
        tested, logits = tested[spare], logits[spare]
        best = logits.argmax(axis=1)
        same = (self._scenes[tested, None] == self._scenes[tested]) & self._member[tested].T[best]
        sizes = self._sizes[best] - same.any(axis=1)
        sums = self._means[best] * self._sizes[best, None] - same @ self._parts[tested]
        clues = find_clues(self._embedded[tested], logits, sums / sizes[:, None], sizes)
        return Hidden(self._rows[tested], logits, clues)

    def rejected(self) -> Hidden:
        """Rejected images without their scene."""
        tested = self._tested[self._labels[self._tested] == REJECTED]
        return self._hidden(tested, self._without(tested, self._scenes))

    def forgotten(self) -> Hidden:
        """Examples without their whole class."""
        tested = np.flatnonzero(np.isin(self._labels, small_classes(self._labels)[:_MOST_FORGOTTEN]))
        return self._hidden(tested, self._without(tested, self._labels))

    def _without(self, tested: Ints, groups: Ints) -> Floats:
        return self._ridge.without(tested, groups[tested]) + self._head_start

    def _hidden(self, tested: Ints, logits: Floats) -> Hidden:
        best = logits.argmax(axis=1)
        clues = find_clues(self._embedded[tested], logits, self._means[best], self._sizes[best])
        return Hidden(self._rows[tested], logits, clues)


def _rows_to_learn(embedded: Floats, labels: Ints) -> tuple[Ints, Ints]:
    """The labelled rows, and each one's place among those with its label.

    An example whose twin stays behind would pass too easily, so the twins of those that may be tested go.
    """
    kept = [np.empty(0, np.intp)]
    for label in np.unique(labels[labels != UNLABELLED]):
        first, later = np.split(np.flatnonzero(labels == label), [_MOST_TESTED])
        kept.append(np.concatenate([first[without_twins(embedded[first, WHITENED])], later]))
    return np.concatenate(kept), np.concatenate([np.arange(len(rows)) for rows in kept])


def _whole_scenes(scenes: Ints, turns: Ints) -> Ints:
    """The positions of a bounded number of rows that make up whole scenes. The labels take turns."""
    in_turn = scenes[np.argsort(turns, kind="stable")]
    numbers, first, frames = np.unique(in_turn, return_index=True, return_counts=True)
    order = first.argsort()
    return np.flatnonzero(np.isin(scenes, numbers[order][frames[order].cumsum() <= _MOST_TESTED]))
