"""ICOR's adaptive loop on frozen features: train, mine hard negatives, retrain, validate, repeat."""

from typing import NamedTuple

import numpy as np
import torch

from fsosr.arrays import Arrays, Ints, Mask
from fsosr.features import Features
from fsosr.methods.icor import Icor
from fsosr.methods.icor.heads import hard_negatives
from fsosr.methods.method import REJECTED, classes_in
from fsosr.progress import OnProgress, Progress

_ROUNDS = 3
_VALIDATE_EVERY = 10


class Adapted(NamedTuple):
    """weights: what `Icor.fit` returns once the rows `mined` are labelled as rejected."""

    weights: Arrays
    mined: Mask


def adaptive_rounds(features: Features, labels: Ints, pool: Mask, on_progress: OnProgress) -> Adapted:
    """Mine `pool`, which must hold no image of a known class, until it has no hard negative left."""
    method, mined = Icor(), np.zeros_like(pool)
    validation = pool & (pool.cumsum() % _VALIDATE_EVERY == 0)
    for number in range(_ROUNDS + 1):
        stage = f"Adaptive round {number}" if number else "Training on the labels"
        taught, metrics = np.where(mined, REJECTED, labels), {}

        def report(progress: Progress, stage: str = stage, metrics: dict[str, float] = metrics) -> None:
            on_progress(Progress(stage, progress.done, progress.total, progress.metrics))

        weights = method.fit(features, taught, report)
        embedded = method.embed(weights, features)
        rows, held_out = method.held_out(weights, embedded, taught)
        strangeness = method.evidence(
            weights, method.memorise(weights, embedded, taught), embedded
        ).strangeness
        if not len(rows):
            break
        hard = hard_negatives(-torch.tensor(strangeness), -torch.tensor(held_out.strangeness)).numpy()
        metrics["accuracy"] = float(
            (classes_in(labels)[held_out.logits.argmax(axis=1)] == labels[rows]).mean()
        )
        if validation.any():
            metrics["unknown_recall"] = float(1 - hard[validation].mean())
        on_progress(Progress(stage, 1, 1, metrics))
        fresh = hard & pool & ~validation & ~mined
        if number == _ROUNDS or not fresh.any():
            break
        mined |= fresh
    return Adapted(weights, mined)
