"""The interface that every recognition method implements."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple

import numpy as np

from fsosr.arrays import Arrays, Floats, Ints, Mask, unit
from fsosr.features import Features
from fsosr.progress import OnProgress, silent

UNLABELLED = -1
REJECTED = -2
"""An array of labels holds one of these two or a class id. Ids are stable, not consecutive."""

_SMALL_CLASS = 20
_FOLDS = 5


def classes_in(labels: Ints) -> Ints:
    """The ids of the classes that have examples, ascending: the order of every per-class axis."""
    return np.unique(labels[labels >= 0])


def small_classes(labels: Ints) -> Ints:
    """The classes that may be left out to stand in for novel ones: the small ones, if there are others."""
    ids, sizes = np.unique(labels[labels >= 0], return_counts=True)
    return ids[(sizes <= _SMALL_CLASS) & (len(ids) > 1)]


def deal_folds(labels: Ints, scenes: Ints | None = None) -> Ints:
    """Each row's fold; −1 for an unlabelled row, and for the only one with its label.

    A label's rows from one scene share a fold, unless they are all that the label has.
    """
    fold = np.full(len(labels), -1)
    for label in np.unique(labels[labels != UNLABELLED]):
        rows = np.flatnonzero(labels == label)
        if len(rows) > 1:
            turns = np.arange(len(rows))
            if scenes is not None and np.ptp(scenes[rows]):
                _, first, scene = np.unique(scenes[rows], return_index=True, return_inverse=True)
                turns = first.argsort().argsort()[scene]
            fold[rows] = turns % _FOLDS
    return fold


class Evidence(NamedTuple):
    """A method's scores on its own scale, before calibration.

    logits: (images, classes), higher for a likelier class; novelty: (images,), higher for an unknown.
    """

    logits: Floats
    novelty: Floats


def fold_by_fold(fold: Ints, classes: int, score: Callable[[int, Mask], Evidence]) -> tuple[Ints, Evidence]:
    """The rows that are in a fold, and their evidence. `score` is given each fold's number and rows."""
    rows = np.flatnonzero(fold >= 0)
    logits, novelty = np.empty((len(rows), classes), np.float32), np.empty(len(rows), np.float32)
    for number in np.unique(fold[rows]).tolist():
        out = fold == number
        logits[out[rows]], novelty[out[rows]] = score(number, out)
    return rows, Evidence(logits, novelty)


class Names(NamedTuple):
    """Classes whose names mean something, as unit vectors in the vision-language model's space.

    classes: their ids, ascending. meanings: (classes, dim). blank: (dim,), the meaning of a mere code.
    """

    classes: Ints
    meanings: Floats
    blank: Floats


class OutOfFold(NamedTuple):
    """A method's scores on the rows that it learnt from, with and without hiding them, for calibration.

    seen: the evidence for every row, with nothing hidden.
    examples: the out-of-fold evidence for the examples at `rows`.
    left_out: the novelty of examples while their whole class is left out.
    rejected: the novelty of rejected rows, each left out if the method would otherwise remember it.
    classes: those that the logits are for, if some are known by name and have no example.
    scales: those of `calibration.calibrated`, if the method's scores need no fitting to the session.
    """

    seen: Evidence
    rows: Ints
    examples: Evidence
    left_out: Floats
    rejected: Floats
    classes: Ints | None = None
    scales: Arrays | None = None

    def classes_for(self, labels: Ints) -> Ints:
        return classes_in(labels) if self.classes is None else self.classes


