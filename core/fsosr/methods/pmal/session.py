"""PMAL on frozen features: two projections do the mining, and a small adapter is the embedding."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from fsosr.features.encoders.tensors import FeatureTensors
from fsosr.learning.episodes import draw_rows
from fsosr.learning.examples import Examples
from fsosr.learning.layers import Temperature
from fsosr.learning.losses import cross_entropy, mean_or_zero
from fsosr.learning.stage import Losses, Stage, adam, cosine
from fsosr.methods.learnt import HeadSpec, Memory
from fsosr.methods.pmal.distance import margin_loss
from fsosr.methods.pmal.mining import best_share
from fsosr.methods.pmal.model import PmalModel, Switches, stack_sets

_WIDTH = 32
_CANDIDATE_SHARE = 0.7
_BATCH = 128
_PROJECTION_STEPS = 20
_PROJECTION_RATE = 1e-2
_STEPS = 25
_RATE = 0.016
"""Over √dim, so that an image moves about as far on any backbone."""
_ANCHOR = 3.0
_REJECTED_TO_HALVE_ANCHOR = 10


class SessionModel(PmalModel):
    def __init__(self, spec: HeadSpec, switches: Switches) -> None:
        super().__init__(switches)
        self.first = nn.Linear(spec.dim, _WIDTH)
        self.second = nn.Linear(spec.dim, _WIDTH)
        self.down = nn.Linear(spec.dim, _WIDTH)
        self.up = nn.Linear(_WIDTH, spec.dim, bias=False)
        nn.init.zeros_(self.up.weight)
        self.attention = Temperature()
        self.temperature = Temperature()

    def embed(self, features: FeatureTensors) -> Tensor:
        return functional.normalize(features.class_token)

    def adapt(self, embedded: Tensor) -> Tensor:
        """z: at first the embedded vectors themselves. embedded: (..., dim)."""
        return functional.normalize(embedded + self._shift(embedded), dim=-1)

    @torch.no_grad()
    def prototype_rows(self, embedded: Tensor, targets: Tensor) -> list[Tensor]:
        # Among a few images, the paper's ε would often leave one candidate.
        candidates = partial(best_share, share=_CANDIDATE_SHARE, at_least=self.switches.prototypes)
        return self.mine(self.first(embedded), self.second(embedded), targets, candidates)

    def summarise(self, embedded: Tensor, targets: Tensor, trained_as: Tensor) -> Memory:
        return stack_sets([self.adapt(embedded[rows]) for rows in self.prototype_rows(embedded, targets)])

    def evidence(self, memory: Memory, embedded: Tensor) -> tuple[Tensor, Tensor]:
        distances = self._distances(embedded, memory["sets"], memory["usable"])
        logits = self.temperature(-distances)
        return logits, self.novelty(logits, distances)

    def stages(self, examples: Examples) -> Iterator[Stage]:
        yield self.projection_stage(examples)
        yield self._embedding_stage(examples)

    def projection_stage(self, examples: Examples) -> Stage:
        """Two softmax classifiers that share nothing: one trains with dropout, the other with noise."""
        embedded = examples.embedded(self.embed, np.arange(len(examples.targets)))
        noise = embedded.std(dim=0, correction=0).mean()
        first, second = (
            nn.Sequential(projection, nn.Linear(_WIDTH, len(examples.members)), Temperature())
            for projection in (self.first, self.second)
        )

        def loss(rng: Generator) -> Losses:
            rows = draw_rows(rng, examples.labelled, _BATCH)
            batch, targets = embedded[rows], examples.tensor(examples.targets[rows])
            dropped, noisy = functional.dropout(batch, 0.3), batch + noise * torch.randn_like(batch)
            return {"loss": cross_entropy(first(dropped), targets) + cross_entropy(second(noisy), targets)}

        rates: dict[nn.Module, float] = {first: _PROJECTION_RATE, second: _PROJECTION_RATE}
        return Stage("Mining prototypes", _PROJECTION_STEPS, loss, rates, adam())

    def _embedding_stage(self, examples: Examples) -> Stage:
        embedded = examples.embedded(self.embed, np.arange(len(examples.targets)))
        targets, labelled = examples.tensor(examples.targets), examples.tensor(examples.labelled)
        mined = stack_sets(
            [labelled[rows] for rows in self.prototype_rows(embedded[labelled], targets[labelled])]
        )
        has_others = mined["usable"].sum(dim=1, keepdim=True) > 1
        # A free adapter stretches what parts the known classes, and so draws their look-alikes in with them.
        # It is held near the identity until rejected images show it where novel images lie.
        anchor = _ANCHOR / (1 + len(examples.rejected) / _REJECTED_TO_HALVE_ANCHOR)

        def loss(rng: Generator) -> Losses:
            known, rejected = (
                draw_rows(rng, pool, _BATCH) for pool in (examples.labelled, examples.rejected)
            )
            rows = examples.tensor(np.concatenate([known, rejected]))
            # An image would attend to itself alone, and learn nothing.
            usable = mined["usable"] & ~((mined["sets"] == rows[:, None, None]) & has_others)
            distances = self._distances(embedded[rows], self.adapt(embedded[mined["sets"]]), usable)
            inside, outside = distances.split([len(known), len(rejected)])
            own = inside.gather(1, targets[known, None]).mean()
            margins = margin_loss(inside, targets[known], self.switches.margin)
            margins = margins + mean_or_zero(
                functional.relu(own - outside.amin(dim=1) + self.switches.margin)
            )
            classification = cross_entropy(self.temperature(-inside), targets[known])
            drift = self._shift(embedded[known]).square().sum(dim=1).mean()
            return {"loss": classification + self.switches.margin_weight * margins + anchor * drift}

        rates = dict.fromkeys(
            [self.down, self.up, self.attention, self.temperature], _RATE / embedded.shape[1] ** 0.5
        )
        return Stage("Optimising the embedding", _STEPS, loss, rates, adam(), cosine)

    def _shift(self, embedded: Tensor) -> Tensor:
        shift: Tensor = self.up(self.down(embedded))
        return shift

    def _distances(self, embedded: Tensor, sets: Tensor, usable: Tensor) -> Tensor:
        return self.distances(self.adapt(embedded), sets, usable, self.attention.logarithm.exp())
