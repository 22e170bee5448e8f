"""Which model a session should have, given its settings, images and labels."""

from typing import Any

import numpy as np

from fsosr.arrays import Arrays
from fsosr.methods.method import UNLABELLED, Method, classes_in
from fsosr.methods.registry import DEFAULT_METHOD, create_method
from fsosr.session.contents import Contents, Lesson
from fsosr.session.model import Model
from fsosr.session.supply import Supply


class Planner:
    def __init__(self, contents: Contents, supply: Supply) -> None:
        self._contents, self._supply = contents, supply

    @property
    def name(self) -> str:
        name: str = self._contents.ledger.setting("method", DEFAULT_METHOD)
        return name

    @property
    def method(self) -> Method:
        return create_method(self.name)

    @property
    def negatives(self) -> list[int]:
        retrained = self._contents.ledger.setting("retrained")
        return retrained["negatives"] if retrained and self.name == "icor" else []

    def stand_in(self) -> Model:
        """The model that answers until one is fitted: plain prototypes need no weights."""
        kind = self._supply.extractor.kind
        return Model("prototype", {}, self._supply.backbone, kind, [], kind, {})

    def plan(self) -> tuple[Model, Lesson]:
        """The model to fit and what to fit it on. Its fingerprint is "" while there is too little."""
        method, kind = self.method, self._supply.extractor.kind
        settings, weights = self._published()
        labels = self._contents.labels(self.negatives)
        if not method.fits_labels:
            labels = np.full_like(labels, UNLABELLED)
        usable = self._supply.cached(method.needs_patches)
        lesson = self._contents.lesson(usable & (weights is None), labels, method.fit_sample)
        if weights is not None:
            enough = usable.any()
        else:
            enough = (
                len(classes_in(lesson.labels)) if method.fits_labels else usable[self._contents.shown].any()
            )
        fingerprint = lesson.fingerprint(self.name, kind) if enough else ""
        return Model(
            self.name, settings, self._supply.backbone, kind, self.negatives, fingerprint, weights
        ), lesson

    def still_wants(self, model: Model) -> bool:
        return (model.name, model.kind, model.negatives) == (
            self.name,
            self._supply.extractor.kind,
            self.negatives,
        )

    def _published(self) -> tuple[dict[str, Any], Arrays | None]:
        return {}, None
