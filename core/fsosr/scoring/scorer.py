"""All that turns a session's embedded images into scores, as formulas or as the graphs recorded from them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from fsosr.array_api import Array
from fsosr.arrays import Arrays, Floats, Ints
from fsosr.features import Features
from fsosr.methods.method import Evidence, Method
from fsosr.methods.recogniser import Recogniser
from fsosr.scoring.blank_filter import NO_SUPPORT, BlankFilter, Support
from fsosr.scoring.events import Observations
from fsosr.scoring.graph import Graph, constants
from fsosr.scoring.judge import Judge, Scores


@dataclass(frozen=True)
class Scorer:
    """A recogniser as a session applies it. `classes` has the id of each column of the probabilities.

    threshold: the automatic one. usually_flagged: the share of the images that it learnt from over that.
    background: the id of the blank filter's class, if there is one. support: what that filter rests on.
    pools_events: whether a verdict depends on the other frames of its event.
    """

    method: Method
    weights: Arrays
    memory: Arrays
    judge: Judge | Graph
    classes: Ints
    threshold: float
    usually_flagged: float
    uses_sizes: bool
    background: int | None
    support: Support
    pools_events: bool

    @classmethod
    def of(
        cls,
        recogniser: Recogniser,
        pools_events: bool,
        background: int | None = None,
        blank_filter: BlankFilter | None = None,
        support: Support = NO_SUPPORT,
    ) -> "Scorer":
        return cls(
            recogniser.method,
            recogniser.weights,
            recogniser.memory,
            Judge(recogniser.calibration, blank_filter, recogniser.classes == background, pools_events),
            recogniser.classes,
            recogniser.threshold,
            recogniser.usually_flagged,
            recogniser.uses_sizes,
            background,
            support,
            pools_events,
        )

    @property
    def background_column(self) -> int | None:
        return None if self.background is None else int(np.searchsorted(self.classes, self.background))

    def score(self, embedded: Array, seen: Observations, sizes: Array, closed_set: bool = False) -> Scores:
        """The rows are whole events. `sizes` are the objects' logarithmic sizes, and NaN for pictures."""
        logits, novelty = self.method.evidence(self.weights, self.memory, embedded)
        directions = None if self.background is None else self.method.directions(embedded)
        scores = Scores(
            **self.judge(logits=logits, novelty=novelty, directions=directions, sizes=sizes, **seen._asdict())
        )
        return scores.given_some_class(self.classes == self.background) if closed_set else scores

    def recorded(self, has_second: bool) -> "Scorer":
        """The same as graphs. A method that is written with torch stays as it is, before a recorded judge."""
        scorer = replace(self, judge=record_judge(self.judge)) if isinstance(self.judge, Judge) else self
        if not self.method.exportable or isinstance(self.method, RecordedMethod):
            return scorer
        method = RecordedMethod.of(self.method, self.weights, self.memory, has_second)
        return replace(scorer, method=method, weights={}, memory={})


def record_judge(judge: Judge) -> Graph:
    def function(
        logits: Array,
        novelty: Array,
        directions: Array,
        peaks: Array,
        drawn: Array,
        events: Array,
        sizes: Array,
    ) -> dict[str, Array]:
        recording = replace(judge, calibration=constants(judge.calibration, logits))
        return recording(logits, novelty, directions, peaks, drawn, events, sizes)

    return Graph.record(function)


class ImageSteps(Protocol):
    """The steps of a `Method` that run for each image."""

    @property
    def explains(self) -> bool: ...
    def explain(self, weights: Arrays, memory: Arrays, embedded: Array) -> Arrays: ...
    def embed(self, weights: Arrays, features: Features) -> Array: ...
    def evidence(self, weights: Arrays, memory: Arrays, embedded: Array) -> Evidence: ...
    def directions(self, embedded: Array) -> Array: ...


class RecordedMethod(Method):
    """A method's steps for each image, as graphs that hold its weights and memory. It cannot learn."""

    exportable = True

    def __init__(self, graphs: Mapping[str, Graph]) -> None:
        self.graphs = graphs

    @classmethod
    def of(cls, method: ImageSteps, weights: Arrays, memory: Arrays, has_second: bool) -> "RecordedMethod":
        def embed(tokens: Array, patches: Array, second: Array) -> dict[str, Array]:
            features = Features(tokens, patches, second if has_second else None)
            return {"rows": method.embed(constants(weights, tokens), features)}

        def evidence(embedded: Array) -> dict[str, Array]:
            logits, novelty = method.evidence(
                constants(weights, embedded), constants(memory, embedded), embedded
            )
            return {"logits": logits, "novelty": novelty}

        def directions(embedded: Array) -> dict[str, Array]:
            return {"directions": method.directions(embedded)}

        def explain(embedded: Array) -> dict[str, Array]:
            return method.explain(constants(weights, embedded), constants(memory, embedded), embedded)

        steps: list[Callable[..., Arrays]] = [
            embed,
            evidence,
            directions,
            *([explain] if method.explains else []),
        ]
        return cls({step.__name__: Graph.record(step) for step in steps})

    @property
    def needs_patches(self) -> bool:  # type: ignore[override]
        return "patches" in self.graphs["embed"].inputs

    @property
    def joins_second(self) -> bool:  # type: ignore[override]
        return "second" in self.graphs["embed"].inputs

    def embed(self, weights: Arrays, features: Features) -> Array:
        # A row of zeros, however short, is an image that the vision-language model has yet to read.
        second = features.second
        if second is None and isinstance(features.tokens, np.ndarray):
            second = np.zeros((len(features), 1))
        return self.graphs["embed"](tokens=features.tokens, patches=features.patches, second=second)["rows"]

    def evidence(self, weights: Arrays, memory: Arrays, embedded: Array) -> Evidence:
        outputs = self.graphs["evidence"](embedded=embedded)
        return Evidence(outputs["logits"], outputs["novelty"])

    def directions(self, embedded: Array) -> Array:
        return self.graphs["directions"](embedded=embedded)["directions"]

    @property
    def explains(self) -> bool:  # type: ignore[override]
        return "explain" in self.graphs

    def explain(self, weights: Arrays, memory: Arrays, embedded: Array) -> Arrays:
        return self.graphs["explain"](embedded=embedded) if self.explains else {}

    def fit_head(self, weights: Arrays, embedded: Floats, labels: Ints) -> Arrays:
        raise TypeError("A recorded method cannot learn.")
