"""The mask graph's multi-scale extractor (section 2.3 of its paper)."""

from torch import Tensor, nn
from torch.nn import functional

from fsosr.features.encoders.conv4 import convolution_blocks
from fsosr.features.encoders.encoder import Encoder, pooled_features, standardised
from fsosr.features.encoders.tensors import FeatureTensors

# Choice: the text gives no widths. These let the branches be summed, and come to its 0.9 M parameters.
_WIDTH = 160
_BRANCHES = ((64, _WIDTH), (64, 96, _WIDTH), (64, 96, 128, _WIDTH))


class SmallestResidualBlock(nn.Module):
    """Equation 1: two 1×1 convolutions and a 1×1 skip, then 2×2 average pooling."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.main = nn.Sequential(
            nn.Conv2d(width, width, 1, bias=False),
            nn.BatchNorm2d(width),
            nn.ReLU(),
            nn.Conv2d(width, width, 1),
        )
        self.skip = nn.Conv2d(width, width, 1)

    def forward(self, maps: Tensor) -> Tensor:
        return functional.avg_pool2d(self.main(maps) + self.skip(maps), 2)


class MultiScale(Encoder):
    """Three branches, whose features are the three depths. The method's head fuses them."""

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.branches = nn.ModuleList(convolution_blocks(*widths) for widths in _BRANCHES)
        self.residuals = nn.ModuleList(SmallestResidualBlock(_WIDTH) for _ in _BRANCHES)

    def forward(self, pictures: Tensor) -> FeatureTensors:
        """Equation 2: each branch adds the result of the shallower one, which pooling has cut to its size."""
        pictures = standardised(pictures)
        scales: list[Tensor] = []
        for branch, residual in zip(self.branches, self.residuals, strict=True):
            scales.append(residual(branch(pictures) + scales[-1] if scales else branch(pictures)))
        return pooled_features(*scales)
