"""Running the close look for the recogniser, and reading what it found."""

from collections.abc import Callable
from functools import partial

import numpy as np

from fsosr.arrays import Floats, Ints, Mask
from fsosr.progress import Steps
from fsosr.session.recognising.recognition import Recognition
from fsosr.session.snapshot import LookState
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.feature_store import FeatureRequest, FeatureStore
from fsosr.session.storage.sightings import HeatMapStore

_AS_SAVED = "The saved recogniser {}."


class Looker:
    def __init__(self, contents: Contents, features: FeatureStore, recognition: Recognition) -> None:
        self._contents, self._features, self._recognition = contents, features, recognition
        self._close_look = recognition.close_look

    def behind(self) -> int:
        """How many items have yet to be looked at closely, or looked at again."""
        if self._finder_is_due():
            return int(np.count_nonzero(self._contents.shown & self._close_look.at_hand))
        return len(self._stale(self._wanted(), self._recognition.spaces.close_request()))

    def catch_up(self) -> Steps[None]:
        """It follows the labels that are given meanwhile."""
        tried = set()
        while True:
            # Files that cannot be read leave it due, so each state of the session gets one try.
            while (state := (self._contents.revision, self._close_look.choice.close)) not in tried:
                tried.add(state)
                if self._finder_is_due():
                    yield from self._close_look.renew_finder(self._recognition.planner.backbone)
            if not (yield from self._look(self._wanted(), self._recognition.spaces.close_request())):
                return

    def fill(self, wanted: Mask, request: FeatureRequest) -> Steps[None]:
        """Look at those of the wanted items whose crops' features the cache lacks."""
        while (yield from self._look(wanted, request)):
            pass

    def state(self) -> LookState:
        recognition, choice = self._recognition, self._close_look.choice
        close = recognition.state.model.space.of_crops
        reason = _AS_SAVED.format("looks closely for a small subject" if close else "looks at whole images")
        waiting = self.behind()
        coming = not close and (waiting > 0 or recognition.spaces.space_to_answer().of_crops)
        return LookState(
            self._contents.look, close, choice.reason if recognition.learns else reason, waiting, coming
        )

    def boxes(self, items: Ints) -> tuple[Floats, Mask]:
        """The subjects, (items, 4) or NaN, and which of them the user drew."""
        space, drawn = self._recognition.spaces.request().space, np.zeros(len(items), bool)
        if not space.of_crops:
            return np.full((len(items), 4), np.nan, np.float32), drawn
        boxes = self._features.sightings(space).boxes(items)
        contents = self._contents.catalogue.content_ids[items]
        corrected = self._close_look.drawn()
        drawn = np.isin(contents, np.array(list(corrected), np.uint64))
        for row in np.flatnonzero(drawn):
            boxes[row] = corrected[int(contents[row])]
        is_object = self._contents.catalogue.image_ids[items] != items
        boxes[is_object] = np.nan
        return boxes, drawn & ~is_object

    def motion(self, items: Ints) -> Floats:
        """How strongly something moves in each item, within its event; NaN if that was not measured."""
        if not (space := self._recognition.spaces.request().space).of_crops:
            return np.full(len(items), np.nan, np.float32)
        records = self._features.sightings(space).records[items]
        return np.where(records["inputs"] != 0, records["peaks"][:, 0], np.float32(np.nan))

    def heat(self, items: Ints) -> Callable[[int], Floats | None]:
        """A picklable reader of these items' heat, by id. It is as bright as a subject is likely."""
        space, state = self._recognition.spaces.request().space, self._recognition.state
        items = items[self._recognition.judged[items]] if space.of_crops else items[:0]
        brightness = np.nan_to_num(state.background.subject[items], nan=1).tolist()
        known = zip(self._contents.catalogue.keys(items), brightness, strict=True)
        maps = HeatMapStore(self._features.cache, space)
        return partial(_read_heat, maps, dict(zip(items.tolist(), known, strict=True)))

    def _finder_is_due(self) -> bool:
        return self._recognition.learns and self._close_look.finder_is_due(self._recognition.planner.backbone)

    def _wanted(self) -> Mask:
        return self._contents.shown_and(self._recognition.planner.negatives)

    def _stale(self, wanted: Mask, request: FeatureRequest) -> Ints:
        finder = self._recognition.spaces.finder if self._recognition.spaces.looks_closely else None
        return np.flatnonzero(self._close_look.stale(wanted, request, finder))

    def _look(self, wanted: Mask, request: FeatureRequest) -> Steps[bool]:
        """Look at some of the items that need it, and say whether there were any."""
        items, finder = self._stale(wanted, request), self._recognition.spaces.finder
        if finder and len(items):
            yield from self._close_look.look(items, request, finder)
        return bool(len(items))


def _read_heat(maps: HeatMapStore, known: dict[int, tuple[str, float]], item: int) -> Floats | None:
    if item not in known or (heat := maps.get(known[item][0])) is None:
        return None
    return heat * known[item][1]
