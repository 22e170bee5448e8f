"""FDOL's switches, and how it is trained."""

from collections.abc import Callable, Iterator

import torch
from numpy.random import Generator
from torch.nn import functional

from fsosr.arrays import Arrays, Floats, unit
from fsosr.errors import UserError
from fsosr.features import Features
from fsosr.features.encoders.tensors import FeatureTensors
from fsosr.learning.episodes import EpisodeShape
from fsosr.learning.examples import Examples
from fsosr.learning.layers import class_means
from fsosr.learning.pretraining import pretraining
from fsosr.learning.stage import Losses, Stage, adam, cosine, sgd, stepped
from fsosr.methods.fdol.decoupling import DECOUPLERS
from fsosr.methods.fdol.head import FdolHead
from fsosr.methods.learnt import Encoding, HeadSpec, LearntMethod

_SESSION_STEPS = 60


class Fdol(LearntMethod[FdolHead]):
    """FDOL. With no decoupler, no ō and both weights at zero it is SnaTCHer.

    decoupler: one of `DECOUPLERS`. anti_openness: whether ō scales the class scores.
    eta, mu: the weights of the open-set loss and of the openness-learning loss.
    shots: of the episodes in training as published.
    """

    needs_patches = trains_on_negatives = True
    heat_maps = ("class", "openness")
    encoding = Encoding("resnet12", 84)

    def __init__(
        self,
        decoupler: str = "sa",
        anti_openness: bool = True,
        eta: float = 1 / 3,
        mu: float = 1 / 3,
        shots: int = 5,
    ) -> None:
        if decoupler not in DECOUPLERS:
            raise UserError(f"FDOL has no decoupler {decoupler!r}; choose one of {', '.join(DECOUPLERS)}.")
        if eta + mu > 1:
            raise UserError("FDOL's eta and mu leave the rest of 1 to its cross-entropy; lower one of them.")
        self.decoupler = decoupler
        self.anti_openness = anti_openness
        self.eta = eta
        self.mu = mu
        self.shots = shots

    def build(self, spec: HeadSpec) -> FdolHead:
        return FdolHead(spec, self.decoupler, self.anti_openness)

    def session_stages(self, head: FdolHead, examples: Examples) -> Iterator[Stage]:
        classes = len(examples.members)
        if classes < 2 or len(examples.labelled) == classes:
            return
        ways = min(5, max(2, (classes + 1) // 2))
        loss = self._episode_loss(head, examples, EpisodeShape(ways, shots=3, queries=2, unknown_ways=5))
        rates = {head.decoupler: 1e-3, head.openness: 1e-3, head.temperature: 1e-2, head.transformer: 1e-4}
        yield Stage("Fitting FDOL", _SESSION_STEPS, loss, rates, adam(), cosine)

    def published_stages(self, head: FdolHead, examples: Examples) -> Iterator[Stage]:
        yield pretraining(examples, head.spec.dim, epochs=100, share=0.7)
        shape = EpisodeShape(5, self.shots, queries=15, unknown_ways=5)
        loss, rates = self._episode_loss(head, examples, shape), {examples.encoder: 2e-4, head: 2e-3}
        optimiser = sgd(0.9, 5e-4, nesterov=True)
        yield Stage("Episodes", 10_000, loss, rates, optimiser, stepped(0.2), shape.images, share=0.3)

    def directions(self, embedded: Floats) -> Floats:
        return unit(embedded[:, : embedded.shape[1] // 2])

    def heat(self, weights: Arrays, features: Features) -> tuple[Floats, Floats]:
        """What each position adds to the class feature and to the openness feature, along that feature.

        Both are (images, height, width), and a map's mean is its feature's length.
        """
        class_map, openness_map = (
            torch.einsum("nhwd,nd->nhw", part, functional.normalize(part.mean(dim=(1, 2)))).numpy()
            for part in self.head(weights).decoupled(FeatureTensors.of(features))
        )
        return class_map, openness_map

    def _episode_loss(
        self, head: FdolHead, examples: Examples, shape: EpisodeShape
    ) -> Callable[[Generator], Losses]:
        def loss(rng: Generator) -> Losses:
            episode = shape.draw(rng, examples.members, examples.rejected)
            embedded, size = head.embed(examples.features(episode.rows, rng)), len(episode.support)
            prototypes = class_means(
                embedded[:size, : head.spec.dim], examples.tensor(episode.support_targets)
            )
            targets = examples.tensor(episode.query_targets)
            return head.losses(prototypes, embedded[size:], targets, self.eta, self.mu)

        return loss
