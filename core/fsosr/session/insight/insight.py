"""The reasons behind a session's labels, as `session.insight`."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from fsosr.arrays import Ints
from fsosr.errors import UserError
from fsosr.images.region import WHOLE
from fsosr.methods.method import classes_in
from fsosr.progress import Job
from fsosr.review.explain import nearest_examples
from fsosr.session.insight.graphs import GraphModel, TraceGraph, choose_support
from fsosr.session.insight.heat import DrawHeat
from fsosr.session.insight.maps import CachedDirections, DrawMap, kept_places
from fsosr.session.insight.portraits import DrawPortraits
from fsosr.session.insight.values import (
    GRAPH_SPACES,
    MAX_QUERIES,
    SPACES,
    Explanation,
    Graph,
    Heat,
    MapLayout,
    Portrait,
)
from fsosr.session.recognising.recognition import Recognition
from fsosr.session.recognising.supply import Supply
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.kept import kept_file

_TOP_CLASSES = 3
_NEAREST = 4
_HEAT_EXAMPLES = 5
_HEAT_OTHERS = 200


class Insight:
    """Images and classes are given by id, as in a snapshot. Slow answers come as a `Job` to call."""

    def __init__(self, contents: Contents, supply: Supply, recognition: Recognition) -> None:
        self._contents, self._supply, self._recognition = contents, supply, recognition

    def explain(self, image: int) -> Explanation | None:
        """Why an image has its label, or None while there are no classes or it has no features."""
        judgement = self._recognition.judgement()
        recogniser, judged = judgement.recogniser, judgement.judged
        if recogniser is None or not judged[image]:
            return None
        chances = recogniser.chances(self._recognition.embedding.vectors[[image]])[0][0]
        top = np.argsort(-chances, kind="stable")[:_TOP_CLASSES]
        examples = self._examples()[0]
        examples = examples[examples != image]
        directions = self._recognition.directions(np.append(examples, image))
        rows, cosines = nearest_examples(directions[-1], directions[:-1], _NEAREST)
        no_class = max(0.0, 1 - float(chances.sum()))
        return Explanation(image, recogniser.classes[top], chances[top], no_class, examples[rows], cosines)

    def heat(self, image: int, class_id: int) -> Job[Heat]:
        """The patches of an image that are more like the class's nearest examples than like the folder."""
        if self._contents.catalogue.missing[image]:
            # Its path may hold another picture by now.
            raise UserError("A heat map needs the image's file, which is missing; relink it first.")
        examples, labels = self._examples()
        members = examples[labels == class_id]
        if not len(members) or not self._recognition.judgement().judged[image]:
            raise UserError("A heat map needs a readable image and a class with an example; add one first.")
        directions = self._recognition.directions(np.append(members, image))
        nearest = members[nearest_examples(directions[-1], directions[:-1], _HEAT_EXAMPLES)[0]]
        others = np.random.default_rng(0).permutation(self._recognition.judged_ids())[:_HEAT_OTHERS]
        catalogue, stored = self._contents.catalogue, self._supply.stored
        path, region = catalogue.paths([image])[0], catalogue.region(catalogue.images[image]) or WHOLE
        return DrawHeat(
            image, class_id, path, region, self._recognition.model, stored(nearest), stored(others)
        )

    def portraits(self) -> Job[dict[int, Portrait]]:
        """Each class's typical examples and those that count least, by class id."""
        ids, labels = self._examples()
        return DrawPortraits(ids, labels, self._supply.stored(ids), self._recognition.directions(ids))

    def graph(self, images: Iterable[int]) -> Job[Graph]:
        """The mask graph of the first MAX_QUERIES of these images and their nearest classes' examples."""
        model = self._graph_model()
        judgement = self._recognition.judgement()
        recogniser, judged = judgement.recogniser, judgement.judged
        queries = np.fromiter(images, np.int64)
        queries = queries[judged[queries]][:MAX_QUERIES]
        if recogniser is None or not len(queries):
            raise UserError("None of these images has been read; select others.")
        examples, labels = self._examples()
        usable = np.isin(labels, recogniser.classes)
        # A confirmed image is a query in this graph, unless its class would be left without examples.
        spare = np.isin(examples, queries) & np.isin(labels, labels[~np.isin(examples, queries)])
        examples, labels = examples[usable & ~spare], labels[usable & ~spare]
        if not len(examples):
            raise UserError("The frozen recogniser knows none of the present classes; unfreeze it first.")
        chances = recogniser.chances(self._recognition.embedding.vectors[queries])[0]
        directions, targets = self._recognition.directions, np.searchsorted(recogniser.classes, labels)
        support = choose_support(directions(queries), chances, directions(examples), targets)
        best = recogniser.classes[chances.argmax(axis=1)]
        order = np.argsort(best, kind="stable")
        ids = np.concatenate([examples[support], queries[order]])
        classes = np.concatenate([labels[support], best[order]])
        return TraceGraph(model, self._supply.stored(ids), ids, classes, len(support))

    def kept_map(self, space: str = "recogniser") -> MapLayout:
        """The map as it was last drawn, at once. It may lack some images, or all."""
        ids = self._recognition.judged_ids()
        points = kept_places(self._map_file(space), self._contents.catalogue.stamps[ids])
        placed = ~np.isnan(points[:, 0])
        return MapLayout(space, ids[placed], points[placed], int(np.count_nonzero(~placed)))

    def map(self, space: str = "recogniser", afresh: bool = False) -> Job[MapLayout]:
        """The t-SNE map of one of SPACES. Images keep the places that they had, unless `afresh`."""
        file, ids = self._map_file(space), self._recognition.judged_ids()
        stamps = self._contents.catalogue.stamps[ids]
        distinct = ids[np.unique(stamps, return_index=True)[1]]
        if space == "recogniser":
            return DrawMap(space, file, ids, stamps, self._recognition.directions(distinct), afresh)
        graph = self._graph_model() if space in GRAPH_SPACES else None
        return DrawMap(
            space, file, ids, stamps, CachedDirections(self._supply.stored(distinct), graph), afresh
        )

    def thumbnails(self, images: Iterable[int]) -> dict[int, bytes]:
        """JPEGs of those that the cache has, also of mined negatives from outside the session's folders."""
        cache, records = self._supply.cache, self._contents.catalogue.images
        return {image: jpeg for image in images if (jpeg := cache.thumbnail(records[image].digest))}

    def _examples(self) -> tuple[Ints, Ints]:
        """The confirmed images that have features, and their class ids."""
        labels = self._contents.labels()
        ids = np.flatnonzero(self._recognition.judgement().judged & (labels >= 0))
        return ids, labels[ids]

    def _map_file(self, space: str) -> Path:
        if space not in SPACES:
            raise UserError(f"There is no map of {space!r}; choose one of {', '.join(SPACES)}.")
        model = self._recognition.model
        method = model.name if space == "recogniser" else ""
        return kept_file(self._supply.cache.folder, f"map-{space}", model.kind, method)

    def _graph_model(self) -> GraphModel:
        ids, labels = self._examples()
        if not len(ids):
            raise UserError("The mask graph learns from examples; add a class with an example first.")
        model, classes = self._recognition.model, classes_in(labels).tolist()
        # One more label hardly moves the weights, so they serve until a class is new or the examples double.
        file = kept_file(self._supply.cache.folder, "graph", model.kind, classes, len(ids).bit_length())
        settings, weights = (model.settings, model.weights) if model.name == "mask-graph" else ({}, None)
        return GraphModel(settings, weights, file, self._supply.stored(ids), labels)
