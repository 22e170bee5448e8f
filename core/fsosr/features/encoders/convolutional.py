"""The papers' small convolutional networks, which `fsgui train` trains from random weights."""

from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional

from fsosr.features.encoders.encoder import Encoder, pooled_features, standardised
from fsosr.features.encoders.tensors import FeatureTensors


def convolution_blocks(*widths: int) -> nn.Sequential:
    """From RGB, one block per width: a 3×3 convolution, batch norm, 2×2 max pooling and ReLU."""
    return nn.Sequential(
        *(
            nn.Sequential(
                nn.Conv2d(before, after, 3, padding=1, bias=False),
                nn.BatchNorm2d(after),
                nn.MaxPool2d(2),
                nn.ReLU(),
            )
            for before, after in pairwise([3, *widths])
        )
    )


class PooledConv4(Encoder):
    """The four-block network of Vinyals et al. (2016). It keeps its last map as patches."""

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.blocks = convolution_blocks(64, 64, 64, 64)

    def forward(self, pictures: Tensor) -> FeatureTensors:
        return pooled_features(self.blocks(standardised(pictures)))


class Conv4(PooledConv4):
    """The usual form, whose feature is its whole last map: 1,600 numbers at 84 pixels."""

    def forward(self, pictures: Tensor) -> FeatureTensors:
        return pooled_features(self.blocks(standardised(pictures)).flatten(1)[:, :, None, None])


_RESNET_WIDTHS = (3, 64, 160, 320, 640)
_SLOPE = 0.1


def _normed_convolution(before: int, after: int, kernel: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(before, after, kernel, padding=kernel // 2, bias=False), nn.BatchNorm2d(after)
    )


class _ResidualBlock(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        self.main = nn.Sequential(
            _normed_convolution(before, after, 3),
            nn.LeakyReLU(_SLOPE),
            _normed_convolution(after, after, 3),
            nn.LeakyReLU(_SLOPE),
            _normed_convolution(after, after, 3),
        )
        self.skip = _normed_convolution(before, after, 1)

    def forward(self, maps: Tensor) -> Tensor:
        return functional.max_pool2d(functional.leaky_relu(self.main(maps) + self.skip(maps), _SLOPE), 2)


class ResNet12(Encoder):
    """The few-shot literature's ResNet-12, with FEAT's widths and without its DropBlock."""

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.blocks = nn.Sequential(*(_ResidualBlock(*pair) for pair in pairwise(_RESNET_WIDTHS)))

    def forward(self, pictures: Tensor) -> FeatureTensors:
        return pooled_features(self.blocks(standardised(pictures)))


# Choice: the mask graph's paper gives no widths. These let the branches be summed, and come to
# its 0.9 M parameters.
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
    """The mask graph's extractor (section 2.3 of its paper). Its three branches give the three depths."""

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
