"""Small operations and layers that several methods use."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional


def class_means(vectors: Tensor, targets: Tensor, weights: Tensor | None = None) -> Tensor:
    """vectors: (examples, dim); targets: (examples,), covering 0 to classes − 1; returns (classes, dim)."""
    shares = functional.one_hot(targets).T.to(vectors.dtype)
    if weights is not None:
        shares = shares * weights
    return (shares / shares.sum(dim=1, keepdim=True)) @ vectors


def squared_distances(rows: Tensor, columns: Tensor) -> Tensor:
    """rows: (..., m, dim); columns: (..., n, dim); returns (..., m, n)."""
    lengths = rows.square().sum(dim=-1)[..., :, None] + columns.square().sum(dim=-1)[..., None, :]
    return (lengths - 2 * rows @ columns.mT).clamp(min=0)


def identity_linear(dim: int) -> nn.Linear:
    """A linear map that starts out changing nothing."""
    layer = nn.Linear(dim, dim)
    nn.init.eye_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


class Temperature(nn.Module):
    """Divides scores by a learnt positive number."""

    def __init__(self, start: float = 0.1) -> None:
        super().__init__()
        self.logarithm = nn.Parameter(torch.tensor([math.log(start)]))

    def forward(self, scores: Tensor) -> Tensor:
        return scores / self.logarithm.exp()
