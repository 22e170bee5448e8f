"""ICOR's equations: the independent heads, their loss, and the choice of hard negatives."""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from fsosr.learning.losses import cross_entropy
from fsosr.methods.learnt import top_log_odds

HeadKind = Literal["independent", "sigmoid", "softmax"]
"""The paper's heads, then its two ablations: one linear layer, under sigmoids or under a softmax."""

KNOWN_PASSING = 0.95


class IndependentHeads(nn.Module):
    """Equation 2: for each class Linear(dim, dim/10), GELU, Linear(·, 1), run as one batched product."""

    def __init__(self, dim: int, classes: int) -> None:
        super().__init__()
        width = max(dim // 10, 1)
        self.hidden = nn.Linear(dim, classes * width)
        self.weight = nn.Parameter(torch.empty(classes, width).uniform_(-(width**-0.5), width**-0.5))
        self.bias = nn.Parameter(torch.zeros(classes))

    def forward(self, shared: Tensor) -> Tensor:
        """shared: (images, dim); returns logits, (images, classes)."""
        hidden = functional.gelu(self.hidden(shared)).unflatten(1, self.weight.shape)
        return (hidden * self.weight).sum(dim=2) + self.bias


def make_heads(kind: HeadKind, dim: int, classes: int) -> IndependentHeads | nn.Linear:
    return IndependentHeads(dim, classes) if kind == "independent" else nn.Linear(dim, classes)


def head_loss(kind: HeadKind, logits: Tensor, targets: Tensor, balanced: bool = False) -> Tensor:
    """Equation 3: binary cross-entropy, summed over the heads and averaged over the images.

    logits: (images, classes); targets: (images,), below zero for a negative, which is zero for every head.
    `balanced` makes a head's own images weigh as much as all its others. A softmax can only skip negatives.
    """
    if kind == "softmax":
        return cross_entropy(logits[targets >= 0], targets[targets >= 0])
    own = targets[:, None] == torch.arange(logits.shape[1], device=logits.device)
    losses = functional.binary_cross_entropy_with_logits(logits, own.float(), reduction="none")
    if balanced:
        alike = torch.where(own, own.sum(dim=0), (~own).sum(dim=0))
        return (losses / alike).sum() / 2
    return losses.sum(dim=1).mean()


def top_logit(kind: HeadKind, logits: Tensor) -> Tensor:
    """The log-odds of the likeliest class, (images,). Below zero, every class's probability is under 0.5."""
    return top_log_odds(logits) if kind == "softmax" else logits.amax(dim=1)


def hard_negatives(pool: Tensor, known: Tensor) -> Tensor:
    """Step 2 of adaptive training: which of the pool score above the threshold that passes 95% of `known`.

    Both are scores, higher for a known class; returns a mask over the pool.
    """
    return pool > known.quantile(1 - KNOWN_PASSING)