class Method(ABC):
    """Turns features and examples into class scores and an unknown score.

    The work is split by what it costs. `fit` is slow and runs in the background; `embed` runs once per image
    and fit; `fit_head` and `evidence` run after every new label, so they must cope with classes that `fit`
    never saw. A method holds settings only. All that it learns is in the arrays that it returns, and the
    same input always gives the same arrays.

    Rows with the same number in `scenes` are not independent, as the frames of one event are not. Without
    `scenes`, each row is a scene of its own.
    """

    needs_patches: ClassVar[bool] = False
    fits_labels: ClassVar[bool] = False
    """Whether `fit` reads the labels, so that a new label calls for a new fit."""
    fit_sample: ClassVar[int] = 0
    """The most unlabelled images that `fit` can use."""
    heat_maps: ClassVar[tuple[str, ...]] = ()
    """The names of the maps that `heat` draws."""
    has_graph: ClassVar[bool] = False
    """Whether its own weights can draw the graph of a few images."""
    explains: ClassVar[bool] = False
    """Whether `explain` gives the edges that decided an image."""
    retrainable: ClassVar[bool] = False
    """Whether adaptive retraining makes its weights."""
    tunes_backbone: ClassVar[bool] = False
    """Whether adaptive retraining tunes the backbone for it instead."""
    joins_second: ClassVar[bool] = False
    """Whether it makes use of `Features.second`."""
    exportable: ClassVar[bool] = False
    """Whether `embed`, `evidence` and `directions` follow `fsosr.array_api`, so that they can be recorded."""
    version: ClassVar[int] = 1
    """It is raised when the weights change their meaning, so that every session fits the method again."""

    def fit(self, features: Features, labels: Ints, on_progress: OnProgress = silent) -> Arrays:
        """Learn the weights that the other steps take."""
        return {}

    @abstractmethod
    def embed(self, weights: Arrays, features: Features) -> Floats:
        """(images, width) float32. A row depends on its own image alone."""

    @abstractmethod
    def fit_head(self, weights: Arrays, embedded: Floats, labels: Ints) -> Arrays:
        """Sum up the labelled rows, which cover at least one class. The rest are a sample of the folder."""

    @abstractmethod
    def evidence(self, weights: Arrays, memory: Arrays, embedded: Floats) -> Evidence:
        """Score images against the classes in the memory. A row depends on its own image alone."""

    def cross_validate(
        self, weights: Arrays, embedded: Floats, labels: Ints, scenes: Ints | None = None
    ) -> tuple[Arrays, OutOfFold]:
        """The memory of `fit_head`, and its scores out of fold. A method with a shortcut may replace this."""
        memory = self.fit_head(weights, embedded, labels)
        seen = self.evidence(weights, memory, embedded)
        rows, examples = self.out_of_fold(weights, embedded, labels, scenes)
        left_out = self._leave_classes_out(
            weights, embedded[labels != UNLABELLED], labels[labels != UNLABELLED]
        )
        return memory, OutOfFold(seen, rows, examples, left_out, seen.novelty[labels == REJECTED])

    def out_of_fold(
        self, weights: Arrays, embedded: Floats, labels: Ints, scenes: Ints | None = None
    ) -> tuple[Ints, Evidence]:
        """The rows of the examples that can be left out, and the evidence for each while it is."""

        def score(number: int, out: Mask) -> Evidence:
            return self.evidence(weights, self.fit_head(weights, embedded[~out], labels[~out]), embedded[out])

        fold = np.where(labels >= 0, deal_folds(labels, scenes), -1)
        return fold_by_fold(fold, len(classes_in(labels)), score)

    def with_names(self, names: Names) -> "Method":
        """The same method, which also learns these names, if it has joined the vision-language model."""
        return self

    def explain(self, weights: Arrays, memory: Arrays, embedded: Floats) -> Arrays:
        """What decided each image's evidence, as arrays with a row for each, if the method can say."""
        return {}

    def heat(self, weights: Arrays, features: Features) -> tuple[Floats, ...]:
        """For each of `heat_maps`, what each patch adds to the verdict: (images, height, width)."""
        return ()

    def directions(self, embedded: Floats) -> Floats:
        """Unit vectors whose cosine says how alike two images are, for review and the map."""
        return unit(embedded)

    def _leave_classes_out(self, weights: Arrays, embedded: Floats, labels: Ints) -> Floats:
        small = small_classes(labels)
        novelty = [np.empty(0, np.float32)]
        for first in range(min(len(small), _FOLDS)):
            out = np.isin(labels, small[first::_FOLDS])
            memory = self.fit_head(weights, embedded[~out], labels[~out])
            novelty.append(self.evidence(weights, memory, embedded[out]).novelty)
        return np.concatenate(novelty)
