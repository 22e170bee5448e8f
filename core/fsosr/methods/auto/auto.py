"""The `auto` method: ridge regression in the folder's own geometry, and a learnt network over its graph."""

from copy import copy

import numpy as np

from fsosr.array_api import Array, gather, namespace
from fsosr.arrays import Arrays, Floats, Ints
from fsosr.features import Features
from fsosr.methods.auto import geometry, network
from fsosr.methods.auto.examples import Examples
from fsosr.methods.auto.geometry import SMOOTHED
from fsosr.methods.auto.graph import Graph, build_graph, nodes_of
from fsosr.methods.auto.names import find_hints, needed_names
from fsosr.methods.linear import one_thread
from fsosr.methods.method import REJECTED, UNLABELLED, Evidence, Method, Names, OutOfFold
from fsosr.progress import OnProgress, Progress, silent


class Auto(Method):
    fit_sample = 8000
    tunes_backbone = True
    joins_second = True
    exportable = True
    explains = True
    version = 2
    _names: Names | None = None

    def with_names(self, names: Names) -> "Auto":
        named = copy(self)
        named._names = names
        return named

    def fit(self, features: Features, labels: Ints, on_progress: OnProgress = silent) -> Arrays:
        on_progress(Progress("Learning the folder's shape"))
        return geometry.fit_geometry(features)

    def embed(self, weights: Arrays, features: Features) -> Array:
        return geometry.place(weights, features)

    def fit_head(self, weights: Arrays, embedded: Floats, labels: Ints) -> Arrays:
        return self.cross_validate(weights, embedded, labels)[0]

    def evidence(self, weights: Arrays, memory: Arrays, embedded: Array) -> Evidence:
        return Evidence(*network.run(memory, nodes_of(memory, embedded)).final)

    def explain(self, weights: Arrays, memory: Arrays, embedded: Array) -> Arrays:
        """Each image's 32 edges, which `review.explain.find_edges` reads."""
        xp, nodes = namespace(embedded), nodes_of(memory, embedded)
        masks, edge_weights = network.mask_edges(memory, nodes, network.first_state(memory, nodes)[1])
        examples = gather(memory["exemplar_directions"], nodes.ends[:, : -geometry.NEIGHBOUR_COUNT])
        return {
            "columns": xp.stack([nodes.best, nodes.runner_up], axis=1),
            "masks": masks,
            "weights": edge_weights,
            "cosines": nodes.cosines,
            "ends": xp.concat([examples, geometry.neighbour_directions(weights, embedded)], axis=1),
        }

    @one_thread
    def cross_validate(
        self, weights: Arrays, embedded: Floats, labels: Ints, scenes: Ints | None = None
    ) -> tuple[Arrays, OutOfFold]:
        labelled = labels != UNLABELLED
        graph = self.graph(weights, embedded, labels, scenes, embedded[labelled])
        memory = network.shipped_weights() | graph.memory
        logits, novelty = network.run(memory, graph.nodes, graph.folder).final

        tested = np.count_nonzero(~labelled) + np.arange(len(graph.tested))
        node = np.where(labelled, labelled.cumsum() + len(graph.folder.weights), (~labelled).cumsum()) - 1
        examples = tested[graph.spared]
        return memory, OutOfFold(
            seen=Evidence(logits[node], novelty[node]),
            rows=graph.tested[graph.spared],
            examples=Evidence(logits[examples], novelty[examples]),
            left_out=novelty[:0],
            rejected=novelty[tested[labels[graph.tested] == REJECTED]],
            classes=graph.classes,
            scales={name: memory[name] for name in ("boundary", "temperature")},
        )

    def graph(
        self, weights: Arrays, embedded: Floats, labels: Ints, scenes: Ints | None, others: Floats
    ) -> Graph:
        """What the network is given of these rows, and of `others` that are only scored."""
        scenes = np.arange(len(labels)) if scenes is None else scenes
        hints = None
        if self._names and needed_names(self._names, labels):
            heads = Examples(weights, embedded, labels, scenes).heads if (labels >= 0).any() else None
            hints = find_hints(weights, embedded, labels, self._names, heads)
        examples = Examples(weights, embedded, labels, scenes, hints)
        return build_graph(weights, examples, embedded, labels, scenes, others)

    def directions(self, embedded: Array) -> Array:
        return embedded[:, SMOOTHED]
