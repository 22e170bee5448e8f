"""The prototype transformer and the consistency score (equations 12 and 17 to 19)."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from fsosr.learning.layers import squared_distances

_HEADS = 4
_NUMBERS_AT_ONCE = 2**20


class PrototypeTransformer(nn.Module):
    """T(P) = LayerNorm(P + attention(P) / N), which starts as the norm alone.

    Choice: four heads, each scaled by the root of its own width.
    """

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.heads = math.gcd(dim, _HEADS)
        self.project = nn.Linear(dim, 3 * dim, bias=False)
        nn.init.zeros_(self.project.weight[2 * dim :])
        self.norm = nn.LayerNorm(dim)

    def forward(self, prototypes: Tensor) -> Tensor:
        """(classes, dim), in and out."""
        return self._attend(self._with_projections(prototypes))

    def inconsistency(self, prototypes: Tensor, images: Tensor) -> Tensor:
        """u, (images,): how far T(P) moves when an image takes the place of its nearest prototype."""
        projected = self._with_projections(prototypes)
        transformed = self._attend(projected)
        moves = []
        for block in images.split(max(1, _NUMBERS_AT_ONCE // projected.numel())):
            nearest = squared_distances(block, prototypes).argmin(dim=1)
            replaced = projected.repeat(len(block), 1, 1)
            replaced[torch.arange(len(block)), nearest] = self._with_projections(block)
            moves.append((self._attend(replaced) - transformed).square().sum(dim=(1, 2)))
        return torch.cat(moves)

    def _with_projections(self, vectors: Tensor) -> Tensor:
        """Each vector beside its query, key and value, so that a prototype is projected only once."""
        return torch.cat([vectors, self.project(vectors)], dim=-1)

    def _attend(self, projected: Tensor) -> Tensor:
        prototypes, *parts = projected.chunk(4, dim=-1)
        query, key, value = (part.unflatten(-1, (self.heads, -1)).transpose(-2, -3) for part in parts)
        message = functional.scaled_dot_product_attention(query, key, value).transpose(-2, -3).flatten(-2)
        return self.norm(prototypes + message / prototypes.shape[-2])
