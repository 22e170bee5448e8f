"""The pass in which the vision-language model reads a session's items, those that matter most first."""

from collections.abc import Callable
from contextlib import closing
from functools import partial

import numpy as np

from fsosr.arrays import Ints, Mask, one_for_each
from fsosr.features.second import SECOND
from fsosr.features.space import FeatureSpace
from fsosr.methods.method import UNLABELLED
from fsosr.progress import Progress, Steps, in_steps
from fsosr.session.recognising.recognition import Recognition
from fsosr.session.snapshot import SecondState
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.feature_store import FeatureRequest, FeatureStore

STAGE = "Reading with the second network"
_RUN = 500
"""How many items are read before it is asked again which are the most doubtful."""
_FAIR_SAMPLE = 200
"""About this many random items are read early on, as the features of unread ones are estimated from them."""


class VisionLanguagePass:
    def __init__(self, contents: Contents, features: FeatureStore, recognition: Recognition) -> None:
        self._contents, self._features, self._recognition = contents, features, recognition
        self._second, self._meanings = recognition.second, recognition.meanings

    @property
    def request(self) -> FeatureRequest | None:
        """The features to make, if the session has the model and it can be run."""
        recognition = self._recognition
        is_wanted = recognition.recipe.has_second or recognition.needs.joins_second
        space = self._second.space if is_wanted else None
        return FeatureRequest(SECOND, space) if space else None

    def behind(self) -> int:
        """How many items, or else how many names, it has yet to read."""
        return int(self.lacking().sum()) or (len(self._meanings.lacking()) if self.request else 0)

    def lacking(self) -> Mask:
        catalogue, request = self._contents.catalogue, self.request
        if request is None:
            return np.zeros(len(catalogue), bool)
        first = self._recognition.needs.space_to_answer()
        at_hand = self._contents.shown_and([]) & ~catalogue.missing & (self._second.content_ids(first) != 0)
        return at_hand & ~self._second.read(first, request.space)

    def state(self) -> SecondState:
        of_use = self._recognition.state.model.method.joins_second
        return SecondState(self._contents.decisions.setting("second"), int(self.lacking().sum()), of_use)

    def catch_up(self, earlier_passes: Callable[[], Steps[None]]) -> Steps[None]:
        """It may take hours, so it lets the `earlier_passes` run whenever the session has changed."""
        tried = np.empty(0, np.uint64)
        while request := self.request:
            yield from self._meanings.catch_up()
            first = self._recognition.needs.space_to_answer()
            contents, lacking = self._second.content_ids(first), self.lacking()
            # A file that a whole run left unread has changed or gone, so it waits for the next file check.
            tried = np.intersect1d(tried, contents[lacking])
            items = self._most_urgent(np.flatnonzero(lacking & ~np.isin(contents, tried)), contents)
            if not len(items):
                return
            contents = contents[items]
            if (yield from self._read(items, first, request, int(lacking.sum()))):
                tried = np.concatenate([tried, contents])
            yield from earlier_passes()

    def _most_urgent(self, items: Ints, contents: Ints) -> Ints:
        """Examples, then a fair sample, then the least certain."""
        items = one_for_each(items, contents[items])
        judged, confidence = self._recognition.judged[items], np.zeros(len(items))
        confidence[judged] = np.nan_to_num(self._recognition.state.on(items[judged]).confidence)
        is_beyond_sample = contents[items] / 2.0**64 * self._contents.shown.sum() > _FAIR_SAMPLE
        keys = confidence, is_beyond_sample, self._contents.labels()[items] == UNLABELLED
        return items[np.lexsort(keys)[:_RUN]]

    def _read(self, items: Ints, first: FeatureSpace, request: FeatureRequest, left: int) -> Steps[bool]:
        """Read the items until the session changes, and say whether all of them were read."""
        files, revision = self._second.files(items, first), self._contents.revision
        total = max(int(self._contents.shown.sum()), left)
        yield from in_steps(STAGE, partial(self._features.prepare, [request]))
        done = total - left
        with closing(self._features.read(files, [request])) as batches:
            for batch in batches:
                done += len(batch)
                yield Progress(STAGE, done, total)
                # It stops only after a batch is done, or a user who labels quickly would halt all progress.
                if batch and self._contents.revision != revision:
                    return False
        return True
