"""Made-up sessions on real images, from which the network learns. They vary as users' sessions do."""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from benchmarks.field_sets import FieldSet
from benchmarks.thorough import read_names
from fsosr.arrays import Arrays, Floats, Ints
from fsosr.features import Features
from fsosr.features.second import SECOND
from fsosr.features.text import TextEncoder
from fsosr.methods.auto import Auto
from fsosr.methods.auto.geometry import COSINES
from fsosr.methods.auto.graph import Graph
from fsosr.methods.method import REJECTED, UNLABELLED, Names

NOVEL = -1
_SHOTS = (1, 1, 1, 2, 3, 3, 4, 5, 5, 5, 5, 5, 5, 5, 7, 10, 10, 20, 200)
_MOST_NAMED_IMAGES = 600
_MOST_HEARD, _MOST_LATER, _FOREIGN = 1000, 150, 8


class Pool(NamedTuple):
    """Images to draw a session from. `names` are those of the classes, if the second network read the set."""

    features: Features
    truth: Ints
    scenes: Ints
    names: Names | None = None


class Episode(NamedTuple):
    """targets: each node's class column, or `NOVEL`. weights: how much each node counts in the loss."""

    graph: Graph
    targets: Ints
    weights: Floats


def load_pool(folder: Path, cache: Path, named: bool = False) -> Pool:
    images = FieldSet(folder, cache)
    if not named:
        return Pool(images.features, images.truth, images.scenes)
    rows, some = slice(None, None, -(-len(images.paths) // _MOST_NAMED_IMAGES)), copy(images)
    some.paths = images.paths[rows]
    features = replace(images.features[rows], second=some.of(SECOND).class_token)
    return Pool(features, images.truth[rows], images.scenes[rows], read_names(images.classes, TextEncoder()))


def episodes(pool: Pool, other: Pool, random: Generator) -> Iterator[Episode]:
    """One folder at three moments: with its first examples, in mid-review, and with other examples.

    A few images of the `other` set come after the session has learnt, as when a camera is knocked aside.
    """
    foreign = other.features[random.choice(len(other.truth), _FOREIGN)]
    if not pool.names:
        view = _another_backbone(random)
        pool, foreign = _varied(pool._replace(features=view(pool.features)), random), view(foreign)
    rows, labels, later = _draw_folder(pool, random)
    features, truth, scenes = pool.features[rows], pool.truth[rows], pool.scenes[rows]
    weights = Auto().fit(features[~later], labels[~later])
    embedded, foreign = Auto().embed(weights, features), Auto().embed(weights, foreign)
    # A large folder has more anchors than a session listens to images.
    later |= (labels == UNLABELLED) & ((~later & (labels == UNLABELLED)).cumsum() > _MOST_HEARD)
    method, named = Auto(), np.empty(0, int)
    if pool.names and random.random() < 0.8:
        listed = np.isin(pool.names.classes, labels) | (random.random(len(pool.names.classes)) < 0.1)
        if listed.any():
            named = pool.names.classes[listed]
            method = method.with_names(Names(named, pool.names.meanings[listed], pool.names.blank))
            if random.random() < 0.6 and not later[labels == UNLABELLED].all():
                labels = np.where(np.isin(labels, named), UNLABELLED, labels)
    present, later, labels = ~later, np.flatnonzero(later)[:_MOST_LATER], labels[~later]
    session = _Session(
        method,
        weights,
        embedded[present],
        truth[present],
        scenes[present],
        embedded[later],
        truth[later],
        foreign,
    )
    first = session.episode(labels, random)
    yield first
    if np.count_nonzero(labels == UNLABELLED) >= 20:
        yield session.episode(session.reviewed(labels, first.graph, random), random)
        yield session.episode(session.retaught(np.union1d(labels[labels >= 0], named), random), random)


class _Session(NamedTuple):
    """The `later` and `foreign` rows came after it had learnt, as the images of a frozen scan do."""

    method: Auto
    weights: Arrays
    embedded: Floats
    truth: Ints
    scenes: Ints
    later: Floats
    later_truth: Ints
    foreign: Floats

    def episode(self, labels: Ints, random: Generator) -> Episode:
        seen = random.permutation(np.flatnonzero(labels != UNLABELLED))[:20]
        others = np.vstack([self.later, self.embedded[seen], self.foreign])
        graph = self.method.graph(self.weights, self.embedded, labels, self.scenes, others)
        parts = [
            (self.truth[labels == UNLABELLED], 1),
            (self.truth[graph.tested], 0.1 * graph.spared),
            (self.later_truth, 1),
            (labels[seen], 0.1),
            (np.full(len(self.foreign), NOVEL), 0.2),
        ]
        truth = np.concatenate([classes for classes, _ in parts])
        weights = np.concatenate([np.broadcast_to(weight, len(classes)) for classes, weight in parts])
        targets = np.where(np.isin(truth, graph.classes), graph.classes.searchsorted(truth), NOVEL)
        # Thousands of episodes are kept, so each holds only what training reads, and the places as halves.
        nodes = graph.nodes._replace(place=graph.nodes.place.astype(np.float16))
        graph = graph._replace(memory={"ends": graph.memory["ends"]}, nodes=nodes)
        return Episode(graph, targets, weights.astype(np.float32))

    def reviewed(self, labels: Ints, graph: Graph, random: Generator) -> Ints:
        """After answers about odd and doubtful images. Novel ones are rejected, or start new classes."""
        labels, open_ = labels.copy(), np.flatnonzero(labels == UNLABELLED)
        scores = np.sort(graph.nodes.ridge[: len(open_)], axis=1)[:, -2:]
        oddness = -scores[:, -1] - 0.5 * self.embedded[open_, COSINES].mean(axis=1) * random.random()
        count = int(_log_uniform(random, 2, min(len(open_) / 2, 150)))
        noise = random.choice([0.5, 1, 2, 10])
        queues = [
            np.argsort(-doubt / (doubt.std() + 1e-6) - noise * random.gumbel(size=len(doubt)) / 2)
            for doubt in (oddness, scores[:, 0] - scores[:, -1])
        ]
        asked = open_[np.column_stack(queues).ravel()[:count]]
        named = np.flatnonzero(random.random(self.truth.max() + 1) < random.choice([0, 0, 0.5, 1, 1]))
        labels[asked] = np.where(
            np.isin(self.truth[asked], [*graph.classes, *named]), self.truth[asked], REJECTED
        )
        if random.random() < 0.2:
            slips = asked[(random.random(len(asked)) < 0.05) & (labels[asked] >= 0)]
            labels[slips] = random.choice(graph.classes, len(slips))
        return labels

    def retaught(self, classes: Ints, random: Generator) -> Ints:
        """Examples from the folder itself, sometimes for only some of the classes."""
        classes = np.intersect1d(classes, self.truth)
        if random.random() < 0.2:
            classes = random.permutation(classes)[: random.integers(len(classes)) + 1]
        labels = np.full(len(self.truth), UNLABELLED)
        for class_id, shots in zip(classes, _shots(len(classes), random), strict=True):
            rows = random.permutation(np.flatnonzero(self.truth == class_id))
            labels[rows[: min(shots, (len(rows) + 1) // 2)]] = class_id
        return labels


def _another_backbone(random: Generator) -> Callable[[Features], Features]:
    """Fewer depths, kinds of token or channels stand in for one, in a third of the folders."""
    if random.random() > 1 / 3:
        return lambda features: features
    depths = [slice(0, 1), slice(1, 2), slice(2, 3), slice(2, 3), slice(0, 2), slice(None)][
        random.integers(6)
    ]
    kinds, channels = [[0, 1], [0, 1], [0, 0], [1, 1]][random.integers(4)], random.choice([32, 96, 384, 384])
    return lambda features: Features(features.tokens[:, depths, :, :channels][:, :, kinds])


def _varied(pool: Pool, random: Generator) -> Pool:
    """The pool with classes of several looks, as tidy as parts on a bench, or as frames of fixed cameras."""
    tokens, truth, scenes = pool.features.tokens, pool.truth, pool.scenes
    if truth.max() >= 5 and random.random() < 0.25:
        truth = random.permutation(truth.max() + 1)[truth] % int((truth.max() + 1) * random.uniform(0.5, 0.8))
    if random.random() < 0.1:
        centres = np.stack(
            [tokens[truth == each].mean(axis=0, dtype=np.float32) for each in range(truth.max() + 1)]
        )
        noise = random.standard_normal(tokens.shape, np.float32) * centres.std(axis=0)
        tokens = centres[truth] + noise * _log_uniform(random, 0.1, 2.5)
    elif scenes.max() > len(scenes) / 2 and random.random() < 0.2:
        tokens, truth, scenes = _in_bursts(tokens, truth, random)
    # Photos of one shelf or one plant look alike too, and nothing tells a session that they belong together.
    if random.random() < 0.4:
        scenes = np.arange(len(truth))
    return Pool(Features(tokens), truth, scenes)


def _in_bursts(tokens: Floats, truth: Ints, random: Generator) -> tuple[Floats, Ints, Ints]:
    """Each frame mixes its scene's image with another of its class, and with its camera's background."""
    by_class = np.argsort(truth + random.random(len(truth)))
    tokens, truth, length = tokens[by_class].astype(np.float32), truth[by_class], random.choice([2, 3, 5, 10])
    starts = (random.random(len(truth)) < 1 / length) | (np.diff(truth, prepend=-1) > 0)
    scenes, own = starts.cumsum() - 1, random.uniform(0.2, 0.7)
    cameras = random.choice(len(truth), int(_log_uniform(random, 3, 200)))
    behind = random.choice(cameras, scenes.max() + 1)[scenes]
    frames = own * tokens + (1 - own) * tokens[starts][scenes] + random.choice([0, 0.3, 0.6]) * tokens[behind]
    return frames.astype(np.float32), truth, scenes


def _draw_folder(pool: Pool, random: Generator) -> tuple[Ints, Ints, np.ndarray]:
    """The rows, their labels, and which of them come only after the session has learnt."""
    order = np.argsort(
        random.permutation(pool.scenes.max() + 1)[pool.scenes] + random.random(len(pool.truth))
    )
    members = [order[pool.truth[order] == each] for each in random.permutation(np.unique(pool.truth))]
    most_known = len(members) * random.choice([0.5, 0.5, 0.7, 1]) + 0.5
    count = 1 if random.random() < 0.05 else int(_log_uniform(random, 2, most_known))
    if pool.scenes.max() < len(order) / 2 and random.random() < 0.7:
        taught = [random.permutation(rows[: max(len(rows) // 3, 1)]) for rows in members[:count]]
    else:
        taught = [rows[: (len(rows) + 1) // 2] for rows in members[:count]]
    examples = np.concatenate([rows[:n] for rows, n in zip(taught, _shots(count, random), strict=True)])
    spent = pool.scenes[examples] if random.random() < 0.7 else []
    free = [rows[~np.isin(pool.scenes[rows], spent) & ~np.isin(rows, examples)] for rows in members]

    # A user who has given hardly any examples has often not met all the classes yet either.
    if random.random() < (0.5 if pool.names or len(examples) < 2 * count else 0.22):
        share = random.uniform(0.3, 0.8)
    else:
        share = 0 if random.random() < 0.15 else _log_uniform(random, 0.02, 0.3)
    size = _log_uniform(random, 70, 1600)
    known = _uneven(free[:count], size * (1 - share), random)
    kinds = random.choice([1, 2, 4, 10, 10, 10, 10, 20, 20])
    novel = _uneven(free[count : count + kinds], random.poisson(len(known) * share / (1 - share)), random)
    if share > 0.3:
        known = random.permutation(known)[: max(int(len(novel) * (1 - share) / share), 40)]
    rows = random.permutation(np.concatenate([examples, known, novel]))
    is_example = np.isin(rows, examples)
    draw = random.random(pool.scenes.max() + 1)[pool.scenes[rows]]
    later = draw < (random.choice([1, 0.97, 0.9]) if random.random() < 0.1 else random.choice([0, 0.1, 0.3]))
    if count > 1 and random.random() < 0.12:
        absent = random.permutation(np.unique(pool.truth[examples]))[: random.integers(1, count)]
        later |= np.isin(pool.truth[rows], absent) | (draw < 0.2)
    return rows, np.where(is_example, pool.truth[rows], UNLABELLED), later & ~is_example


def _shots(classes: int, random: Generator) -> Ints:
    if random.random() < 0.12:
        return random.choice([1, 2, 3, 30, 200, 200], classes)
    spread = random.choice([0, 0, 0, 0.5, 1.2])
    return np.maximum(random.choice(_SHOTS) * random.lognormal(0, spread, classes), 1).round().astype(int)


def _uneven(members: list[Ints], size: float, random: Generator) -> Ints:
    """About `size` rows, as far as the classes have them, in shares that differ up to a hundredfold."""
    shares = random.lognormal(0, random.choice([0.2, 0.4, 0.4, 0.4, 0.6, 1, 1.8]), len(members))
    sizes = random.multinomial(int(size), shares / shares.sum()) if members else []
    return np.concatenate([np.empty(0, int), *(rows[:n] for rows, n in zip(members, sizes, strict=True))])


def _log_uniform(random: Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(max(high, low)))))
