"""GCR on frozen features, where each global representation is its class's mean and a learnt shift."""

from collections.abc import Iterator

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from fsosr.features.encoders.tensors import FeatureTensors
from fsosr.learning.episodes import draw_rows
from fsosr.learning.examples import Examples
from fsosr.learning.layers import class_means
from fsosr.learning.losses import mean_or_zero
from fsosr.learning.stage import Losses, Stage, adam, cosine
from fsosr.methods.gcr.model import GcrModel, Switches
from fsosr.methods.gcr.registration import Registration
from fsosr.methods.gcr.synthesis import borrowed_differences, draw_filled
from fsosr.methods.learnt import HeadSpec

_STEPS = 25
_SHIFT_RATE = 0.06
"""Over √dim, so that a representation moves about as far on any backbone."""
_TEMPERATURE_RATE = 3e-3
_REGISTRATION_RATE = 1e-4
_NEGATIVES = 64


class SessionModel(GcrModel):
    def __init__(self, spec: HeadSpec, switches: Switches) -> None:
        super().__init__(switches, Registration(spec.dim, nn.LayerNorm), temperature=0.1)
        self.registration.start_equal()
        self.shifts = nn.Embedding.from_pretrained(torch.zeros(max(spec.classes, 1), spec.dim), freeze=False)

    def embed(self, features: FeatureTensors) -> Tensor:
        return self.project(features.class_token)

    def project(self, vectors: Tensor) -> Tensor:
        return functional.normalize(vectors, dim=-1)

    def global_representations(self, means: Tensor, trained_as: Tensor) -> Tensor:
        # As a shift from the mean, a representation follows a new label before the next fit is done.
        return self.project(means + self.shifts.weight[trained_as] * (trained_as[:, None] >= 0))

    def stages(self, examples: Examples) -> Iterator[Stage]:
        switches, members = self.switches, examples.members
        embedded = examples.embedded(self.embed, np.arange(len(examples.targets)))
        known_rows, known_targets = (
            embedded[examples.labelled],
            examples.tensor(examples.targets[examples.labelled]),
        )
        means = self.project(class_means(known_rows, known_targets))

        def loss(rng: Generator) -> Losses:
            def hallucinate(seeds: Tensor) -> Tensor:
                return self.project(seeds + borrowed_differences(rng, embedded, members, len(seeds)))

            episode = draw_filled(rng, members, switches.ways, switches.shots + switches.queries)
            known = self.global_representations(means, torch.arange(len(means)))
            losses = self.episode_losses(episode, embedded[episode.rows], known, hallucinate)
            # The paper is closed-set: this term keeps rejected images farther out than a class's own.
            negatives = embedded[draw_rows(rng, examples.rejected, _NEGATIVES)]
            radius = (embedded[episode.rows] - known[episode.classes, None]).norm(dim=2).mean()
            intrusion = self.temperature(radius - torch.cdist(negatives, known).amin(dim=1))
            return {**losses, "loss": losses["loss"] + mean_or_zero(functional.softplus(intrusion))}

        rates = {
            self.shifts: _SHIFT_RATE / embedded.shape[1] ** 0.5,
            self.temperature: _TEMPERATURE_RATE,
            self.registration: _REGISTRATION_RATE,
        }
        yield Stage("Learning the representations", _STEPS, loss, rates, adam(), cosine)
