"""FDOL's network: from feature maps to class scores, openness and the loss (equations 11 to 25)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fsosr.features.encoders.tensors import FeatureTensors
from fsosr.learning.layers import Temperature, class_means, squared_distances
from fsosr.learning.losses import accuracy, cross_entropy, negative_entropy
from fsosr.learning.stage import Losses
from fsosr.methods.fdol.decoupling import Decoupler
from fsosr.methods.fdol.transformer import PrototypeTransformer
from fsosr.methods.learnt import Head, HeadSpec, Memory

_HIDDEN = 64


class OpennessLearner(nn.Module):
    """Equation 14, before the sigmoid.

    Choice: one MLP scores f⁻ against each prototype, so that the number of classes is free.
    """

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.of_image = nn.Linear(dim, _HIDDEN)
        self.of_prototype = nn.Linear(dim, _HIDDEN)
        self.score = nn.Sequential(nn.Linear(_HIDDEN, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, 1))

    def forward(self, openness_features: Tensor, prototypes: Tensor) -> Tensor:
        """(images, classes)."""
        return self.score(self.of_image(openness_features)[:, None] * self.of_prototype(prototypes))[..., 0]


class FdolHead(Head):
    """An embedded row is the class feature f⁺ followed by the openness feature f⁻."""

    def __init__(self, spec: HeadSpec, decoupler: str, anti_openness: bool) -> None:
        super().__init__()
        self.spec = spec
        self.anti_openness = anti_openness
        self.decoupler = Decoupler(decoupler, spec.dim)
        self.transformer = PrototypeTransformer(spec.dim)
        self.openness = OpennessLearner(spec.dim)
        self.temperature = Temperature()

    def decoupled(self, features: FeatureTensors) -> tuple[Tensor, Tensor]:
        """The class and openness parts of each map. A frozen backbone's class token joins every patch."""
        assert features.patches is not None
        if self.spec.published:
            return self.decoupler(features.patches)
        return self.decoupler(features.patches + features.class_token[:, None, None])

    def embed(self, features: FeatureTensors) -> Tensor:
        pooled = torch.stack([part.mean(dim=(1, 2)) for part in self.decoupled(features)], dim=1)
        # T(P) ends in a layer norm. An encoder in training learns to match it; a frozen one cannot.
        return (pooled if self.spec.published else functional.layer_norm(pooled, [self.spec.dim])).flatten(1)

    def summarise(self, embedded: Tensor, targets: Tensor, trained_as: Tensor) -> Memory:
        return {"prototypes": class_means(embedded[:, : self.spec.dim], targets)}

    def evidence(self, memory: Memory, embedded: Tensor) -> tuple[Tensor, Tensor]:
        prototypes = memory["prototypes"]
        moved = self.transformer.inconsistency(prototypes, embedded[:, : self.spec.dim])
        return self.scores(prototypes, embedded)[0], moved / self.spec.dim

    def scores(self, prototypes: Tensor, embedded: Tensor) -> tuple[Tensor, Tensor]:
        """The class scores ŷ = s·ō, and the openness values whose softmax is p̃; both (images, classes)."""
        class_features, openness_features = embedded.chunk(2, dim=1)
        transformed = self.transformer(prototypes)
        scores = self.temperature(-squared_distances(class_features, transformed) / self.spec.dim)
        logits = self.openness(openness_features, transformed)
        if self.anti_openness:
            # 1 − sigmoid would round to zero for a very open image, and leave all its classes tied.
            scores = scores * (-logits.amax(dim=1, keepdim=True)).sigmoid()
        # The softmax of values from 0 to 1 is nearly flat, and gives too little gradient for a short fit.
        return scores, logits.sigmoid() if self.spec.published else logits

    def losses(self, prototypes: Tensor, embedded: Tensor, targets: Tensor, eta: float, mu: float) -> Losses:
        """Equations 22 to 25. The first rows are known queries, one per target, and the rest are unknown."""
        known = len(targets)
        scores, openness = self.scores(prototypes, embedded)
        closed_set = cross_entropy(scores[:known], targets)
        open_set = negative_entropy(scores[known:])
        openness_learning = negative_entropy(openness[:known]) - negative_entropy(openness[known:])
        loss = (1 - eta - mu) * closed_set + eta * open_set + mu * openness_learning
        return {"loss": loss, "accuracy": accuracy(scores[:known], targets)}
