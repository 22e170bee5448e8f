"""The arithmetic of a refresh: embed the new items, learn from the labels, and judge.

It runs on a thread while the session goes on changing, so it works only on what it was given.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_hexdigest

from fsosr.arrays import Ints, Mask
from fsosr.detectors.subject import BackgroundModel
from fsosr.features.cache import CachedFeatures
from fsosr.images.region import Region
from fsosr.methods.method import REJECTED, UNLABELLED, Names, classes_in
from fsosr.methods.prototype import class_prototypes
from fsosr.methods.recogniser import Recogniser
from fsosr.scoring.blank_filter import NO_SUPPORT, BlankFilter
from fsosr.scoring.events import Observations, numbered
from fsosr.scoring.pass_line import Sample
from fsosr.scoring.scorer import Scorer
from fsosr.session.recognising.embedding import Embedding
from fsosr.session.recognising.state import Learnt, RecogniserState
from fsosr.session.storage.training_set import TrainingSet


class Teaching(NamedTuple):
    """What a live recogniser learns from. `captions` stand for the `names` in its fingerprint.

    next_classes: for each rejected row of `training`, the id from which on the classes are newer than that.
    is_chosen: for each row, as in `Sample`. unlabelled: how many images the unlabelled rows were drawn from.
    """

    training: TrainingSet
    next_classes: Ints
    is_chosen: Mask
    unlabelled: int
    names: Names | None
    captions: tuple[str, ...]
    background: int | None
    region: Region | None
    background_model: BackgroundModel | None


@dataclass(frozen=True)
class Update:
    """Completes `state`, which has yet to embed the `new` items, whose `features` these are."""

    previous: RecogniserState
    state: RecogniserState
    embedding: Embedding
    new: Ints
    features: CachedFeatures
    teaching: Teaching | None

    def __call__(self) -> RecogniserState:
        model, versions = self.state.model, self.state.versions
        self.embedding.add(model.method, model.weights or {}, self.features, self.new, versions[self.new])
        state = replace(self.state, vectors=self.embedding.vectors)
        if self.teaching:
            state = replace(state, learnt=_taught(state, self.teaching))
        return state.judged(self.previous)


def _taught(state: RecogniserState, teaching: Teaching) -> Learnt:
    """The state's own recogniser, if it was taught just this, and else a new one."""
    learnt, training, background_model = state.learnt, teaching.training, teaching.background_model
    taught_on = training.fingerprint(learnt.model.fingerprint, *teaching.captions)
    scenes = xxh3_64_hexdigest(
        training.scenes.tobytes()
        + state.versions[training.ids].tobytes()
        + repr(teaching.background).encode()
        + teaching.next_classes.tobytes()
        + (b"" if teaching.background is None else teaching.is_chosen.tobytes())
    )
    if (teaching.region, taught_on, scenes) == (learnt.region, learnt.taught_on, learnt.scenes):
        is_same = learnt.background_model is background_model
        return learnt if is_same else replace(learnt, background_model=background_model)
    if not len(classes_in(training.labels)) and not (teaching.names and len(training.ids)):
        return Learnt(learnt.model, None, teaching.region, taught_on, scenes, background_model)
    recogniser = _learn_without_outdated_rejections(state, teaching)
    by_name = tuple(np.setdiff1d(recogniser.classes, training.labels).tolist())
    return Learnt(learnt.model, recogniser, teaching.region, taught_on, scenes, background_model, by_name)


def _learn_without_outdated_rejections(state: RecogniserState, teaching: Teaching) -> Scorer:
    """A rejection says nothing about a class that was added after it.

    So the rejected images that may be of such a class are first left out. Those that then fit it stay out,
    and come back for review. The others are learnt from as ever.
    """
    ids, labels = teaching.training.ids, teaching.training.labels.copy()
    is_doubtful = _may_fit_a_newer_class(state, teaching)
    rows = np.flatnonzero(labels == REJECTED)[is_doubtful]
    labels[rows] = UNLABELLED
    recogniser = _learn(state, teaching, labels)
    if not len(rows):
        return recogniser
    seen = Observations(state.seen.peaks[ids[rows]], state.seen.drawn[ids[rows]], np.arange(len(rows)))
    scores = recogniser.score(state.vectors[ids[rows]], seen, state.sizes[ids[rows]])
    fits = recogniser.classes[scores.best] >= teaching.next_classes[is_doubtful]
    fits &= scores.unknown <= recogniser.threshold
    labels[rows[~fits]] = REJECTED
    return recogniser if fits.all() else _learn(state, teaching, labels)


def _may_fit_a_newer_class(state: RecogniserState, teaching: Teaching) -> Mask:
    """A quick test of each rejected row, which spares most labels a second round of learning."""
    training, next_classes = teaching.training, teaching.next_classes
    classes = classes_in(training.labels)
    by_name = np.setdiff1d(teaching.names.classes if teaching.names else [], classes)
    may_fit = next_classes <= by_name.max(initial=-1)
    if (next_classes <= classes.max(initial=-1)).any():
        labels = training.labels[training.labels != UNLABELLED]
        directions = state.directions(training.ids[training.labels != UNLABELLED])
        cosines = directions[labels == REJECTED] @ class_prototypes(directions, labels).T
        may_fit |= next_classes <= classes[cosines.argmax(axis=1)]
    return may_fit


def _learn(state: RecogniserState, teaching: Teaching, labels: Ints) -> Scorer:
    model, ids, scenes = state.model, teaching.training.ids, teaching.training.scenes
    method, rows, kept = model.method, state.vectors[ids], np.ones(len(ids), bool)
    background = teaching.background if teaching.background in labels else None
    blank_filter, support = None, NO_SUPPORT
    if background is not None:
        directions, peaks = method.directions(rows), state.seen.peaks[ids]
        is_steady = model.space.of_crops and teaching.background_model and teaching.background_model.is_steady
        blank_filter, support = BlankFilter.learn(
            directions, peaks, _sample(teaching, labels), bool(is_steady)
        )
        # Where most frames are empty, every subject would otherwise be among the folder's most novel images.
        kept = (labels != UNLABELLED) | ~(blank_filter.judge(directions, peaks, numbered(scenes))[0] < 0.5)
    method = method.with_names(teaching.names) if teaching.names else method
    recogniser = Recogniser.learn(method, model.weights or {}, rows[kept], labels[kept], scenes[kept])
    recogniser = recogniser.with_sizes(state.sizes[ids], labels)
    return Scorer.of(recogniser, model.space.of_crops, background, blank_filter, support)


def _sample(teaching: Teaching, labels: Ints) -> Sample:
    is_background, is_unlabelled = labels == teaching.background, labels == UNLABELLED
    stands_for = np.where(is_unlabelled, max(teaching.unlabelled / max(is_unlabelled.sum(), 1), 1), 1)
    is_subject = ~is_background & ~is_unlabelled
    training, bank = teaching.training, teaching.background_model and teaching.background_model.bank
    row_of = dict(zip(training.content_ids.tolist(), range(len(labels)), strict=True))
    pairs = bank.twins.tolist() if bank else []
    twins = {(row_of[one], row_of[other]) for one, other in pairs if one in row_of and other in row_of}
    return Sample(is_background, is_subject, teaching.is_chosen, training.scenes, stands_for, twins)
