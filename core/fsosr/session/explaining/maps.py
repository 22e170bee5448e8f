"""The session's maps: the job that draws one, and the file that keeps it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fsosr.arrays import Floats, Ints, unit
from fsosr.features import Features
from fsosr.features.array_files import load_arrays, save_arrays
from fsosr.features.cache import CachedFeatures
from fsosr.progress import OnProgress, Progress
from fsosr.session.explaining.graphs import GraphModel
from fsosr.session.explaining.values import MapLayout


def kept_places(file: Path, content_ids: Ints) -> Floats:
    """(images, 2): where the kept map has each of these contents, or NaN."""
    points = np.full((len(content_ids), 2), np.nan, np.float32)
    if (saved := load_arrays(file)) and len(saved.get("content_ids", ())):
        rows = np.searchsorted(saved["content_ids"], content_ids).clip(max=len(saved["content_ids"]) - 1)
        found = saved["content_ids"][rows] == content_ids
        points[found] = saved["points"][rows[found]]
    return points


@dataclass(frozen=True)
class CachedDirections:
    """Raw, fused or graph features, for the job to work out from the cache."""

    images: CachedFeatures
    graph: GraphModel | None

    def load(self, space: str, on_progress: OnProgress) -> Floats:
        if self.graph:
            method, weights = self.graph.load(on_progress)
            memory = method.fit_head(
                weights, method.embed(weights, self.graph.examples.load()), self.graph.labels
            )

        def vectors(features: Features) -> Floats:
            if space == "raw":
                return features.class_token
            fused = method.embed(weights, features)
            return fused if space == "fused" else method.graph_features(weights, memory, fused)

        blocks = []
        for rows, features in self.images.blocks():
            on_progress(Progress("Reading features", rows.start, len(self.images.keys)))
            blocks.append(unit(vectors(features)))
        return np.concatenate(blocks)


@dataclass(frozen=True)
class DrawMap:
    """A `Job`: give every image a place. Copies share one, so `directions` has a row per distinct content."""

    space: str
    file: Path
    ids: Ints
    content_ids: Ints
    directions: Floats | CachedDirections
    afresh: bool

    def __call__(self, on_progress: OnProgress) -> MapLayout:
        if not len(self.ids):
            return MapLayout(self.space, self.ids, np.empty((0, 2), np.float32), 0)
        on_progress(Progress("Preparing the map"))
        # Imported here because it loads scikit-learn, which a scan has no use for.
        from fsosr.review.map import lay_out

        content_ids, row_of = np.unique(self.content_ids, return_inverse=True)
        directions = self.directions
        if isinstance(directions, CachedDirections):
            directions = directions.load(self.space, on_progress)
        points = lay_out(
            directions, None if self.afresh else kept_places(self.file, content_ids), on_progress
        )
        save_arrays(self.file, {"content_ids": content_ids, "points": points})
        return MapLayout(self.space, self.ids, points[row_of], 0)
