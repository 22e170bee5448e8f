"""The `auto` method: ridge regression in the folder's own geometry, and clues to a stranger."""

from copy import copy

import numpy as np

from fsosr.array_api import gather, namespace
from fsosr.arrays import Arrays, Floats, Ints
from fsosr.features import Features
from fsosr.methods.auto import geometry
from fsosr.methods.auto.clues import (
    clue_weights,
    crowding,
    expectation,
    find_clues,
    from_anchors,
    second_opinion,
    spread_to_anchors,
    strangeness,
)
from fsosr.methods.auto.examples import Hidden, Taught
from fsosr.methods.auto.geometry import INPUTS, ISOLATION, SMOOTHED
from fsosr.methods.auto.names import find_hints, needed_names
from fsosr.methods.calibration import example_weights
from fsosr.methods.linear import one_thread
from fsosr.methods.method import UNLABELLED, Evidence, Method, Names, Trial
from fsosr.progress import OnProgress, Progress, silent

_CARRY = 0.15
"""Hiding an example changes its company's clues by about this share of what it changes its own."""


class Auto(Method):
    fit_sample = 8000
    tunes_backbone = True
    joins_second = True
    portable = True
    version = 2
    _names: Names | None = None

    def with_names(self, names: Names) -> "Auto":
        named = copy(self)
        named._names = names
        return named

    def fit(self, features: Features, labels: Ints, on_progress: OnProgress = silent) -> Arrays:
        on_progress(Progress("Learning the folder's shape"))
        return geometry.fit_geometry(features)

    def embed(self, weights: Arrays, features: Features) -> Floats:
        return geometry.place(weights, features)

    def memorise(self, weights: Arrays, embedded: Floats, labels: Ints) -> Arrays:
        return self.study(weights, embedded, labels)[0]

    def evidence(self, weights: Arrays, memory: Arrays, embedded: Floats) -> Evidence:
        logits, clues = _scores(memory, embedded)
        return Evidence(logits, strangeness(memory, clues, from_anchors(embedded, memory["company"])))

    @one_thread
    def study(
        self, weights: Arrays, embedded: Floats, labels: Ints, scenes: Ints | None = None
    ) -> tuple[Arrays, Trial]:
        scenes = np.arange(len(labels)) if scenes is None else scenes
        taught, folder = self._taught(weights, embedded, labels, scenes), labels == UNLABELLED
        memory, held_out = taught.memory, taught.held_out()
        logits, clues = _scores(memory, embedded)
        anchors = spread_to_anchors(embedded[folder], clues[folder], len(weights["anchors"]))
        company = from_anchors(embedded, anchors)

        held_weights = example_weights(taught.classes, labels, scenes, held_out.rows, logits[folder])
        crowded = crowding(clues[folder], company[folder], held_out.clues, held_weights)
        blend, company_blend = clue_weights(crowded)
        average = clues[folder].mean(axis=0) if folder.any() else clues.mean(axis=0)
        memory |= {
            "blend": blend,
            "company": anchors @ company_blend,
            "glaring": second_opinion(blend, average),
        }

        def hidden(each: Hidden) -> Floats:
            changed = company[each.rows] + _CARRY * (each.clues - clues[each.rows])
            return strangeness(memory, each.clues, changed @ company_blend)

        return memory, Trial(
            seen=Evidence(logits, strangeness(memory, clues, company @ company_blend)),
            held_rows=held_out.rows,
            held_out=Evidence(held_out.logits, hidden(held_out)),
            forgotten=hidden(taught.forgotten()),
            rejected=hidden(taught.rejected()),
            expected=expectation(crowded, scenes[folder], taught.from_names),
            classes=taught.classes,
            isolation=max(blend[-1], 0) * embedded[:, ISOLATION],
        )

    def directions(self, embedded: Floats) -> Floats:
        return embedded[:, SMOOTHED]

    def _taught(self, weights: Arrays, embedded: Floats, labels: Ints, scenes: Ints) -> Taught:
        if not (self._names and needed_names(self._names, labels)):
            return Taught(embedded, labels, scenes)
        heads = Taught(embedded, labels, scenes).heads if (labels >= 0).any() else None
        return Taught(embedded, labels, scenes, find_hints(weights, embedded, labels, self._names, heads))


def _scores(memory: Arrays, embedded: Floats) -> tuple[Floats, Floats]:
    """The logits and the clues."""
    logits = embedded[:, INPUTS] @ memory["heads"]
    best = namespace(logits).argmax(logits, axis=1)
    return logits, find_clues(embedded, logits, gather(memory["means"], best), gather(memory["sizes"], best))
