"""The masked graph network (equations 4 to 8)."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from fsosr.learning.layers import Temperature, identity_linear
from fsosr.methods.learnt import HeadSpec

_ROUNDS = 3
_NUMBERS_AT_ONCE = 2**20
_PUBLISHED_LAYERS = (256, 256, 96)
# Every image of a folder meets every example again after each new label, so a session's must be small.
_SESSION_LAYERS = (16,)


class Round(NamedTuple):
    """The mask that a round used, and the edges and nodes that it left.

    mask, edges: (nodes, columns), from each row's node to the first nodes; nodes: (nodes, dim).
    """

    mask: Tensor
    edges: Tensor
    nodes: Tensor


def one_length(vectors: Tensor) -> Tensor:
    """Choice: features are compared by angle, so each is scaled to a mean square of one."""
    return functional.normalize(vectors, dim=-1) * vectors.shape[-1] ** 0.5


def first_edges(targets: Tensor, nodes: int, columns: int) -> Tensor:
    """Equation 4, for a graph whose first nodes are the examples.

    Choice: 1 between examples of one class, 0 between those of two, and a half where either end is a query.
    """
    edges = torch.full((nodes, columns), 0.5, device=targets.device)
    edges[: len(targets), : len(targets)] = targets[:, None] == targets
    return edges


class MetaLearner(nn.Module):
    """Equation 5: from the differences |Vi − Vj| to a mask between 0 and 1.

    In a session it corrects a mask made from cosines; an even one would pull all images to one mean.
    """

    def __init__(self, spec: HeadSpec) -> None:
        super().__init__()
        widths = [spec.dim, *(_PUBLISHED_LAYERS if spec.published else _SESSION_LAYERS)]
        hidden = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.LeakyReLU())]
        last = nn.Linear(widths[-1], 1)
        self.layers = nn.Sequential(*hidden, last)
        self.cosine_temperature = None if spec.published else Temperature()
        if not spec.published:
            nn.init.zeros_(last.weight)

    def forward(self, nodes: Tensor, neighbours: Tensor, speakers: int) -> Tensor:
        blocks = nodes.split(max(1, _NUMBERS_AT_ONCE // neighbours.numel()))
        logits = torch.cat([self.layers((block[:, None] - neighbours).abs_())[..., 0] for block in blocks])
        if self.cosine_temperature is not None:
            cosines = functional.normalize(nodes) @ functional.normalize(neighbours).T
            logits = logits + self.cosine_temperature(cosines - cosines[:, :speakers].mean(1, keepdim=True))
        return logits.sigmoid()


class Mix(nn.Module):
    """Equation 7. Choice: (1 − λ)·V + λ·message. λ is the paper's half, or in a session learnt from 0.05."""

    def __init__(self, published: bool) -> None:
        super().__init__()
        self.logit = nn.Parameter(torch.tensor([0.0 if published else -3.0]), requires_grad=not published)

    def forward(self, nodes: Tensor, messages: Tensor) -> Tensor:
        return nodes.lerp(messages, self.logit.sigmoid())


class MaskedGraph(nn.Module):
    """Three rounds of messages. Choice: each round has its own meta-learner, and all share g1 and g2.

    masked: whether the masks are used. joint: whether queries speak too, or only listen to the examples.
    """

    def __init__(self, spec: HeadSpec, masked: bool, joint: bool) -> None:
        super().__init__()
        self.joint, self.centred = joint, spec.published
        # Choice: an encoder cannot learn through sharp attention, so as published it starts at plain cosines.
        self.divisor = spec.dim if spec.published else spec.dim**0.5
        self.meta_learners = nn.ModuleList(MetaLearner(spec) for _ in range(_ROUNDS if masked else 0))
        self.g1 = identity_linear(spec.dim)
        self.g2 = identity_linear(spec.dim)
        self.mix = Mix(spec.published)

    def forward(self, nodes: Tensor, targets: Tensor, all_pairs: bool = False) -> list[Round]:
        """nodes: (nodes, dim), first the examples, one per target, and then the queries.

        all_pairs: also work out, for a picture, the masks and edges to nodes that do not speak.
        """
        speakers = len(nodes) if self.joint else len(targets)
        columns = len(nodes) if all_pairs else speakers
        if self.centred:
            # Choice: a query's first message is the examples' mean, which would move all queries one way.
            nodes = one_length(nodes - nodes[: len(targets)].mean(dim=0))
        edges = first_edges(targets, len(nodes), columns)
        rounds = []
        for number in range(_ROUNDS):
            mask = torch.ones_like(edges)
            if self.meta_learners:
                mask = self.meta_learners[number](nodes, nodes[:columns], speakers)
            # Choice: a node's weights sum to one.
            weights = functional.normalize((mask * edges)[:, :speakers], p=1)
            nodes = self.mix(nodes, weights @ nodes[:speakers])
            edges = (self.g1(nodes) @ self.g2(nodes[:columns]).T / self.divisor).softmax(dim=1)
            rounds.append(Round(mask, edges, nodes))
        return rounds
