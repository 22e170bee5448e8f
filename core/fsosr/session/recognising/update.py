"""The arithmetic of a refresh: embed the new items, learn from the labels, and judge.

It runs on a thread while the session goes on changing, so it works only on what it was given.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_hexdigest

from fsosr.arrays import Ints
from fsosr.detectors.subject import BackgroundModel
from fsosr.features.cache import CachedFeatures
from fsosr.images.region import Region
from fsosr.methods.method import UNLABELLED, Names, classes_in
from fsosr.methods.recogniser import Recogniser
from fsosr.session.recognising.embedding import Embedding
from fsosr.session.recognising.state import Learnt, RecogniserState, judge, judge_subjects
from fsosr.session.storage.training_set import TrainingSet
from fsosr.subjects.background import Chances, Gate


class Teaching(NamedTuple):
    """What a live recogniser learns from. `captions` stand for the `names` in its fingerprint."""

    training: TrainingSet
    names: Names | None
    captions: tuple[str, ...]
    background: int | None
    region: Region | None
    finder: BackgroundModel | None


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
        vectors, sizes, covered = state.vectors, state.sizes, state.content_ids
        if subjects := state.learnt.subject_judge:
            verdicts, background = judge_subjects(subjects, vectors, sizes, covered != 0, state.seen)
        else:
            verdicts = judge(state.recogniser, vectors, sizes, covered, versions, self.previous)
            background = Chances.none(len(covered))
        return replace(state, verdicts=verdicts, background=background)


def _taught(state: RecogniserState, teaching: Teaching) -> Learnt:
    """The state's own recogniser, if it was taught just this, and else a new one."""
    learnt, training, finder = state.learnt, teaching.training, teaching.finder
    taught_on = training.fingerprint(learnt.model.fingerprint, *teaching.captions)
    scenes = xxh3_64_hexdigest(
        training.scenes.tobytes()
        + state.versions[training.ids].tobytes()
        + repr(teaching.background).encode()
    )
    if (teaching.region, taught_on, scenes) == (learnt.region, learnt.taught_on, learnt.scenes):
        return learnt if learnt.finder is finder else replace(learnt, finder=finder)
    recogniser, gate = _learn(state, teaching)
    by_name = np.setdiff1d(recogniser.classes if recogniser else [], training.labels)
    return Learnt(
        learnt.model, recogniser, teaching.region, taught_on, scenes, gate, finder, tuple(by_name.tolist())
    )


def _learn(state: RecogniserState, teaching: Teaching) -> tuple[Recogniser | None, Gate | None]:
    training, names, background = teaching.training, teaching.names, teaching.background
    if not len(classes_in(training.labels)) and not (names and len(training.ids)):
        return None, None
    method, rows, labels, scenes = (
        state.model.method,
        state.vectors[training.ids],
        training.labels,
        training.scenes,
    )
    gate = None
    if background is not None and background in labels:
        directions, peaks = method.directions(rows), state.seen.peaks[training.ids]
        gate = Gate.learn(directions, peaks, labels, scenes, background)
        # Where most frames are empty, every subject would otherwise be among the folder's strangest images.
        kept = (labels != UNLABELLED) | ~(gate.chances(directions, peaks, scenes).subject < 0.5)
        rows, labels, scenes = rows[kept], labels[kept], scenes[kept]
    method = method.with_names(names) if names else method
    recogniser = Recogniser.learn(method, state.model.weights or {}, rows, labels, scenes)
    return recogniser.with_sizes(state.sizes[training.ids], training.labels), gate
