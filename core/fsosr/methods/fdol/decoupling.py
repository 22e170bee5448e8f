"""The decouplers (equations 1 to 10). Maps are (images, height, width, dim) throughout.

Choice: both attentions are CBAM's own (Woo et al., 2018), as equation 8 is garbled in print.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

DECOUPLERS = ("plain", "ca", "sa", "cbam1", "cbam2", "none")
_POSITIONS = (1, 2)


def instance_residual(maps: Tensor) -> Tensor:
    """f − InstanceNorm(f) (equation 6). Unlike torch's layer, it takes a map of a single position."""
    centred = maps - maps.mean(_POSITIONS, keepdim=True)
    return maps - centred * (centred.square().mean(_POSITIONS, keepdim=True) + 1e-5).rsqrt()


class ChannelAttention(nn.Module):
    """Equation 7: a weight per channel, (images, 1, 1, dim). It starts at a half everywhere."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.squeeze = nn.Linear(dim, max(dim // 16, 4), bias=False)
        self.excite = nn.Linear(self.squeeze.out_features, dim, bias=False)
        nn.init.zeros_(self.excite.weight)

    def forward(self, maps: Tensor) -> Tensor:
        pooled = torch.stack([maps.mean(_POSITIONS, keepdim=True), maps.amax(_POSITIONS, keepdim=True)])
        return self.excite(self.squeeze(pooled).relu()).sum(dim=0).sigmoid()


class SpatialAttention(nn.Module):
    """Equation 8: a weight per position, (images, height, width, 1). It starts at a half everywhere."""

    def __init__(self) -> None:
        super().__init__()
        self.kernel = nn.Parameter(torch.zeros(1, 2, 7, 7))

    def forward(self, maps: Tensor) -> Tensor:
        pooled = torch.stack([maps.mean(dim=-1), maps.amax(dim=-1)], dim=1)
        return functional.conv2d(pooled, self.kernel, padding=3).movedim(1, -1).sigmoid()


class Decoupler(nn.Module):
    """Splits a map in two. The variant "none" leaves it whole on both sides, as SnaTCHer does."""

    def __init__(self, variant: str, dim: int) -> None:
        super().__init__()
        self.variant = variant
        if variant in {"ca", "cbam1", "cbam2"}:
            self.channel = ChannelAttention(dim)
        if variant in {"sa", "cbam1", "cbam2"}:
            self.spatial = SpatialAttention()

    def forward(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        """a ⊙ f̃ and (1 − a) ⊙ f̃, whose means over positions are f⁺ and f⁻ (equations 2 and 3)."""
        if self.variant == "none":
            return maps, maps
        difference, attention = self._decouple(maps)
        class_part = attention * difference
        return class_part, difference - class_part

    def _decouple(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        """f̃ and a (equation 1)."""
        if self.variant == "plain":
            return maps, maps.sigmoid()
        residual = instance_residual(maps)
        if self.variant == "ca":
            return residual, self.channel(residual)
        if self.variant == "sa":
            return residual, self.spatial(residual)
        weighted = self.channel(residual) * residual
        return weighted if self.variant == "cbam1" else residual, self.spatial(weighted)
