"""The reasons behind a session's labels, as `session.insight`."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from fsosr.arrays import Floats, Ints
from fsosr.errors import UserError
from fsosr.features.array_files import array_file
from fsosr.features.cache import CachedFeatures
from fsosr.images.region import WHOLE
from fsosr.methods.method import classes_in
from fsosr.progress import Job
from fsosr.review.explain import find_edges, nearest_examples
from fsosr.session.explaining.graphs import GraphModel, TraceGraph, choose_support
from fsosr.session.explaining.heat import DrawHeat
from fsosr.session.explaining.maps import CachedDirections, DrawMap, kept_places
from fsosr.session.explaining.portraits import DrawPortraits
from fsosr.session.explaining.values import (
    GRAPH_SPACES,
    MAX_QUERIES,
    SPACES,
    Candidate,
    EdgeGroup,
    Ends,
    Explanation,
    Graph,
    Heat,
    MapLayout,
    Portrait,
    Reasons,
)
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.snapshot import NO_CLASS

_TOP_CLASSES = 3
_NEAREST = 4
_CANDIDATE_EXAMPLES = 6
_HEAT_OTHERS = 200


class Explanations(Operations):
    """Images and classes are given by id, as in a snapshot. Slow answers come as a `Job` to call."""

    @operation(writes=False, uses_suggestions=True)
    def explain(self, image: int) -> Explanation | None:
        """Why an image has its label, or None while there are no classes or it has no features."""
        state, judged = self._project.recognition.state, self._project.recognition.judged
        if state.recogniser is None or not judged[image]:
            return None
        classes, probabilities = self._likeliest(image)
        examples = self._examples()[0]
        examples = examples[examples != image]
        directions = state.directions(np.append(examples, image))
        rows, cosines = nearest_examples(directions[-1], directions[:-1], _NEAREST)
        no_class = max(0.0, 1 - float(probabilities.sum()))
        top = slice(_TOP_CLASSES)
        return Explanation(image, classes[top], probabilities[top], no_class, examples[rows], cosines)

    @operation(writes=False, uses_suggestions=True)
    def reasons(self, images: Iterable[int]) -> list[Reasons]:
        """The graph network's edges for the first few of these images. Other methods have none."""
        recognition = self._project.recognition
        state, queries = recognition.state, np.fromiter(images, np.int64)
        queries, recogniser = queries[recognition.judged[queries]][:MAX_QUERIES], state.recogniser
        if recogniser is None or not len(queries):
            return []
        explained = recogniser.method.explain(recogniser.weights, recogniser.memory, state.vectors[queries])
        if not explained:
            return []
        ids, directions = recognition.directions()
        reasons = []
        for image, (columns, *edges) in zip(queries.tolist(), find_edges(explained, directions), strict=True):
            first, second = recogniser.classes[columns].tolist()
            kinds = (
                (Ends.EXAMPLES, first),
                (Ends.EXAMPLES, second),
                (Ends.REJECTED, NO_CLASS),
                (Ends.NEIGHBOURS, NO_CLASS),
            )
            groups = {
                kind: EdgeGroup(*kind, ids[each.rows], each.cosines, each.masks)
                for kind, each in zip(kinds, edges, strict=True)
                if len(each.rows)
            }
            reasons.append(Reasons(image, list(groups.values())))
        return reasons

    @operation(writes=False, uses_suggestions=True)
    def candidates(self, image: int, including: int | None = None) -> list[Candidate]:
        """An image's two likeliest classes that have examples, or the likeliest beside the one to include."""
        examples, labels = self._examples()
        if not self._project.recognition.judged[image]:
            return []
        probability_of = dict(zip(*(each.tolist() for each in self._likeliest(image)), strict=True))
        # A frozen recogniser has no probability for a class that was added later.
        ranked = [
            each
            for each in dict.fromkeys([*probability_of, including])
            if each is not None and each in labels
        ]
        chosen = sorted(ranked, key=lambda class_id: class_id != including)[:2]

        def nearest(class_id: int) -> Ints:
            members = examples[labels == class_id]
            # The image is no comparison for itself.
            members = members[members != image] if len(members) > 1 else members
            directions = self._project.recognition.state.directions(np.append(members, image))
            return members[nearest_examples(directions[-1], directions[:-1], _CANDIDATE_EXAMPLES)[0]]

        return [
            Candidate(each, probability_of.get(each, 0.0), nearest(each)) for each in ranked if each in chosen
        ]

    @operation(writes=False, uses_suggestions=True)
    def heat(self, image: int, class_id: int) -> Job[Heat]:
        """The patches of an image that are more like this class than like the likeliest other one."""
        if self._project.catalogue.missing[image]:
            # Its path may hold another picture by now.
            raise UserError("A heat map needs the image's file, which is missing; relink it first.")
        examples = {each.class_id: each.examples for each in self.candidates(image, class_id)}
        if class_id not in examples:
            raise UserError("A heat map needs a readable image and a class with an example; add one first.")
        own, rival = examples.pop(class_id), next(iter(examples), None)
        if rival is None:
            others = np.random.default_rng(0).permutation(self._project.recognition.judged_ids())[
                :_HEAT_OTHERS
            ]
        else:
            others = examples[rival]
        catalogue, model = self._project.catalogue, self._project.recognition.state.model
        path, region = catalogue.paths([image])[0], catalogue.region(image) or WHOLE
        backbone = self._project.features.locate(model.backbone)
        sides = self._features(own), self._features(others)
        ranges = catalogue.ranges.get(catalogue.file_of(image).depth, ())
        return DrawHeat(image, class_id, path, ranges, region, backbone, model, *sides, rival)

    @operation(writes=False, uses_suggestions=True)
    def portraits(self) -> Job[dict[int, Portrait]]:
        """Each class's typical examples and those that count least, by class id."""
        ids, labels = self._examples()
        return DrawPortraits(
            ids, labels, self._features(ids), self._project.recognition.state.directions(ids)
        )

    @operation(writes=False, uses_suggestions=True)
    def graph(self, images: Iterable[int]) -> Job[Graph]:
        """The mask graph of the first few of these images and their nearest classes' examples."""
        model = self._graph_model()
        state, judged = self._project.recognition.state, self._project.recognition.judged
        recogniser = state.recogniser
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
        chances = state.chances(queries)
        directions, targets = state.directions, np.searchsorted(recogniser.classes, labels)
        support = choose_support(directions(queries), chances, directions(examples), targets)
        best = recogniser.classes[chances.argmax(axis=1)]
        order = np.argsort(best, kind="stable")
        ids = np.concatenate([examples[support], queries[order]])
        classes = np.concatenate([labels[support], best[order]])
        return TraceGraph(model, self._features(ids), ids, classes, len(support))

    @operation(writes=False, uses_suggestions=True)
    def kept_map(self, space: str = "recogniser") -> MapLayout:
        """The map as it was last drawn, at once. It may lack some images, or all."""
        ids = self._project.recognition.judged_ids()
        points = kept_places(self._map_file(space), self._project.catalogue.content_ids[ids])
        placed = ~np.isnan(points[:, 0])
        return MapLayout(space, ids[placed], points[placed], int(np.count_nonzero(~placed)))

    @operation(writes=False, uses_suggestions=True)
    def map(self, space: str = "recogniser", afresh: bool = False) -> Job[MapLayout]:
        """The t-SNE map of the recogniser, raw, fused or graph features. Images stay put unless `afresh`."""
        file, ids = self._map_file(space), self._project.recognition.judged_ids()
        content_ids = self._project.catalogue.content_ids[ids]
        distinct = self._project.catalogue.distinct(ids)
        if space == "recogniser":
            return DrawMap(
                space, file, ids, content_ids, self._project.recognition.state.directions(distinct), afresh
            )
        graph = self._graph_model() if space in GRAPH_SPACES else None
        return DrawMap(
            space, file, ids, content_ids, CachedDirections(self._features(distinct), graph), afresh
        )

    @operation(writes=False)
    def thumbnails(self, images: Iterable[int]) -> dict[int, bytes]:
        """JPEGs of those that the cache has, also of mined negatives from outside the session's folders."""
        cache, key_of = self._project.features.cache, self._project.catalogue.thumbnail_key
        return {image: jpeg for image in images if (jpeg := cache.thumbnail(key_of(image)))}

    def _likeliest(self, image: int) -> tuple[Ints, Floats]:
        """The recogniser's classes and their probabilities for an image, the likeliest first."""
        state = self._project.recognition.state
        if state.recogniser is None:
            return np.empty(0, np.int64), np.empty(0, np.float32)
        probabilities = state.chances(np.array([image]))[0]
        order = np.argsort(-probabilities, kind="stable")
        return state.recogniser.classes[order], probabilities[order]

    def _features(self, ids: Ints) -> CachedFeatures:
        return self._project.features.of(ids, self._project.recognition.needs.request())

    def _examples(self) -> tuple[Ints, Ints]:
        """The confirmed images that have features, and their class ids."""
        labels = self._project.contents.labels()
        ids = np.flatnonzero(self._project.recognition.judged & (labels >= 0))
        return ids, labels[ids]

    def _map_file(self, space: str) -> Path:
        if space not in SPACES:
            raise UserError(f"There is no map of {space!r}; choose one of {', '.join(SPACES)}.")
        model = self._project.recognition.state.model
        method = model.name if space == "recogniser" else ""
        return array_file(self._project.features.cache.folder, f"map-{space}", model.space.key, method)

    def _graph_model(self) -> GraphModel:
        ids, labels = self._examples()
        if not len(ids):
            raise UserError("The mask graph learns from examples; add a class with an example first.")
        model, classes = self._project.recognition.state.model, classes_in(labels).tolist()
        # One more label hardly moves the weights, so they serve until a class is new or the examples double.
        file = array_file(
            self._project.features.cache.folder, "graph", model.space.key, classes, len(ids).bit_length()
        )
        settings, weights = (model.settings, model.weights) if model.method.has_graph else ({}, None)
        return GraphModel(settings, weights, file, self._features(ids), labels)
