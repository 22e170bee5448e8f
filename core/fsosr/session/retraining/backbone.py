"""Tuning a session's backbone."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from fsosr.arrays import Ints, Mask
from fsosr.errors import UserError
from fsosr.features.backbones import Backbone
from fsosr.features.cache import CachedFeatures
from fsosr.features.devices import with_fallback
from fsosr.features.tuning import UNSEEN, Tuning
from fsosr.images.region import WHOLE, Region
from fsosr.methods.method import REJECTED, UNLABELLED, classes_in
from fsosr.progress import OnProgress, Steps, hand_over
from fsosr.retraining.decision import Outcome
from fsosr.session.recognising.model import FOLDER_SAMPLE
from fsosr.session.reports import TunedBackbone

if TYPE_CHECKING:
    from fsosr.retraining.backbone.pictures import Picture
    from fsosr.session.project import Project


def tune_backbone(project: "Project", declared: Ints) -> Steps[TunedBackbone]:
    """`declared` are the items that the user gave as negatives. They have their features."""
    from fsosr.evaluation.holdout import draw_splits

    contents, recognition, request = (
        project.contents,
        project.recognition,
        project.recognition.needs.request(),
    )
    labels, content = contents.labels(), project.catalogue.content_ids
    usable = project.features.cached(request) & project.features.at_hand
    if recognition.state.stranded or not np.isin(classes_in(labels), labels[usable]).all():
        raise UserError(
            "Retraining has to read the examples, and a class has none at hand; relink them first."
        )
    training = contents.training_set(usable & ~np.isin(content, content[declared]), labels, FOLDER_SAMPLE)
    ids = np.concatenate([training.for_patches().ids, declared[usable[declared]]])
    is_declared, scenes = np.isin(ids, declared), contents.scenes.copy()
    answers = np.where(is_declared, REJECTED, labels[ids])
    # It raises the error that says what is lacking for a test.
    draw_splits(answers, scenes[ids])

    extractor = project.features.extractor(request.backbone)
    features = recognition.recipe.features_of(ids, request)
    pictures = _pictures(project, ids)
    # A cluster's device need not be in this computer.
    device = "cpu" if extractor.placement.cluster else extractor.device
    job = _Tune(
        extractor.backbone,
        device,
        pictures,
        features,
        answers,
        scenes[ids],
        is_declared,
        recognition.recipe.closed_set,
    )
    updates, folds, mined, comparison = yield from hand_over(job)

    fold_of = dict(zip(scenes[ids][folds != UNSEEN].tolist(), folds[folds != UNSEEN].tolist(), strict=True))
    seen = np.flatnonzero(np.isin(scenes, list(fold_of))).tolist()
    digests = {project.catalogue.file_of(item).digest: fold_of[int(scenes[item])] for item in seen}
    count = int(np.count_nonzero(labels != UNLABELLED))
    return TunedBackbone(comparison, ids[mined].tolist(), Tuning(updates, digests), extractor.space, count)


def still_fits(project: "Project", tuned: TunedBackbone) -> bool:
    """Whether the session still has the method and the backbone that were tuned."""
    recipe = project.recognition.recipe
    return recipe.can_tune and tuned.space.is_like(project.features.space_of(recipe.backbone))


def use_tuned(project: "Project", tuned: TunedBackbone) -> None:
    decisions = project.decisions
    if not still_fits(project, tuned):
        raise UserError("The method or the backbone has changed since this retraining; retrain again.")
    if project.recognition.recipe.tuning == tuned.tuning.name:
        return
    previous = {name: decisions.setting(name) for name in ("tuning", "threshold", "threshold_of_crops")}
    in_use = f"{previous} {project.recognition.state.model.space.tuning}"
    project.features.tunings.save(
        tuned.tuning, lambda name: name in in_use or decisions.history_mentions(name)
    )
    state = {
        "name": tuned.tuning.name,
        "space": tuned.space.key,
        "labels": tuned.labels,
        "previous": previous,
    }
    decisions.change("use the tuned backbone", settings={"tuning": state, "threshold": None})


def _pictures(project: "Project", ids: Ints) -> list["Picture"]:
    from fsosr.detectors.detector import Frame
    from fsosr.retraining.backbone.pictures import Picture

    catalogue, pictures = project.catalogue, []
    for item, path, box in zip(
        ids.tolist(), catalogue.paths(ids), project.recognition.subjects.boxes(ids)[0], strict=True
    ):
        region, digest = catalogue.region(item) or WHOLE, catalogue.picture_key(item)
        frame = Frame(int(catalogue.content_ids[item]), path, digest, region, (), ())
        pictures.append(Picture(frame, None if np.isnan(box[0]) else Region(*box.tolist())))
    return pictures


@dataclass(frozen=True)
class _Tune:
    backbone: Backbone
    device: str
    pictures: list["Picture"]
    features: CachedFeatures
    labels: Ints
    scenes: Ints
    declared: Mask
    closed_set: bool

    def __call__(self, on_progress: OnProgress) -> Outcome:
        from fsosr.retraining.backbone.comparison import compare
        from fsosr.retraining.backbone.tune import Material, tune

        material = Material(
            self.pictures, self.features.load(), self.labels, self.scenes, self.declared, self.closed_set
        )
        tuned = with_fallback(self.device, lambda device: tune(self.backbone, device, material, on_progress))
        comparison = compare(material.features[tuned.rows], tuned.features, tuned.answers)
        return Outcome(tuned.updates, tuned.folds, tuned.mined, comparison)
