"""The graph that the network runs on: a node for each image, with edges to examples and to anchors."""

from typing import NamedTuple

import numpy as np

from fsosr.array_api import Array, as_float32, gather, matmul, namespace
from fsosr.arrays import Arrays, Floats, Ints, Mask
from fsosr.methods.auto import geometry
from fsosr.methods.auto.examples import Examples, Similarities, similarities
from fsosr.methods.auto.geometry import COSINES, DENSITIES, NEIGHBOURS, SMOOTHED, WHITENED
from fsosr.methods.auto.network import GROUP_SIZE, Folder, Nodes
from fsosr.methods.linear import one_thread
from fsosr.methods.method import REJECTED, UNLABELLED
from fsosr.methods.scenes import scene_shares

_SENDERS = 16
_PRIOR_SCENES = 2
"""Every mean is shrunk towards zero as if by this many more scenes, so a mean of few says little."""
_PENALTY, _PENALTY_PER_SCENE = 1.0, 0.01
_MOST_SCENES = 1000
"""The network was trained on folders of up to about this size, so it is told of no larger count."""


class Graph(NamedTuple):
    """All that the network needs but for its weights.

    The nodes are the unlabelled rows, then the `tested` rows out of fold, then the `others` of `build_graph`.
    spared: which tested rows are examples of a class that has more to go by than their own scene.
    """

    classes: Ints
    memory: Arrays
    nodes: Nodes
    folder: Folder
    tested: Ints
    spared: Mask


def nodes_of(memory: Arrays, embedded: Array, found: Similarities | None = None) -> Nodes:
    """Each row's node. `found` are its similarities, if they are not those that the memory gives."""
    xp, found = namespace(embedded), found or similarities(memory, embedded)
    classes = memory["votes"].shape[1]
    best, runner_up = _two_best(found.ridge, classes)
    # A lone class is its own runner-up, with no similarity.
    rivalled = float(classes > 1)
    three = xp.stack([best, runner_up, xp.full_like(best, classes)], axis=1)
    present = xp.asarray(np.array([1, rivalled, 1], np.float32))
    top_two = xp.take_along_axis(found.ridge, three[:, :2], axis=1) * present[:2]
    means = [xp.take_along_axis(mean, three, axis=1) * present for mean in found.means]

    slots = np.arange((classes + 1) * GROUP_SIZE).reshape(-1, GROUP_SIZE)
    exemplars = xp.reshape(gather(xp.asarray(slots), three), (-1, 3 * GROUP_SIZE))
    cosines = xp.clip(xp.take_along_axis(found.exemplars, exemplars, axis=1), 0.0, None)
    cosines = cosines * xp.asarray(np.repeat(np.array([1, rivalled, 1], np.float32), GROUP_SIZE))
    ends = xp.concat([exemplars, xp.astype(embedded[:, NEIGHBOURS], xp.int64) + slots.size], axis=1)
    agreement = gather(xp.reshape(memory["votes"], (-1,)), ends * classes + best[:, None])

    # The fourth power lets the nearest exemplars speak, at less cost than a maximum.
    in_group = xp.asarray(np.eye(3, dtype=np.float32).repeat(GROUP_SIZE, axis=0))
    squares = cosines * cosines
    nearest = xp.sqrt(xp.sqrt(matmul(squares * squares, in_group)))
    agreeing = xp.sum(agreement[:, -GROUP_SIZE:] * geometry.pulls(embedded[:, COSINES]), axis=1)
    sums = xp.stack([xp.sum(found.ridge, axis=1), agreeing], axis=1)
    inputs = xp.concat([embedded[:, DENSITIES], top_two, sums, *means, nearest], axis=1)
    whitened = embedded[:, WHITENED] / geometry.lengths(embedded)[0]
    place = xp.concat([embedded[:, SMOOTHED], whitened, xp.ones_like(inputs[:, :1])], axis=1)
    cosines = xp.concat([cosines, embedded[:, COSINES]], axis=1)
    return Nodes(inputs, found.ridge, best, runner_up, place, ends, cosines, agreement)


