"""ICOR's adaptive loop on frozen features: train, mine hard negatives, retrain, validate, repeat."""

from dataclasses import replace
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
_LEAST_GROWTH = 0.05
_VALIDATE_EVERY = 10


class Adapted(NamedTuple):
    """weights: what a fit returns once the rows `mined` are labelled as rejected."""

    weights: Arrays
    mined: Mask


def adaptive_rounds(features: Features, labels: Ints, pool: Mask, on_progress: OnProgress) -> Adapted:
    """Mine `pool`, which must hold no image of a known class, until hardly any hard negative is left."""
    validation = pool & (pool.cumsum() % _VALIDATE_EVERY == 0)
    mined = np.zeros_like(pool)
    weights, hard = _round("Training on the labels", features, labels, validation, on_progress)
    for number in range(1, _ROUNDS + 1):
        fresh = hard & pool & ~validation & ~mined
        if fresh.sum() <= _LEAST_GROWTH * mined.sum():
            break
        mined |= fresh
        taught = np.where(mined, REJECTED, labels)
        weights, hard = _round(f"Adaptive round {number}", features, taught, validation, on_progress)
    return Adapted(weights, mined)


def _round(
    stage: str, features: Features, labels: Ints, validation: Mask, on_progress: OnProgress
) -> tuple[Arrays, Mask]:
    """Train and validate. Returns the weights, and which rows they would take for a known class."""
    method = Icor()
    weights = method.fit(features, labels, lambda progress: on_progress(replace(progress, stage=stage)))
    embedded = method.embed(weights, features)
    novelty = method.evidence(weights, method.fit_head(weights, embedded, labels), embedded).novelty
    rows, held_out = method.out_of_fold(weights, embedded, labels)
    if not len(rows):
        return weights, np.ones(len(labels), bool)
    hard = hard_negatives(-torch.tensor(novelty), -torch.tensor(held_out.novelty)).numpy()
    metrics = {"accuracy": float((classes_in(labels)[held_out.logits.argmax(axis=1)] == labels[rows]).mean())}
    if validation.any():
        metrics["unknown_recall"] = float(1 - hard[validation].mean())
    on_progress(Progress(stage, 1, 1, metrics))
    return weights, hard
