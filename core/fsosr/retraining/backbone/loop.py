"""ICOR's adaptive loop on the branches: train, mine hard negatives, train with them, validate."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fsosr.arrays import Floats, Ints, Mask
from fsosr.features.tuning import BRANCHES, UPDATE_ROWS, update_shape
from fsosr.learning.loop import train
from fsosr.learning.stage import Losses, Stage, adam
from fsosr.methods.icor.heads import hard_negatives
from fsosr.methods.method import UNLABELLED, classes_in
from fsosr.progress import OnProgress, Progress
from fsosr.retraining.backbone.activations import Activations

ROUNDS = 3
_LEAST_STEPS, _EXAMPLES_PER_STEP = 40, 5
_BATCH, _NEGATIVES_PER_BATCH = 32, 8
_RATE, _HEAD_RATE, _WARM_UP = 2e-3, 1e-3, 0.04
_SCALE = 10
_NONE = 0.3
"""The cosine that a class's head has to beat. A negative is taught to stay under it for every head."""
_VALIDATE_EVERY, _LEAST_VALIDATED = 10, 5
_IGNORED = -100


class Kept(NamedTuple):
    """The pictures whose activations are kept. An unlabelled one is in the pool of negatives.

    folds: the branch that must not learn from each. counts: how many views each has.
    """

    labels: Ints
    folds: Ints
    counts: Ints


class Trained(NamedTuple):
    """branches: those of the kept pictures' plain views. mined: which of them served as negatives."""

    updates: Tensor
    branches: Floats
    mined: Mask


def steps_per_round(examples: int) -> int:
    return min(max(_LEAST_STEPS, examples // _EXAMPLES_PER_STEP), examples)


class Loop:
    """Trains all the branches at once, each with cosine heads of its own that start at the class means."""

    def __init__(self, activations: Activations, kept: Kept, on_progress: OnProgress) -> None:
        self._activations, self._on_progress = activations, on_progress
        classes = classes_in(kept.labels)
        self._none, self._pool = len(classes), kept.labels == UNLABELLED
        self._targets = torch.tensor(
            np.where(kept.labels >= 0, classes.searchsorted(kept.labels), self._none)
        )
        self._hidden = torch.tensor(kept.folds[:, None] == np.arange(BRANCHES))
        self._owners = np.arange(len(kept.counts)).repeat(kept.counts)
        self._plain = torch.tensor(kept.counts.cumsum() - kept.counts)
        self._validation = self._pool & (self._pool.cumsum() % _VALIDATE_EVERY == 0)
        self._mined = np.zeros_like(self._pool)
        self._steps = steps_per_round(int((~self._pool).sum()))

        self._updates = nn.ParameterList([_no_updates(activations.dim)])
        frozen = self._all_branches()[:, -1, 0]
        self._centre = frozen.mean(dim=0)
        member = functional.one_hot(self._targets, self._none + 1)[:, None, :-1] * ~self._hidden[..., None]
        means = torch.einsum("ibc,id->bcd", member.float(), functional.normalize(frozen - self._centre))
        self._heads = nn.ParameterList([functional.normalize(means, dim=2)])

    def run(self) -> Trained:
        train(self._stages(), on_progress=self._on_progress)
        return Trained(self._updates[0].detach(), self._branches.numpy(), self._mined)

    def _stages(self) -> Iterator[Stage]:
        rates = {self._updates: _RATE, self._heads: _HEAD_RATE}
        for number in range(ROUNDS):
            name = f"Adaptive round {number}" if number else "Training on the labels"
            yield Stage(
                name, self._steps, self._loss, dict(rates.items()), adam(), partial(_schedule, number)
            )
            hard = self._validate(name)
            if number < ROUNDS - 1:
                self._mined |= hard & self._pool & ~self._validation

    def _loss(self, rng: np.random.Generator) -> Losses:
        views = np.concatenate(
            [
                rng.permutation(np.flatnonzero(rows[self._owners]))[:most]
                for rows, most in [(~self._pool, _BATCH), (self._mined, _NEGATIVES_PER_BATCH)]
            ]
        )
        cosines = self._cosines(self._activations.branches(torch.tensor(views), self._updates[0]))
        logits = _SCALE * functional.pad(cosines, (0, 1), value=_NONE)
        targets, hidden = self._targets[self._owners[views]], self._hidden[self._owners[views]]
        taught = targets[:, None].masked_fill(hidden, _IGNORED)
        right = (cosines[hidden].argmax(dim=1) == targets)[targets != self._none]
        loss = functional.cross_entropy(logits.mT, taught, ignore_index=_IGNORED)
        return {"loss": loss} | ({"accuracy": right.float().mean()} if len(right) else {})

    @torch.no_grad()
    def _validate(self, stage: str) -> Mask:
        """Which pictures would pass for a known class, to the branch that never saw them."""
        self._branches = self._all_branches()
        familiarity = self._cosines(self._branches)[self._hidden].amax(dim=1)
        hard: Mask = hard_negatives(familiarity, familiarity[self._targets != self._none]).numpy()
        if self._validation.sum() >= _LEAST_VALIDATED:
            recall = float(1 - hard[self._validation].mean())
            self._on_progress(Progress(stage, self._steps, self._steps, {"unknown_recall": recall}))
        return hard

    def _cosines(self, branches: Tensor) -> Tensor:
        """(images, branches, classes)."""
        directions = functional.normalize(branches[:, -1] - self._centre, dim=2)
        return torch.einsum("ibd,bcd->ibc", directions, functional.normalize(self._heads[0], dim=2))

    @torch.no_grad()
    def _all_branches(self) -> Tensor:
        return torch.cat([self._activations.branches(run, self._updates[0]) for run in self._plain.split(64)])


def _no_updates(dim: int) -> Tensor:
    """Each low-rank product has one half random and the other zero."""
    updates = torch.zeros(update_shape(dim))
    generator = torch.Generator().manual_seed(0)
    for inward in updates.split(UPDATE_ROWS, dim=2)[0:-1:2]:
        inward.copy_(torch.randn(inward.shape, generator=generator) / dim**0.5)
    return updates


def _schedule(round_number: int, done: float) -> float:
    """One fall over all the rounds. Each has a new optimiser, which starts gently."""
    return min(done / (ROUNDS * _WARM_UP) + 0.2, 1) * (1 - (round_number + done) / ROUNDS)
