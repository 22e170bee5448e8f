"""The `auto` method: ridge regression in the folder's own geometry, and four clues to a stranger.

doubt: no class scores high. drift: all the scores together are low, as they are where the folder has images
and the examples have none. distance: the image is far from its best class. isolation: it has few neighbours.

Where strangers are rare they are isolated and drift is noise. Where they are common they keep each other
company, and drift finds them. So the clues' weights follow how crowded with strangers the folder looks.
"""

import numpy as np

from fsosr.arrays import Arrays, Floats, Ints, Mask
from fsosr.features import Features
from fsosr.methods.auto import geometry
from fsosr.methods.auto.geometry import EPSILON, INPUTS, ISOLATION, SMOOTHED, UNEXPLAINED, WHITENED
from fsosr.methods.calibration import example_weights
from fsosr.methods.linear import one_thread
from fsosr.methods.method import REJECTED, UNLABELLED, Evidence, Method, Trial, classes_in, small_classes
from fsosr.methods.ridge import Ridge
from fsosr.progress import OnProgress, Progress, silent

# The weights of doubt, drift, distance and isolation.
_WHEN_RARE = np.array([4.6, 0, 1.3, 1.3])
_WHEN_CROWDED = np.array([4.6, 1.5, 1.3, -1.3])
_CROWDED_AUROC = 0.7
_LEAST_DRIFT_SPREAD = 0.02
_TESTED_PER_CLASS = 300
_MOST_TESTED = 600
_MOST_FORGOTTEN = 20


class Auto(Method):
    fit_sample = 8000

    def fit(self, features: Features, labels: Ints, on_progress: OnProgress = silent) -> Arrays:
        on_progress(Progress("Learning the folder's shape"))
        return geometry.fit_geometry(features)

    def embed(self, weights: Arrays, features: Features) -> Floats:
        return geometry.place(weights, features)

    def memorise(self, weights: Arrays, embedded: Floats, labels: Ints) -> Arrays:
        return self.study(weights, embedded, labels)[0]

    def evidence(self, weights: Arrays, memory: Arrays, embedded: Floats) -> Evidence:
        logits = embedded[:, INPUTS] @ memory["heads"]
        return Evidence(logits, _clues(memory, embedded, logits) @ memory["blend"])

    @one_thread
    def study(
        self, weights: Arrays, embedded: Floats, labels: Ints, scenes: Ints | None = None
    ) -> tuple[Arrays, Trial]:
        rows, tested = _rows_to_learn(embedded, labels)
        taught, answers = embedded[rows], labels[rows]
        # A rejected image is a member of no class, so it lowers every class's score around it.
        member = answers[:, None] == classes_in(labels)
        ridge, sizes = Ridge(taught[:, INPUTS], member), member.sum(axis=0, dtype=np.float32)
        means = member.T @ taught[:, WHITENED] / sizes[:, None]
        memory = {"heads": ridge.heads, "means": means, "sizes": sizes}

        logits = embedded[:, INPUTS] @ ridge.heads
        seen = _clues(memory, embedded, logits)
        held = tested[member[tested] @ sizes > 1]
        held_logits, own_class = ridge.without_each(held), member[held].argmax(axis=1)
        held_out = _clues(memory, taught[held], held_logits, own_class)
        refused = tested[answers[tested] == REJECTED]
        rejected = _clues(memory, taught[refused], ridge.without_each(refused))
        small = [np.flatnonzero(answers == id_) for id_ in small_classes(answers)[:_MOST_FORGOTTEN]]
        forgotten = np.concatenate(
            [seen[:0], *(_clues(memory, taught[members], ridge.without_all(members)) for members in small)]
        )

        folder = labels == UNLABELLED
        blend = _blend(seen, folder, held_out, example_weights(own_class, logits[folder]))
        return memory | {"blend": blend}, Trial(
            seen=Evidence(logits, seen @ blend),
            held_rows=rows[held],
            held_out=Evidence(held_logits, held_out @ blend),
            forgotten=forgotten @ blend,
            rejected=rejected @ blend,
        )

    def directions(self, embedded: Floats) -> Floats:
        return embedded[:, SMOOTHED]


def _rows_to_learn(embedded: Floats, labels: Ints) -> tuple[Ints, Ints]:
    """The labelled rows, and the positions among them of a bounded number that are fair to leave out.

    An example whose twin stays behind would pass too easily, so the twins of those are dropped.
    """
    fair, rest = [], []
    for label in np.unique(labels[labels != UNLABELLED]):
        first, later = np.split(np.flatnonzero(labels == label), [_TESTED_PER_CLASS])
        fair.append(first[geometry.without_twins(embedded[first, WHITENED])])
        rest.append(later)
    turns = np.concatenate([np.arange(len(rows)) for rows in fair])
    return np.concatenate(fair + rest), np.argsort(turns, kind="stable")[:_MOST_TESTED]


def _clues(memory: Arrays, embedded: Floats, logits: Floats, own: Ints | None = None) -> Floats:
    """(images, 4). own: each image's place among the classes, if it is an example that is being left out."""
    best = logits.argmax(axis=1)
    offset, sizes = embedded[:, WHITENED] - memory["means"][best], memory["sizes"][best]
    # The mean of n examples is itself off by 1/n of their variance, and nearer than that to one of the n.
    error = 1 / sizes if own is None else np.where(best == own, -1, 1) / sizes
    distance = np.einsum("id,id->i", offset, offset) / (1 + error) + embedded[:, UNEXPLAINED]
    top, total = logits[np.arange(len(best)), best], np.einsum("ic->i", logits)
    return np.column_stack([-top, -total, np.log(distance + EPSILON), embedded[:, ISOLATION]])


def _blend(seen: Floats, folder: Mask, held_out: Floats, held_weights: Floats) -> Floats:
    """The clues' weights. The folder is crowded as far as it looks stranger than the held-out examples."""
    scale = np.array([1, 1 / (seen[:, 1].std() + _LEAST_DRIFT_SPREAD), 1, 1])
    crowding = 0.5
    if folder.any() and len(held_out):
        midway = scale * (_WHEN_RARE + _WHEN_CROWDED) * [1, 1, 0, 0]
        milder = np.searchsorted(np.sort(seen[folder] @ midway), held_out @ midway) / folder.sum()
        auroc = 1 - np.average(milder, weights=held_weights)
        crowding = np.clip((auroc - 0.5) / (_CROWDED_AUROC - 0.5), 0, 1)
    return scale * ((1 - crowding) * _WHEN_RARE + crowding * _WHEN_CROWDED)
