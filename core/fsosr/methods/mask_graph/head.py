"""The mask graph's network: fusion, the graph, and the classifier."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from fsosr.features.encoders.tensors import FeatureTensors
from fsosr.learning.layers import Temperature, class_means, identity_linear, squared_distances
from fsosr.learning.losses import accuracy, cross_entropy
from fsosr.learning.stage import Losses
from fsosr.methods.learnt import Head, HeadSpec, Memory
from fsosr.methods.mask_graph.graph import MaskedGraph, one_length
from fsosr.methods.mask_graph.prototypes import contribution_prototypes, exclusion_loss

_MOST_EXAMPLE_NODES = 64
_SHALLOW_START = 0.1


class Parts(NamedTuple):
    """Which parts of the method are on; see `MaskGraph`."""

    multi_scale: bool
    graph: bool
    mask: bool
    contribution: bool
    exclusion: bool
    joint: bool


class MaskGraphHead(Head):
    """An embedded row is the fused feature. Distances are squared, and divided by the width."""

    def __init__(self, spec: HeadSpec, parts: Parts) -> None:
        super().__init__()
        self.spec = spec
        self.parts = parts
        shallow = [1.0 if spec.published else _SHALLOW_START] * (spec.depths - 1 if parts.multi_scale else 0)
        self.fusion = nn.Linear(len(shallow) + 1, 1, bias=False)
        self.fusion.weight = nn.Parameter(torch.tensor([[*shallow, 1.0]]))
        # Choice: a trained encoder's features are centred, or their common mean would swamp the attention.
        self.norm = nn.BatchNorm1d(spec.dim, affine=False) if spec.published else nn.Identity()
        self.graph = MaskedGraph(spec, parts.mask, parts.joint) if parts.graph else None
        self.f1 = identity_linear(spec.dim)
        self.f2 = identity_linear(spec.dim)
        self.temperature = Temperature()

    def embed(self, features: FeatureTensors) -> Tensor:
        """Equation 3: the scales, summed with one learnt weight each."""
        scales = one_length(features.tokens[:, -self.fusion.in_features :, 0])
        return one_length(self.norm(self.fusion(scales.mT)[..., 0]))

    def summarise(self, embedded: Tensor, targets: Tensor, trained_as: Tensor) -> Memory:
        """The examples as nodes. To bound the graph, a large class's are averaged in a few even groups."""
        room = max(1, _MOST_EXAMPLE_NODES // len(trained_as))
        place_in_class = functional.one_hot(targets).cumsum(dim=0).gather(1, targets[:, None])[:, 0] - 1
        groups, group_of = (targets * room + place_in_class % room).unique(return_inverse=True)
        return {"nodes": one_length(class_means(embedded, group_of)), "targets": groups // room}

    def evidence(self, memory: Memory, embedded: Tensor) -> tuple[Tensor, Tensor]:
        support, targets = memory["nodes"], memory["targets"]
        distances = self.distances(torch.cat([support, embedded]), targets)[len(support) :]
        # Choice: novelty is measured before the graph, which draws an unknown into some class.
        before = squared_distances(embedded, self._prototypes(support, targets)) / self.spec.dim
        return -self.temperature(distances), before.amin(dim=1)

    def enhanced(self, nodes: Tensor, targets: Tensor) -> Tensor:
        """The nodes after the graph. The first are the examples, one per target."""
        return nodes if self.graph is None else one_length(self.graph(nodes, targets)[-1].nodes)

    def distances(self, nodes: Tensor, targets: Tensor) -> Tensor:
        """Equation 12: from each node to each prototype, after the graph. Returns (nodes, classes)."""
        nodes = self.enhanced(nodes, targets)
        prototypes = self._prototypes(nodes[: len(targets)], targets)
        return squared_distances(self.f1(nodes), self.f2(prototypes)) / self.spec.dim

    def losses(self, nodes: Tensor, support_targets: Tensor, query_targets: Tensor) -> Losses:
        """Equations 14 to 16, for one episode."""
        distances = self.distances(nodes, support_targets)
        logits = -self.temperature(distances[len(support_targets) :])
        loss = classification = cross_entropy(logits, query_targets)
        if self.parts.exclusion:
            loss = loss + exclusion_loss(distances[: len(support_targets)], support_targets)
        return {"loss": loss, "cross_entropy": classification, "accuracy": accuracy(logits, query_targets)}

    def _prototypes(self, support: Tensor, targets: Tensor) -> Tensor:
        average = contribution_prototypes if self.parts.contribution else class_means
        return one_length(average(support, targets))
