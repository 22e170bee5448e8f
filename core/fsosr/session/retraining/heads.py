"""Retraining the heads of `icor` on frozen features."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fsosr.arrays import Arrays, Ints, Mask
from fsosr.features.cache import CachedFeatures
from fsosr.methods.method import UNLABELLED, classes_in
from fsosr.methods.registry import RETRAINED_METHOD, create_method
from fsosr.progress import Job, OnProgress
from fsosr.session.recognising.model import FOLDER_SAMPLE
from fsosr.session.reports import Retrained

if TYPE_CHECKING:
    from fsosr.session.project import Project


def retrain_heads(project: "Project", pool: Ints) -> Job[Retrained]:
    """`pool` are the negatives from outside the scanned folders. They have their features."""
    contents, recipe = project.contents, project.recognition.recipe
    request = project.recognition.needs.request(recipe.method.needs_patches)
    labels, content = contents.labels(), project.catalogue.content_ids
    usable = project.features.cached(request) & ~np.isin(content, content[pool])
    training = contents.training_set(usable, labels, FOLDER_SAMPLE)
    if request.patches:
        training = training.for_patches()
    ids = np.concatenate([training.ids, pool])
    negative, kept = np.isin(ids, pool), np.isin(ids, recipe.negatives) & (labels[ids] == UNLABELLED)
    rows = project.features.of(ids, request), ids, labels[ids], contents.scenes[ids], negative, kept
    return _Adapt(*rows, recipe.name, *recipe.published(), _taught(project), recipe.closed_set)


def use_heads(project: "Project", retrained: Retrained) -> None:
    """Later fits go on learning from the negatives that it mined."""
    recognition, decisions = project.recognition, project.decisions
    state = {
        "negatives": retrained.mined,
        "classes": retrained.classes,
        "backbone": recognition.recipe.backbone,
        "previous": {
            name: decisions.setting(name)
            for name in ("method", "retrained", "threshold", "threshold_of_crops")
        },
    }
    settings = {"method": RETRAINED_METHOD, "retrained": state, "threshold": None}
    decisions.change("use the retrained model", settings=settings)
    plan, _ = recognition.recipe.plan(recognition.needs.request().space)
    if retrained.space == plan.space:
        # If labels came in meanwhile, it answers only until a fit that includes them.
        is_current = retrained.taught == _taught(project)
        fingerprint = plan.fingerprint if is_current else plan.fingerprint + retrained.taught
        recognition.offer(replace(plan, fingerprint=fingerprint, weights=retrained.weights))


def _taught(project: "Project") -> str:
    labels = project.contents.labels()
    return project.contents.training_set(labels != UNLABELLED, labels, 0).fingerprint()


@dataclass(frozen=True)
class _Adapt:
    features: CachedFeatures
    ids: Ints
    labels: Ints
    scenes: Ints
    negative: Mask
    kept: Mask
    current: str
    settings: dict[str, Any]
    weights: Arrays | None
    taught: str
    closed_set: bool

    def __call__(self, on_progress: OnProgress) -> Retrained:
        from fsosr.retraining.adapt import adapt

        new = adapt(
            self.features.load(),
            self.labels,
            self.negative,
            self.current,
            on_progress,
            self.kept,
            self.settings,
            self.weights,
            self.scenes,
            self.closed_set,
        )
        mined, classes = self.ids[new.mined].tolist(), classes_in(self.labels).tolist()
        return Retrained(
            self.current,
            new.before,
            new.after,
            mined,
            classes,
            new.weights,
            self.features.space,
            self.taught,
            create_method(self.current).retrainable,
        )
