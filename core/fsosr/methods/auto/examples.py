"""How similar images are to each class's examples, also while an example's own scene is left out."""

from typing import NamedTuple

import numpy as np

from fsosr.array_api import Array, matmul
from fsosr.arrays import Arrays, Floats, Ints, unit
from fsosr.methods.auto.geometry import INPUTS, SMOOTHED, WHITENED, lengths, to_raw, without_duplicates
from fsosr.methods.auto.names import Hints
from fsosr.methods.auto.network import GROUP_SIZE
from fsosr.methods.method import REJECTED, UNLABELLED, classes_in
from fsosr.methods.ridge import Ridge
from fsosr.methods.scenes import scene_pieces, scene_shares

_MOST_TESTED = 400
_MOST_CANDIDATES = 200
_NO_EXAMPLES = 1e-3


class Similarities(NamedTuple):
    """A row for each image. The rejected images count as one more class, the last.

    ridge: (images, classes), without that last class.
    means: three of (images, classes + 1), the mean cosine to a class's examples in the smoothed, the whitened
    and the raw space.
    exemplars: (images, (classes + 1) × 8), the cosine to each exemplar. These are up to eight examples that
    stand for their class.
    """

    ridge: Array
    means: list[Array]
    exemplars: Array


def similarities(memory: Arrays, embedded: Array) -> Similarities:
    classes, (whitened_length, raw_length) = memory["smoothed_means"].shape[1] - 1, lengths(embedded)
    products, whitened = matmul(embedded[:, INPUTS], memory["heads"]), embedded[:, WHITENED] / whitened_length
    means = [
        matmul(embedded[:, SMOOTHED], memory["smoothed_means"]),
        matmul(whitened, memory["whitened_means"]),
        products[:, classes:] / raw_length,
    ]
    return Similarities(products[:, :classes], means, matmul(whitened, memory["exemplars"]))


class Examples:
    """What the labels teach, as the `memory` that `similarities` reads. Each scene counts once in a mean.

    tested: a bounded number of labelled rows, which make up whole scenes.
    scene_counts, worth: (classes + 1,), each class's scenes, and those plus what its name is worth.
    """

    def __init__(
        self, geometry: Arrays, embedded: Floats, labels: Ints, scenes: Ints, hints: Hints | None = None
    ) -> None:
        self.classes = hints.classes if hints else classes_in(labels)
        rows, turns = _rows_to_learn(embedded, labels)
        self._embedded, self._scenes = embedded[rows], scene_pieces(scenes[rows])
        member = labels[rows, None] == np.append(self.classes, REJECTED)
        # A rejected image is a member of no class, so it lowers every class's score around it.
        self._ridge = Ridge(self._embedded[:, INPUTS], member[:, :-1], hints.rows if hints else None)
        self._parts = member * scene_shares(labels[rows], self._scenes)[:, None]
        self._tested = _whole_scenes(self._scenes, turns)
        self.tested, self.heads, self._to_raw = rows[self._tested], self._ridge.heads, to_raw(geometry)

        sources, parts = self._embedded, self._parts
        if hints:
            sources = np.vstack([sources, embedded[labels == UNLABELLED]])
            parts = np.vstack([parts, np.pad(hints.parts, [(0, 0), (0, 1)])])
        self.scene_counts, self.worth = self._parts.sum(axis=0), parts.sum(axis=0)
        parts, (whitened_length, raw_length) = parts / (self.worth + _NO_EXAMPLES), lengths(sources)
        self.means = [
            sources[:, SMOOTHED].T @ parts,
            sources[:, WHITENED].T @ (parts / whitened_length),
            self._to_raw.T @ (sources[:, INPUTS].T @ (parts / raw_length)),
        ]
        whitened = unit(self._embedded[:, WHITENED])
        self._exemplars = np.concatenate([_exemplars(whitened, np.flatnonzero(own)) for own in member.T])
        exemplars = np.pad(self._embedded, [(0, 1), (0, 0)])[self._exemplars]
        self.memory = {
            "heads": np.hstack([self.heads, self._to_raw @ self.means[2]]),
            "smoothed_means": self.means[0],
            "whitened_means": self.means[1],
            "exemplars": unit(exemplars[:, WHITENED]).T.copy(),
            "exemplar_directions": exemplars[:, SMOOTHED].copy(),
        }

    def out_of_fold(self) -> Similarities:
        """Those of the `tested` rows, each without the examples of its own scene."""
        rows, parts = self._embedded[self._tested], self._parts[self._tested]
        scenes = self._scenes[self._tested]
        seen, same = similarities(self.memory, rows), scenes[:, None] == scenes
        spaces = rows[:, SMOOTHED], unit(rows[:, WHITENED]), unit(rows[:, INPUTS] @ self._to_raw)
        rest = self.worth - same @ parts
        means = [
            (mean * (self.worth + _NO_EXAMPLES) - (same * (space @ space.T)) @ parts)
            * (rest > _NO_EXAMPLES)
            / (rest + _NO_EXAMPLES)
            for mean, space in zip(seen.means, spaces, strict=True)
        ]
        elsewhere = scenes[:, None] != np.append(self._scenes, -1)[self._exemplars]
        return Similarities(self._ridge.without(self._tested, scenes), means, seen.exemplars * elsewhere)


def _rows_to_learn(embedded: Floats, labels: Ints) -> tuple[Ints, Ints]:
    """The labelled rows, and each one's place among those with its label.

    An example would pass its test too easily if a near-duplicate stayed behind, so those are dropped.
    """
    kept = [np.empty(0, np.intp)]
    for label in np.unique(labels[labels != UNLABELLED]):
        first, later = np.split(np.flatnonzero(labels == label), [_MOST_TESTED])
        kept.append(np.concatenate([first[without_duplicates(embedded[first, WHITENED])], later]))
    return np.concatenate(kept), np.concatenate([np.arange(len(rows)) for rows in kept])


def _whole_scenes(scenes: Ints, turns: Ints) -> Ints:
    """The positions of a bounded number of rows that make up whole scenes. The labels take turns."""
    in_turn = scenes[np.argsort(turns, kind="stable")]
    numbers, first, frames = np.unique(in_turn, return_index=True, return_counts=True)
    order = first.argsort()
    return np.flatnonzero(np.isin(scenes, numbers[order][frames[order].cumsum() <= _MOST_TESTED]))


def _exemplars(directions: Floats, rows: Ints) -> Ints:
    """Eight of a class's rows, chosen greedily so that each of the others is near one. −1 fills a gap."""
    if len(rows) <= GROUP_SIZE:
        return np.append(rows, np.full(GROUP_SIZE - len(rows), -1))
    rows = rows[:: -(-len(rows) // _MOST_CANDIDATES)]
    cosines, covered, chosen = directions[rows] @ directions[rows].T, np.full(len(rows), -1.0), []
    for _ in range(GROUP_SIZE):
        chosen.append(np.maximum(cosines, covered).sum(axis=1).argmax())
        covered = np.maximum(covered, cosines[chosen[-1]])
    return rows[chosen]
