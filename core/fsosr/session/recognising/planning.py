"""Which model a session should have, given its settings, images and labels."""

from pathlib import Path
from typing import Any

import numpy as np

from fsosr.arrays import Arrays
from fsosr.features.trained import checkpoint_method, is_checkpoint
from fsosr.methods.method import UNLABELLED, Method, classes_in
from fsosr.methods.registry import DEFAULT_METHOD, create_method
from fsosr.session.recognising.model import Model
from fsosr.session.recognising.supply import Supply
from fsosr.session.reports import RETRAINED_METHOD
from fsosr.session.storage.contents import Contents, Lesson


class Planner:
    def __init__(self, contents: Contents, supply: Supply) -> None:
        self._contents, self._supply = contents, supply
        self._checkpoint: tuple[str, tuple[str, dict[str, Any], Arrays] | None] = "", None

    @property
    def name(self) -> str:
        name: str = self._contents.ledger.setting("method", DEFAULT_METHOD)
        return name

    @property
    def method(self) -> Method:
        return create_method(self.name, **self.published()[0])

    @property
    def retrained(self) -> dict[str, Any] | None:
        """What the last retraining left, while its method is in use."""
        return self._contents.ledger.setting("retrained") if self.name == RETRAINED_METHOD else None

    @property
    def negatives(self) -> list[int]:
        """The images that retraining mined, as far as they still count."""
        if not (retrained := self.retrained):
            return []
        mined = np.array(retrained["negatives"], int)
        if not np.isin(classes_in(self._contents.labels()), retrained["classes"]).all():
            # A new class is often made of the very unknowns that were mined from the scanned folders.
            mined = mined[~self._contents.shown[mined]]
        return list(mined.tolist())

    def stand_in(self) -> Model:
        """The model that answers until one is fitted: plain prototypes need no weights."""
        kind = self._supply.kind
        return Model("prototype", {}, self._supply.backbone, kind, [], kind, {})

    def plan(self) -> tuple[Model, Lesson]:
        """The model to fit and what to fit it on. Its fingerprint is "" while there is too little."""
        method, kind = self.method, self._supply.kind
        settings, weights = self.published()
        labels = self._contents.labels(self.negatives)
        if not method.fits_labels:
            labels = np.full_like(labels, UNLABELLED)
        usable = self._supply.cached(method.needs_patches)
        lesson = self._contents.lesson(usable & (weights is None), labels, method.fit_sample)
        if method.needs_patches:
            lesson = lesson.for_patches()
        if weights is None and method.fits_labels:
            enough = bool((lesson.labels >= 0).any())
        else:
            enough = bool(usable[self._contents.shown].any())
        fingerprint = lesson.fingerprint(self.name, kind) if enough else ""
        return Model(
            self.name, settings, self._supply.backbone, kind, self.negatives, fingerprint, weights
        ), lesson

    def still_wants(self, model: Model) -> bool:
        return (model.name, model.kind, model.negatives) == (
            self.name,
            self._supply.kind,
            self.negatives,
        )

    def published(self) -> tuple[dict[str, Any], Arrays | None]:
        """The switches and weights in the backbone, if that is a checkpoint of this method.

        Retraining on a checkpoint's features replaces its heads, and leaves only its encoder in use.
        """
        if (self.retrained or {}).get("backbone") == self._supply.backbone:
            return {}, None
        if self._checkpoint[0] != self._supply.kind:
            path = Path(self._supply.backbone)
            self._checkpoint = self._supply.kind, checkpoint_method(path) if is_checkpoint(path) else None
        trained = self._checkpoint[1]
        return trained[1:] if trained and trained[0] == self.name else ({}, None)