def build_graph(
    weights: Arrays, examples: Examples, embedded: Floats, labels: Ints, scenes: Ints, others: Floats
) -> Graph:
    """The `others` are embedded rows that are scored, but that no node listens to."""
    classes, folder_rows = examples.classes, np.flatnonzero(labels == UNLABELLED)
    rows = np.concatenate([folder_rows, examples.tested])
    parts = [similarities(examples.memory, embedded[folder_rows]), examples.out_of_fold()]
    parts.append(similarities(examples.memory, others))
    found = Similarities(
        np.vstack([part.ridge for part in parts]),
        [np.vstack(means) for means in zip(*(part.means for part in parts), strict=True)],
        np.vstack([part.exemplars for part in parts]),
    )
    best, given = found.ridge[: len(rows)].argmax(axis=1), labels[rows]
    is_example, unlabelled, rejected = given[:, None] == classes, given == UNLABELLED, given == REJECTED
    shares = scene_shares(given, scenes[rows])
    spared = is_example @ (examples.worth[:-1] > 1.5)
    # Without its only scene a class is gone, and its example would be heard as a novel image.
    heard = shares * (unlabelled | rejected | spared)

    slots, anchors = examples.memory["exemplars"].shape[1], len(weights["anchors"])
    ends, cosines = embedded[rows, NEIGHBOURS].astype(np.intp) + slots, embedded[rows, COSINES]
    pulls = geometry.pulls(cosines) * shares[:, None]
    marks = [np.ones((len(rows), 1)), cosines, is_example.any(axis=1)[:, None], rejected[:, None]]
    mass, *totals = (np.bincount(ends.ravel(), (pulls * x).ravel(), slots + anchors) for x in marks)
    usual = mass.sum() / anchors + geometry.EPSILON
    typicality = np.einsum("de,de->e", examples.memory["exemplars"], examples.means[1].repeat(GROUP_SIZE, 1))
    facts = [np.pad(typicality, (0, anchors)), np.log1p(mass / usual), *(totals / (mass + usual / 10))]
    votes = np.bincount(
        (ends * len(classes) + best[:, None]).ravel(), pulls.ravel(), len(mass) * len(classes)
    )
    memory = examples.memory | {
        "ends": np.column_stack(facts).astype(np.float32),
        "votes": (votes.reshape(len(mass), -1) / (mass + usual / 10)[:, None]).astype(np.float32),
    }
    nodes = nodes_of(memory, np.vstack([embedded[rows], others]), found)

    place, suggested = (
        nodes.place[: len(rows)],
        (best[:, None] == np.arange(len(classes))) & unlabelled[:, None],
    )
    penalty = (_PENALTY + _PENALTY_PER_SCENE * shares.sum()) * np.eye(place.shape[1], dtype=np.float32)
    folder = Folder(
        _mean_weights(heard * ~rejected),
        as_float32(unlabelled[:, None]),
        as_float32(is_example),
        shares[:, None],
        _mean_weights(shares * np.array([spared, rejected])),
        _mean_weights(shares * suggested.T),
        _mean_weights(heard * is_example.T),
        *_senders(ends, pulls * (heard > 0)[:, None], len(mass)),
        one_thread(np.linalg.inv)((place * shares[:, None]).T @ place + penalty),
        _class_facts(examples, shares @ suggested, shares[unlabelled]),
    )
    return Graph(classes, memory, nodes, folder, examples.tested, spared[len(folder_rows) :])


def _two_best(scores: Array, classes: int) -> tuple[Array, Array]:
    xp = namespace(scores)
    best = xp.argmax(scores, axis=1)
    return best, xp.argmax(scores - 1e3 * as_float32(best[:, None] == xp.arange(classes)), axis=1)


def _mean_weights(shares: Floats) -> Floats:
    return shares / (shares.sum(axis=-1, keepdims=True) + _PRIOR_SCENES)


def _senders(ends: Ints, pulls: Floats, count: int) -> tuple[Ints, Floats]:
    """For each of so many ends, the nodes whose edges to it pull hardest, and their weights."""
    order = np.argsort(ends - pulls.astype(np.float64) / 2, axis=None)
    end = ends.ravel()[order]
    place = np.arange(len(end)) - end.searchsorted(end)
    order, kept = order[place < _SENDERS], (end[place < _SENDERS], place[place < _SENDERS])
    senders, weights = np.zeros((count, _SENDERS), np.int64), np.zeros((count, _SENDERS), np.float32)
    senders[kept], weights[kept] = order // ends.shape[1], pulls.ravel()[order]
    return senders, weights / (weights.sum(axis=1, keepdims=True) + geometry.EPSILON)


def _class_facts(examples: Examples, suggested: Floats, shares: Floats) -> Floats:
    """(classes, facts). `suggested` are each class's unlabelled scenes, and `shares` add up to all."""
    scenes, worth, classes = examples.scene_counts[:-1], examples.worth[:-1], len(examples.classes)
    counts = [scenes, worth - scenes, suggested, scenes.mean(), examples.scene_counts[-1], shares.sum()]
    facts = [
        *(np.log1p(np.minimum(count, _MOST_SCENES)) / 2 - 1 for count in counts),
        *(3 * np.einsum("dc,dc->c", mean, mean)[:-1] - 1 for mean in examples.means),
        1 / (worth + 1),
        np.log((suggested + 1) / (suggested.mean() + 1)),
        (suggested + 1) / (suggested.sum() + classes),
        np.log(min(classes, 100)) / 2 - 1,
        1 / classes,
        np.log((len(shares) + 1) / (shares.sum() + 1)),
    ]
    return np.column_stack([np.broadcast_to(fact, classes) for fact in facts]).astype(np.float32)
