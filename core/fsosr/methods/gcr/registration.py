"""GCR's registration module."""

import copy

import torch
from torch import Tensor, nn

WIDTH = 512


class Registration(nn.Module):
    """Equation 1: V = softmax(−‖θ(r) − φ(G)‖), with θ and φ each Linear(512), a norm and ReLU."""

    def __init__(self, dim: int, norm: type[nn.BatchNorm1d] | type[nn.LayerNorm]) -> None:
        super().__init__()
        self.theta = nn.Sequential(nn.Linear(dim, WIDTH), norm(WIDTH), nn.ReLU())
        self.phi = nn.Sequential(nn.Linear(dim, WIDTH), norm(WIDTH), nn.ReLU())

    def start_equal(self) -> None:
        """Make φ a copy of θ, so that a vector registers to the nearest representation from the start."""
        self.phi = copy.deepcopy(self.theta)

    def forward(self, vectors: Tensor, representations: Tensor) -> Tensor:
        """vectors: (rows, dim); representations: (classes, dim); returns V's logits, (rows, classes)."""
        return -torch.cdist(self.theta(vectors), self.phi(representations))


def select_representations(scores: Tensor, representations: Tensor) -> Tensor:
    """ξ = V·G: a soft choice of one global representation per row of `scores`, which are V's logits."""
    return scores.softmax(dim=1) @ representations
