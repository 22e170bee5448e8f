"""The mask graph as a source of pictures, whichever method labels the session."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fsosr.arrays import Arrays, Floats, Ints, unit
from fsosr.features.array_files import discard_others, load_arrays, save_arrays
from fsosr.features.cache import CachedFeatures
from fsosr.progress import OnProgress, Progress
from fsosr.review.explain import nearest_examples
from fsosr.session.explaining.values import FITTING, Graph

if TYPE_CHECKING:
    from fsosr.methods.mask_graph import MaskGraph

MAX_CLASSES = 4
_EXAMPLES = 12
_SHOTS = 5


@dataclass(frozen=True)
class GraphModel:
    """The session's own mask graph if it has one; otherwise one that is fitted on first need, and kept."""

    settings: dict[str, object]
    weights: Arrays | None
    file: Path
    examples: CachedFeatures
    labels: Ints

    def load(self, on_progress: OnProgress) -> tuple["MaskGraph", Arrays]:
        weights = self.weights or load_arrays(self.file)
        if weights is None:
            on_progress(Progress(FITTING))
        # Imported here because it loads torch, which takes seconds that the session must not wait for.
        from fsosr.methods.mask_graph import MaskGraph

        method = MaskGraph(**self.settings)  # type: ignore[arg-type]
        if weights is None:
            weights = method.fit(
                self.examples.load(),
                self.labels,
                lambda step: on_progress(Progress(FITTING, step.done, step.total)),
            )
            save_arrays(self.file, weights)
            discard_others(self.file)
        return method, weights


@dataclass(frozen=True)
class TraceGraph:
    """A `Job`: the rounds of one graph, whose first `examples` nodes are the support."""

    model: GraphModel
    nodes: CachedFeatures
    ids: Ints
    classes: Ints
    examples: int

    def __call__(self, on_progress: OnProgress) -> Graph:
        method, weights = self.model.load(on_progress)
        support, queries = np.split(method.embed(weights, self.nodes.load()), [self.examples])
        trace = method.trace(weights, support, self.classes[: self.examples], queries)
        return Graph(self.ids, self.classes, self.examples, trace.edges, trace.masks)


def choose_support(queries: Floats, chances: Floats, examples: Floats, targets: Ints) -> Ints:
    """Pick the classes that the queries likeliest belong to, and return the rows of their nearest examples.

    queries, examples: directions. chances: (queries, classes). targets: each example's column of `chances`.
    """
    votes = np.bincount(chances.argmax(axis=1), minlength=chances.shape[1]) + chances.mean(axis=0)
    present = np.unique(targets)
    classes = np.sort(present[np.argsort(-votes[present], kind="stable")[:MAX_CLASSES]])
    shots, centre = min(_SHOTS, _EXAMPLES // len(classes)), unit(queries.mean(axis=0))
    members = (np.flatnonzero(targets == target) for target in classes)
    return np.concatenate([rows[nearest_examples(centre, examples[rows], shots)[0]] for rows in members])
