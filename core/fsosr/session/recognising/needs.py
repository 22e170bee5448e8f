"""Which features a session needs, of which items, and which of them answer until all are made."""

from dataclasses import dataclass

import numpy as np

from fsosr.arrays import Ints, Mask
from fsosr.detectors.subject import BackgroundModel
from fsosr.features.space import FeatureSpace
from fsosr.methods.method import classes_in
from fsosr.session.recognising.model import Model
from fsosr.session.recognising.recipe import Recipe
from fsosr.session.recognising.state import Learnt
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.feature_store import FeatureRequest, FeatureStore
from fsosr.session.storage.second_features import SecondFeatures


@dataclass(frozen=True)
class Needs:
    """What a session needs at one moment. It goes out of date, so ask `Recognition.needs` after every step.

    wants_crops: the session's look is the close one. live_background: its latest background model.
    in_use: the recogniser that answers. is_live: that is neither frozen nor held.
    learns: it is live, and none of its classes is stranded.
    """

    contents: Contents
    features: FeatureStore
    recipe: Recipe
    second: SecondFeatures
    wants_crops: bool
    live_background: BackgroundModel | None
    in_use: Learnt
    is_live: bool
    learns: bool

    @property
    def items(self) -> Mask:
        """The items that need features."""
        return self.contents.shown_and(self.recipe.negatives)

    @property
    def looks_closely(self) -> bool:
        """Whether the recogniser works on crops, or will once they are made."""
        return self.wants_crops if self.learns else self.in_use.model.space.of_crops

    @property
    def joins_second(self) -> bool:
        """Whether the recogniser uses the vision-language model, or will once that has read some images."""
        return self.recipe.joins_second if self.learns else bool(self.in_use.model.second)

    @property
    def background_model(self) -> BackgroundModel | None:
        return self.live_background if self.learns else self.in_use.background_model

    def whole_request(self, patches: bool = False) -> FeatureRequest:
        """The features of whole items, which a scan makes.

        A recogniser that may not learn stays in its own space. So does one whose backbone's weights are gone.
        """
        backbone, own = self.recipe.backbone, self.in_use.model.space.whole()
        space = self.features.space_of(backbone)
        space = space and space.tuned(self.recipe.tuning if self.is_live else own.tuning)
        if space is None or (not self.is_live and not space.is_like(own)):
            space = own
        return FeatureRequest(backbone, space, patches)

    def request(self, patches: bool = False) -> FeatureRequest:
        """The features that the recogniser works on: of whole items, or of their subjects."""
        return self.request_of(self.in_use.model)._replace(patches=patches)

    def requests(self) -> list[FeatureRequest]:
        """The feature spaces for a scan to fill, for the present model and for the one that is to come."""
        wanted, present = self.whole_request(self._needs_patches(close=False)), self.request()
        return [wanted, present] if self.is_retuning() and not present.space.of_crops else [wanted]

    def close_request(self) -> FeatureRequest:
        """The features of the crops, which the close look makes."""
        return self.whole_request(self._needs_patches(close=True)).close()

    def wanted_space(self) -> FeatureSpace:
        """The space in which to fit the next model.

        It stays that of whole images until the crops are made. Likewise, after a retraining or a roll-back,
        it stays that of the old features until the new ones are made.
        """
        whole, answering = self.whole_request(), self.in_use.model.space.of_crops
        if self.is_retuning() and not self._can_replace_features():
            return self.request().space
        is_ready = self.wants_crops and self._crops_are_ready(whole.close(), answering)
        return whole.space.cropped() if is_ready else whole.space

    def space_to_answer(self) -> FeatureSpace:
        """The space that answers once all that is due has been fitted."""
        return self.wanted_space() if self.learns else self.request().space

    def versions(self, model: Model) -> Ints:
        """For each item, a number that changes whenever the features that a model sees of it do."""
        return self.second.versions(self.request_of(model).space, self.second.here(model.second))

    def request_of(self, model: Model) -> FeatureRequest:
        """The features that a model works on, as this computer makes them."""
        whole = self.whole_request(model.method.needs_patches)
        if model.space.network == whole.space.network:
            whole = whole._replace(space=whole.space.tuned(model.space.tuning))
        return whole.close() if model.space.of_crops else whole

    def is_retuning(self) -> bool:
        """Whether the model in use has another tuning of its backbone than the one that is wanted."""
        return self.request().space.whole() != self.whole_request().space

    def _crops_are_ready(self, request: FeatureRequest, answering: bool) -> bool:
        """Whether to use the crops. To begin, every item needs one. If they are `answering`, half will do."""
        seen, to_see = self.features.cached(request), self.features.at_hand & self.contents.shown
        labels, wholes = self.contents.labels(), self.features.cached(request.whole())
        if not seen.any() or not np.isin(classes_in(labels[wholes]), labels[seen | to_see]).all():
            return False
        return bool((to_see & ~seen).sum() <= answering * to_see.sum() / 2)

    def _can_replace_features(self) -> bool:
        """Whether the wanted features are there for every item at hand, and for every class."""
        wanted = self.close_request() if self.wants_crops else self.whole_request()
        new, old, labels = (
            self.features.cached(wanted),
            self.features.cached(self.request()),
            self.contents.labels(),
        )
        is_lacking = (self.features.at_hand & self.contents.shown & ~new).any()
        return not is_lacking and bool(np.isin(classes_in(labels[old]), labels[new]).all())

    def _needs_patches(self, close: bool) -> bool:
        model = self.in_use.model
        present = model.method.needs_patches and model.space.of_crops == close
        return present or (self.recipe.method.needs_patches and self.looks_closely == close)
