"""Prototypical networks (Snell, Swersky and Zemel, 2017): the baseline for training as published.

An image goes to the class whose mean is nearest. All that is learnt is the encoder.
"""

from collections.abc import Iterator

from numpy.random import Generator
from torch import Tensor

from fsosr.features.encoders.tensors import FeatureTensors
from fsosr.learning.episodes import EpisodeShape
from fsosr.learning.examples import Examples
from fsosr.learning.layers import class_means, squared_distances
from fsosr.learning.losses import accuracy, cross_entropy
from fsosr.learning.stage import Losses, Stage, adam, stepped
from fsosr.methods.learnt import Encoding, Head, HeadSpec, LearntMethod, Memory


class NearestMean(Head):
    def embed(self, features: FeatureTensors) -> Tensor:
        return features.class_token

    def summarise(self, embedded: Tensor, targets: Tensor, trained_as: Tensor) -> Memory:
        return {"prototypes": class_means(embedded, targets)}

    def evidence(self, memory: Memory, embedded: Tensor) -> tuple[Tensor, Tensor]:
        distances = squared_distances(embedded, memory["prototypes"])
        return -distances, distances.amin(dim=1)


class ProtoNet(LearntMethod[NearestMean]):
    """ways, shots, queries: the training episodes; the defaults are the paper's for 5-shot miniImageNet."""

    fits_labels = False
    encoding = Encoding("conv4", 84)

    def __init__(self, ways: int = 20, shots: int = 5, queries: int = 15) -> None:
        self.episodes = EpisodeShape(ways, shots, queries)

    def build(self, spec: HeadSpec) -> NearestMean:
        return NearestMean()

    def session_stages(self, head: NearestMean, examples: Examples) -> Iterator[Stage]:
        yield from ()

    def published_stages(self, head: NearestMean, examples: Examples) -> Iterator[Stage]:
        def loss(rng: Generator) -> Losses:
            episode = self.episodes.draw(rng, examples.members)
            support, queries, _ = head.embed(examples.features(episode.rows, rng)).split(episode.sizes)
            prototypes = class_means(support, examples.tensor(episode.support_targets))
            logits, targets = -squared_distances(queries, prototypes), examples.tensor(episode.query_targets)
            return {"loss": cross_entropy(logits, targets), "accuracy": accuracy(logits, targets)}

        # Choice: the paper halves the rate every 2,000 episodes and stops when validation does.
        rates = {examples.encoder: 1e-3}
        yield Stage("Episodes", 10_000, loss, rates, adam(), stepped(0.2), self.episodes.images)
