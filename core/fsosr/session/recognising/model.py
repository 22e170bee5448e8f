"""A fitted method, and the job that fits one away from the session."""

from dataclasses import dataclass, replace
from typing import Any

from fsosr.arrays import Arrays, Ints
from fsosr.features.cache import CachedFeatures
from fsosr.features.space import FeatureSpace
from fsosr.methods.method import Method
from fsosr.methods.registry import create_method
from fsosr.progress import OnProgress, Progress
from fsosr.scoring.scorer import RecordedMethod
from fsosr.session.recognising.embedding import Embedding

FOLDER_SAMPLE = 4000
"""How many unlabelled items the recogniser looks at after each label, to set its threshold."""


@dataclass(frozen=True)
class Model:
    """A method's weights, or the plan for them while they are None.

    `fingerprint` is a hash of all that they are fitted on. `negatives` are the items that retraining found
    to fit no class; this model learns from them as if the user had rejected them. `second` is the
    second network's space, if it joins that. A model that is `recorded` has graphs in place of weights,
    so it can be applied but cannot learn.
    """

    name: str
    settings: dict[str, Any]
    backbone: str
    space: FeatureSpace
    negatives: list[int]
    fingerprint: str
    weights: Arrays | None
    second: FeatureSpace | None = None
    recorded: RecordedMethod | None = None

    @property
    def method(self) -> Method:
        return self.recorded or create_method(self.name, **self.settings)


@dataclass(frozen=True)
class Fit:
    """A `Job`: fit a model, then embed the session's images with it and leave them in the cache."""

    plan: Model
    training: CachedFeatures
    labels: Ints
    items: CachedFeatures
    ids: Ints
    content_ids: Ints

    def __call__(self, on_progress: OnProgress) -> Model:
        method, weights = self.plan.method, self.plan.weights
        if weights is None:
            on_progress(Progress(f"Fitting {self.plan.name}"))
            weights = method.fit(self.training.load(), self.labels, on_progress)
        embedding = Embedding()
        embedding.add(method, weights, self.items, self.ids, self.content_ids, on_progress)
        embedding.save(self.items.cache.folder, self.plan.fingerprint)
        return replace(self.plan, weights=weights)
