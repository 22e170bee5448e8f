"""Reading what the close look found, with the user's corrections."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from fsosr.arrays import Floats, Ints, Mask
from fsosr.features.space import FeatureSpace
from fsosr.images.region import Region
from fsosr.scoring.events import Observations
from fsosr.session.recognising.state import RecogniserState
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.detections import AnomalyMapStore
from fsosr.session.storage.feature_store import FeatureStore


def drawn_boxes(contents: Contents) -> dict[int, Region]:
    """The corrected subjects and objects' own boxes, by content id, so that they hold for copies too."""
    boxes = contents.subject_boxes | contents.catalogue.boxes
    return dict(zip(contents.catalogue.content_ids[list(boxes)].tolist(), boxes.values(), strict=True))


@dataclass(frozen=True)
class FoundSubjects:
    """The subjects that the features in `space` are crops of. A space of whole items has none."""

    contents: Contents
    features: FeatureStore
    space: FeatureSpace

    def boxes(self, items: Ints) -> tuple[Floats, Mask]:
        """Their boxes, (items, 4) or NaN, and which of them the user drew."""
        if not self.space.of_crops:
            return np.full((len(items), 4), np.nan, np.float32), np.zeros(len(items), bool)
        catalogue, corrected = self.contents.catalogue, drawn_boxes(self.contents)
        boxes, ids = self.features.detections(self.space).best_boxes(items), catalogue.content_ids[items]
        drawn = np.isin(ids, np.array(list(corrected), np.uint64))
        for row in np.flatnonzero(drawn):
            boxes[row] = corrected[int(ids[row])]
        is_object = catalogue.image_ids[items] != items
        boxes[is_object] = np.nan
        return boxes, drawn & ~is_object

    def motion(self, items: Ints) -> Floats:
        """How strongly something moves in each item, within its event; NaN if that was not measured."""
        if not self.space.of_crops:
            return np.full(len(items), np.nan, np.float32)
        return self.features.detections(self.space).best_scores[items, 0]

    def observations(self) -> Observations:
        """A row for each item."""
        contents, catalogue = self.contents, self.contents.catalogue
        if not self.space.of_crops:
            return Observations.none(len(catalogue))
        drawn = np.isin(catalogue.content_ids, np.array(list(drawn_boxes(contents)), np.uint64))
        # A drawn box proves a subject, which would give a test its answer.
        drawn[contents.withheld] = False
        events, objects = contents.grouping.event.copy(), list(catalogue.boxes)
        events[objects] = -1 - np.arange(len(objects))
        return Observations(self.features.detections(self.space).best_scores.copy(), drawn, events)

    def anomaly_maps(self, items: Ints, state: RecogniserState) -> Callable[[int], Floats | None]:
        """A picklable function from an item's id to its map. A motion map is dim if a subject is unlikely."""
        catalogue = self.contents.catalogue
        items = items[state.covers(catalogue.content_ids)[items] & self.space.of_crops]
        subject = np.nan_to_num(state.filtering.subject[items], nan=1)
        brightness = np.where(np.isnan(self.motion(items)), 1, subject).tolist()
        known = dict(zip(items.tolist(), zip(catalogue.keys(items), brightness, strict=True), strict=True))
        return partial(_read_map, self.features.detections(self.space).anomaly_maps, known)


def _read_map(maps: AnomalyMapStore, known: dict[int, tuple[str, float]], item: int) -> Floats | None:
    if item not in known or (values := maps.get(known[item][0])) is None:
        return None
    return values * known[item][1]
