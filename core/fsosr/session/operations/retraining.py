"""Adaptive retraining of a session, and comparing the methods on its own labels."""

from functools import partial

import numpy as np

from fsosr.arrays import Ints
from fsosr.errors import UserError
from fsosr.evaluation.method_score import MethodScore
from fsosr.features.cache import CachedFeatures
from fsosr.methods.registry import METHODS
from fsosr.progress import OnProgress, Steps, hand_over
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.operations.upkeep import Upkeep
from fsosr.session.reports import ExamplesReport, Retrained, TunedBackbone
from fsosr.session.retraining.backbone import still_fits, tune_backbone, use_tuned
from fsosr.session.retraining.heads import retrain_heads, use_heads
from fsosr.session.storage.places import PathName

_MOST_NEGATIVES, _MOST_NEGATIVES_TO_TUNE = 5000, 250
_COMPARISON_SAMPLE = 1000


class Retraining(Operations):
    @operation(writes=False, repeatable=False)
    def retrain(self, negatives: PathName | None = None) -> Steps[Retrained | TunedBackbone]:
        """Tune the backbone for `auto`, or else retrain `icor`, and compare old and new.

        `negatives` is a folder that holds none of the classes.
        """
        project, recognition = self._project, self._project.recognition
        recognition.refuse_if_frozen()
        declared: list[int] = []
        if negatives is not None:
            declared = yield from project.scanner.bring(
                [negatives], recognition.needs.requests(), ExamplesReport()
            )
            if not declared:
                raise UserError(
                    f"There is no readable image in {negatives}; choose another folder of negatives."
                )
        if not recognition.recipe.can_tune:
            return (yield from self._retrain_heads(declared))
        yield from Upkeep.check_files().steps(project)
        yield from Upkeep.settle().steps(project)
        pool = yield from self._pool(np.array(declared, int), _MOST_NEGATIVES_TO_TUNE)
        return (yield from tune_backbone(project, pool))

    @operation(writes=True, repeatable=False)
    def offer(self, retrained: Retrained | TunedBackbone) -> bool:
        """Adopt the new model if it `takes_over` and the session is still as it was; say whether it did."""
        if isinstance(retrained, TunedBackbone):
            fits = still_fits(self._project, retrained)
        else:
            fits = self._project.recognition.recipe.name == retrained.current
        if takes_over := fits and retrained.takes_over:
            self._adopt(retrained)
        return takes_over

    @operation(writes=True, repeatable=False)
    def adopt(self, retrained: Retrained | TunedBackbone) -> None:
        """Switch to the new model. The present results stay until a tuned backbone has read every image."""
        self._adopt(retrained)

    @operation(writes=True, repeatable=False)
    def roll_back(self) -> None:
        """Go back to the method and model from before the last retraining. The labels stay."""
        recognition, decisions = self._project.recognition, self._project.decisions
        recognition.refuse_if_frozen()
        heads, tuned = decisions.setting("retrained"), decisions.setting("tuning")
        if (state := tuned if recognition.recipe.tuning else heads or tuned) is None:
            raise UserError("This session has not been retrained, so there is nothing to roll back.")
        decisions.change("roll back retraining", settings=state["previous"])

    @operation(writes=False, repeatable=False)
    def compare(self) -> Steps[list[MethodScore]]:
        """Compare all methods, by how they do on held-out confirmed labels."""
        project, features = self._project, self._project.features
        yield from Upkeep.catch_up().steps(project)
        usable, request = (
            features.cached(project.recognition.needs.request()),
            project.recognition.needs.request(patches=True),
        )
        training = project.contents.training_set(
            usable, project.contents.labels(), _COMPARISON_SAMPLE
        ).for_patches()
        yield from Upkeep.provide(training.ids, patches=True).steps(project)
        kept = features.cached(request)[training.ids]
        recipe = project.recognition.recipe
        rows, current = recipe.features_of(training.ids[kept], request), recipe.name
        job = partial(_compare, rows, training.labels[kept], training.scenes[kept], current)
        return (yield from hand_over(job))

    def _pool(self, items: Ints, most: int, patches: bool = False) -> Steps[Ints]:
        """Those of the items that may serve as negatives, once they have their features."""
        project, items = self._project, self._project.catalogue.distinct(items)[:most]
        yield from Upkeep.provide(items, patches).steps(project)
        cached = project.features.cached(project.recognition.needs.request(patches))
        # An image that the user gave a label is no negative, wherever a copy of it lies.
        return items[cached[items] & ~project.contents.decided[items]]

    def _retrain_heads(self, declared: list[int]) -> Steps[Retrained]:
        project, contents, recipe = self._project, self._project.contents, self._project.recognition.recipe
        yield from Upkeep.catch_up().steps(project)
        earlier = np.array(recipe.negatives, int)
        pool = np.concatenate([np.array(declared, int), earlier[~contents.shown[earlier]]])
        pool = yield from self._pool(pool, _MOST_NEGATIVES, recipe.method.needs_patches)
        return (yield from hand_over(retrain_heads(project, pool)))

    def _adopt(self, retrained: Retrained | TunedBackbone) -> None:
        self._project.recognition.refuse_if_frozen()
        if isinstance(retrained, TunedBackbone):
            use_tuned(self._project, retrained)
        else:
            use_heads(self._project, retrained)


def _compare(
    features: CachedFeatures, labels: Ints, scenes: Ints, current: str, on_progress: OnProgress
) -> list[MethodScore]:
    from fsosr.evaluation.compare import compare_methods

    return compare_methods(features.load(), labels, list(METHODS), on_progress, scenes, current)
