"""The heads behind the method interface, where they have to cope with classes that they never saw."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fsosr.features.encoders.tensors import FeatureTensors
from fsosr.learning.layers import Temperature, class_means
from fsosr.methods.icor.heads import HeadKind, make_heads, top_logit
from fsosr.methods.learnt import Head, HeadSpec, Memory


class IcorModel(Head):
    """A class's logit comes from its head, its prototype, or both.

    In a session a head starts silent and learns what to add to the prototype's logit. As published it stands
    alone. A class without a head has its prototype only.
    """

    centre: Tensor

    def __init__(self, spec: HeadSpec, kind: HeadKind) -> None:
        super().__init__()
        self.kind, self.published = kind, spec.published
        self.heads = make_heads(kind, spec.dim, max(spec.classes, 1))
        self.temperature = Temperature()
        self.boundary = nn.Parameter(torch.tensor([0.5]))
        self.register_buffer("centre", torch.zeros(spec.dim))
        if not self.published:
            nn.init.zeros_(self.heads.weight)
            nn.init.zeros_(self.heads.bias)

    def embed(self, features: FeatureTensors) -> Tensor:
        return features.class_token if self.published else functional.normalize(features.class_token)

    def head_logits(self, embedded: Tensor) -> Tensor:
        """(images, trained classes). Unit vectors are first spread out to about unit variance."""
        shared = embedded if self.published else (embedded - self.centre) * embedded.shape[1] ** 0.5
        logits: Tensor = self.heads(shared)
        return logits

    def prototype_logits(self, cosines: Tensor) -> Tensor:
        logits: Tensor = self.temperature(cosines - self.boundary)
        return logits

    def summarise(self, embedded: Tensor, targets: Tensor, trained_as: Tensor) -> Memory:
        return {"prototypes": functional.normalize(class_means(embedded, targets)), "trained_as": trained_as}

    def evidence(self, memory: Memory, embedded: Tensor) -> tuple[Tensor, Tensor]:
        trained_as = memory["trained_as"]
        logits = self.prototype_logits(functional.normalize(embedded) @ memory["prototypes"].T)
        learnt = self.head_logits(embedded)[:, trained_as]
        logits = torch.where(trained_as >= 0, learnt if self.published else logits + learnt, logits)
        return logits, -top_logit(self.kind, logits)
