"""GCR as published: pretraining on the base classes, then episodes over base and novel classes together."""

import copy
from collections.abc import Iterator

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from fsosr.arrays import Ints
from fsosr.features.encoders.tensors import FeatureTensors
from fsosr.learning.episodes import EpisodeShape
from fsosr.learning.examples import Examples
from fsosr.learning.layers import class_means
from fsosr.learning.losses import cross_entropy
from fsosr.learning.pretraining import pretraining
from fsosr.learning.stage import Losses, Stage, adam, sgd, stepped
from fsosr.methods.gcr.model import GcrModel, Switches
from fsosr.methods.gcr.registration import Registration
from fsosr.methods.gcr.synthesis import Hallucinator, draw_filled
from fsosr.methods.learnt import HeadSpec

# Choice: our copy of the paper gives no rates or lengths.
_EPOCHS = 100
_HALLUCINATOR_EPISODES = 1000
_EPISODES = 20_000
_RATE = 0.01
_IMAGES_PER_MEAN = 100


class PublishedModel(GcrModel):
    def __init__(self, spec: HeadSpec, switches: Switches) -> None:
        super().__init__(switches, Registration(spec.dim, nn.BatchNorm1d), temperature=1.0)
        self.representations = nn.Parameter(torch.zeros(spec.classes, spec.dim))
        self.hallucinator = Hallucinator(spec.dim)

    def embed(self, features: FeatureTensors) -> Tensor:
        return features.class_token

    def global_representations(self, means: Tensor, trained_as: Tensor) -> Tensor:
        return self.representations

    def stages(self, examples: Examples) -> Iterator[Stage]:
        switches = self.switches
        samples = switches.shots + switches.queries
        base = copy.copy(examples)
        base.labelled = np.concatenate(
            [rows for rows in examples.members if len(rows) >= samples] or examples.members
        )
        yield pretraining(base, self.representations.shape[1], _EPOCHS, 0.45)

        sample = np.concatenate([rows[:_IMAGES_PER_MEAN] for rows in examples.members])
        embedded, targets = examples.embedded(self.embed, sample), examples.targets[sample]
        with torch.no_grad():
            self.representations.copy_(class_means(embedded, examples.tensor(targets)))
        yield self._hallucinator_stage(examples, embedded, targets)

        def loss(rng: Generator) -> Losses:
            episode = draw_filled(rng, examples.members, switches.ways, samples)
            drawn = self.embed(examples.features(episode.rows.ravel(), rng)).unflatten(0, episode.rows.shape)
            return self.episode_losses(episode, drawn, self.representations, self._hallucinate_some)

        images = min(switches.ways, len(examples.members)) * samples
        rates = {examples.encoder: _RATE, self: _RATE}
        yield Stage("Episodes", _EPISODES, loss, rates, sgd(0.9), stepped(1 / 3, 0.3), images, 0.5)

    def _hallucinate_some(self, seeds: Tensor) -> Tensor:
        """Choice: half of a novel class's repeats are hallucinated, the others only cropped and flipped."""
        chosen = (torch.rand(len(seeds), 1) < 0.5).to(seeds.device)
        return torch.where(chosen, self.hallucinator(seeds), seeds)

    def _hallucinator_stage(self, examples: Examples, embedded: Tensor, targets: Ints) -> Stage:
        """On fixed features, learn to make from one shot the samples whose mean classifies best."""
        shape = EpisodeShape(self.switches.ways, 1, self.switches.queries)
        members = [np.flatnonzero(targets == target) for target in np.unique(targets)]

        def loss(rng: Generator) -> Losses:
            episode = shape.draw(rng, members)
            made = self.hallucinator(embedded[episode.support, None].expand(-1, self.switches.shots, -1))
            logits = -torch.cdist(embedded[episode.queries], made.mean(dim=1))
            return {"loss": cross_entropy(logits, examples.tensor(episode.query_targets))}

        rates: dict[nn.Module, float] = {self.hallucinator: 1e-4}
        return Stage(
            "Hallucinator", _HALLUCINATOR_EPISODES, loss, rates, adam(), images=shape.images, share=0.05
        )
