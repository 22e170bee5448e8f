"""Adaptive retraining of a session, and comparing the methods on its own labels."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fsosr.arrays import Arrays, Ints, Mask
from fsosr.errors import UserError
from fsosr.evaluation.method_score import MethodScore
from fsosr.methods.method import UNLABELLED, classes_in
from fsosr.methods.registry import METHODS
from fsosr.progress import Job, OnProgress, Steps
from fsosr.session.intake.checks import Checks
from fsosr.session.intake.examples import Examples
from fsosr.session.recognising.recognition import FOLDER_SAMPLE, Recognition
from fsosr.session.recognising.supply import Stored, Supply
from fsosr.session.reports import RETRAINED_METHOD, ExamplesReport, Retrained
from fsosr.session.storage.catalogue import PathName
from fsosr.session.storage.contents import Contents

_MOST_NEGATIVES = 5000
_COMPARISON_SAMPLE = 1000


class Retraining:
    def __init__(
        self,
        contents: Contents,
        supply: Supply,
        recognition: Recognition,
        checks: Checks,
        examples: Examples,
    ) -> None:
        self._contents, self._supply, self._recognition = contents, supply, recognition
        self._checks, self._examples, self._ledger = checks, examples, contents.ledger

    def job(self, negatives: PathName | None = None) -> Steps[Job[Retrained]]:
        """Take a snapshot to retrain from. `negatives` is a folder that holds none of the classes."""
        self._recognition.refuse_if_frozen()
        declared: list[int] = []
        if negatives is not None:
            declared = yield from self._examples.bring([negatives], ExamplesReport())
            if not declared:
                raise UserError(
                    f"There is no readable image in {negatives}; choose another folder of negatives."
                )
        yield from self._checks.catch_up()
        contents, planner = self._contents, self._recognition.planner
        patches, earlier = planner.method.needs_patches, np.array(planner.negatives, int)
        pool = np.concatenate([np.array(declared, int), earlier[~contents.shown[earlier]]])
        yield from self._checks.make_features(pool, patches)
        labels, stamps, cached = contents.labels(), contents.catalogue.stamps, self._supply.cached(patches)
        # An image that the user gave a label is no negative, wherever a copy of it lies.
        pool = pool[cached[pool] & ~np.isin(stamps[pool], stamps[contents.decided])]
        pool = pool[np.unique(stamps[pool], return_index=True)[1][:_MOST_NEGATIVES]]
        lesson = contents.lesson(cached & ~np.isin(stamps, stamps[pool]), labels, FOLDER_SAMPLE)
        if patches:
            lesson = lesson.for_patches()
        ids = np.concatenate([lesson.ids, pool])
        negative, kept = np.isin(ids, pool), np.isin(ids, earlier) & (labels[ids] == UNLABELLED)
        stored, published = self._supply.stored(ids, patches), planner.published()
        return _Adapt(stored, ids, labels[ids], negative, kept, planner.name, *published, self._taught())

    def offer(self, retrained: Retrained) -> bool:
        """Adopt the new model if this is an `icor` session and it is no worse; say whether it took over."""
        takes_over = retrained.takes_over and self._recognition.planner.name == retrained.current
        if takes_over:
            self.adopt(retrained)
        return takes_over

    def adopt(self, retrained: Retrained) -> None:
        """Switch to the retrained model. Later fits go on learning from the negatives that it mined."""
        self._recognition.refuse_if_frozen()
        previous = {name: self._ledger.setting(name) for name in ("method", "retrained", "threshold")}
        state = {
            "negatives": retrained.mined,
            "classes": retrained.classes,
            "backbone": self._supply.backbone,
            "previous": previous,
        }
        self._ledger.change(
            "use the retrained model",
            settings={"method": RETRAINED_METHOD, "retrained": state, "threshold": None},
        )
        plan, _ = self._recognition.planner.plan()
        if retrained.kind == plan.kind:
            # If labels came in meanwhile, it answers only until a fit that includes them.
            is_current = retrained.taught == self._taught()
            fingerprint = plan.fingerprint if is_current else plan.fingerprint + retrained.taught
            self._recognition.adopt(replace(plan, fingerprint=fingerprint, weights=retrained.weights))

    def roll_back(self) -> None:
        """Go back to the method and model from before the last retraining. The labels stay."""
        self._recognition.refuse_if_frozen()
        state = self._ledger.setting("retrained")
        if state is None:
            raise UserError("This session has not been retrained, so there is nothing to roll back.")
        self._ledger.change("roll back retraining", settings=state["previous"])

    def comparison(self) -> Steps[Job[list[MethodScore]]]:
        """Take a snapshot on which to compare all methods, by how they do on held-out confirmed labels."""
        yield from self._checks.catch_up()
        lesson = self._contents.lesson(
            self._supply.cached(patches=False), self._contents.labels(), _COMPARISON_SAMPLE
        ).for_patches()
        yield from self._checks.make_features(lesson.ids, patches=True)
        kept = self._supply.cached(patches=True)[lesson.ids]
        return partial(_compare, self._supply.stored(lesson.ids[kept], patches=True), lesson.labels[kept])

    def _taught(self) -> str:
        labels = self._contents.labels()
        return self._contents.lesson(labels != UNLABELLED, labels, 0).fingerprint()


@dataclass(frozen=True)
class _Adapt:
    stored: Stored
    ids: Ints
    labels: Ints
    negative: Mask
    kept: Mask
    current: str
    settings: dict[str, Any]
    weights: Arrays | None
    taught: str

    def __call__(self, on_progress: OnProgress) -> Retrained:
        from fsosr.retraining.adapt import adapt

        new = adapt(
            self.stored.load(),
            self.labels,
            self.negative,
            self.current,
            on_progress,
            self.kept,
            self.settings,
            self.weights,
        )
        mined, classes = self.ids[new.mined].tolist(), classes_in(self.labels).tolist()
        return Retrained(
            self.current, new.before, new.after, mined, classes, new.weights, self.stored.kind, self.taught
        )


def _compare(stored: Stored, labels: Ints, on_progress: OnProgress) -> list[MethodScore]:
    from fsosr.evaluation.compare import compare_methods

    return compare_methods(stored.load(), labels, list(METHODS), on_progress)
