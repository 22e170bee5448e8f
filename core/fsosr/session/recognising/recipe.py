"""What the user's settings say the recogniser is made of, and the model to fit from that."""

from pathlib import Path
from typing import Any

import numpy as np

from fsosr.arrays import Arrays, Floats, Ints
from fsosr.features.backbones import DEFAULT_BACKBONE
from fsosr.features.cache import CachedFeatures
from fsosr.features.second import THOROUGH
from fsosr.features.space import FeatureSpace
from fsosr.features.trained import checkpoint_method, is_checkpoint
from fsosr.features.tuning import can_tune
from fsosr.methods.method import UNLABELLED, Method, classes_in
from fsosr.methods.registry import DEFAULT_METHOD, STAND_IN_METHOD, create_method
from fsosr.retraining.decision import Advice, advise
from fsosr.session.recognising.model import Fit, Model
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.feature_store import FeatureRequest, FeatureStore
from fsosr.session.storage.second_features import SecondFeatures
from fsosr.session.storage.training_set import TrainingSet


class Recipe:
    def __init__(self, contents: Contents, features: FeatureStore, second: SecondFeatures) -> None:
        self._contents, self._features, self._setting = contents, features, contents.decisions.setting
        self.second = second
        self._checkpoints: dict[str, tuple[str, dict[str, Any], Arrays] | None] = {}

    @property
    def name(self) -> str:
        name: str = self._setting("method", DEFAULT_METHOD)
        return name

    @property
    def backbone(self) -> str:
        name: str = self._setting("backbone", DEFAULT_BACKBONE)
        return name

    @property
    def has_second(self) -> bool:
        """Whether the user has added the vision-language model to the backbone."""
        return bool(self._setting("second"))

    @property
    def closed_set(self) -> bool:
        """Whether the user has said that every class has examples."""
        return bool(self._setting("closed_set"))

    @property
    def preset(self) -> str:
        """The backbone as the user would choose it."""
        return THOROUGH if self.has_second and self.backbone == DEFAULT_BACKBONE else self.backbone

    @property
    def joins_second(self) -> bool:
        return self.has_second and self.method.joins_second

    @property
    def method(self) -> Method:
        return create_method(self.name, **self.published()[0])

    @property
    def retrained(self) -> dict[str, Any] | None:
        """The setting that the last retraining of the heads saved, or None if another method is in use."""
        retrained: dict[str, Any] | None = self._setting("retrained")
        return retrained if retrained and create_method(self.name).retrainable else None

    @property
    def can_tune(self) -> bool:
        """Whether retraining would tune the backbone."""
        is_there = self._features.space_of(self.backbone) is not None
        return (
            create_method(self.name).tunes_backbone
            and is_there
            and can_tune(self._features.extractor(self.backbone).backbone)
        )

    @property
    def tuning(self) -> str:
        """The name of the tuning that the last retraining left, while its method and backbone are in use."""
        state = self._setting("tuning")
        is_in_use = (
            state
            and self.can_tune
            and FeatureSpace.parse(state["space"]).is_like(self._features.space_of(self.backbone))
        )
        return state["name"] if is_in_use else ""

    def advice(self, confidence: Floats) -> Advice | None:
        """Whether to tune the backbone, given the confidence of each suggestion."""
        if not self.can_tune:
            return None
        labelled = (labels := self._contents.labels()) != UNLABELLED
        tuned_on = self._setting("tuning")["labels"] if self.tuning else 0
        return advise(labels[labelled], self._contents.scenes[labelled], confidence, tuned_on)

    @property
    def negatives(self) -> list[int]:
        """The items that retraining mined, as far as they still count."""
        if not (retrained := self.retrained):
            return []
        mined = np.array(retrained["negatives"], int)
        # A new class is often made of the very unknowns that were mined from the scanned folders.
        has_new_class = not np.isin(classes_in(self._contents.labels()), retrained["classes"]).all()
        if has_new_class or self.closed_set:
            mined = mined[~self._contents.shown[mined]]
        return list(mined.tolist())

    def features_of(self, items: Ints, request: FeatureRequest) -> CachedFeatures:
        """The items' features, joined by the vision-language model's if the session has that."""
        second = self.second.space if self.has_second else None
        return self.second.joined(self._features.of(items, request), items, second)

    def stand_in(self, space: FeatureSpace) -> Model:
        """The model that answers until one is fitted."""
        return Model(STAND_IN_METHOD, {}, self.backbone, space, [], space.key, {})

    def plan(self, space: FeatureSpace) -> tuple[Model, TrainingSet]:
        """The model to fit and what to fit it on. Its fingerprint is "" while there is too little."""
        method, (settings, weights) = self.method, self.published()
        labels = self._contents.labels(self.negatives)
        if not method.fits_labels:
            labels = np.full_like(labels, UNLABELLED)
        usable = self._features.cached(FeatureRequest(self.backbone, space, method.needs_patches))
        training = self._contents.training_set(usable & (weights is None), labels, method.fit_sample)
        if method.needs_patches:
            training = training.for_patches()
        if weights is None and method.fits_labels:
            enough = bool((training.labels >= 0).any())
        else:
            enough = bool(usable[self._contents.shown & ~self._contents.unboxed].any())
        second = self.second.space if self.joins_second else None
        if not self.second.read(space, second)[training.ids].any():
            second = None
        training = training._replace(content_ids=self.second.versions(space, second)[training.ids])
        keys = space.key + (second.key if second else "")
        # The first version is not named, as in the fingerprints that sessions already hold.
        name = self.name if method.version == 1 else f"{self.name} {method.version}"
        fingerprint = training.fingerprint(name, keys) if enough else ""
        return Model(
            self.name, settings, self.backbone, space, self.negatives, fingerprint, weights, second
        ), training

    def fit(self, space: FeatureSpace, present: Model) -> Fit | None:
        """The job that makes a better model than the present one, if there can be one."""
        plan, training = self.plan(space)
        if plan.fingerprint not in ("", present.fingerprint) and self._features.recheck():
            plan, training = self.plan(space)
        if plan.fingerprint in ("", present.fingerprint):
            return None
        features, request = self._features, FeatureRequest(self.backbone, space, plan.method.needs_patches)
        ids = np.flatnonzero(self._contents.shown_and(plan.negatives) & features.cached(request))
        contents = self.second.versions(space, plan.second)[ids]
        return Fit(
            plan,
            self.features_of(training.ids, request),
            training.labels,
            self.features_of(ids, request),
            ids,
            contents,
        )

    def wants(self, model: Model, space: FeatureSpace) -> bool:
        """Whether a model that was fitted meanwhile is still of the kind that the user has chosen."""
        return (model.name, model.space, model.negatives) == (self.name, space, self.negatives)

    def published(self) -> tuple[dict[str, Any], Arrays | None]:
        """The switches and weights in the backbone, if that is a checkpoint of this method.

        Retraining on a checkpoint's features replaces its heads, and leaves only its encoder in use.
        """
        backbone = self.backbone
        if (self.retrained or {}).get("backbone") == backbone:
            return {}, None
        if backbone not in self._checkpoints:
            path = Path(self._features.locate(backbone))
            self._checkpoints[backbone] = checkpoint_method(path) if is_checkpoint(path) else None
        trained = self._checkpoints[backbone]
        return trained[1:] if trained and trained[0] == self.name else ({}, None)
