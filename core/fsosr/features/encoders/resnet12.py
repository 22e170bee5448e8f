"""The few-shot literature's ResNet-12, with FEAT's widths and without its DropBlock."""

from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional

from fsosr.features.encoders.encoder import Encoder, pooled_features, standardised
from fsosr.features.encoders.tensors import FeatureTensors

_WIDTHS = (3, 64, 160, 320, 640)
_SLOPE = 0.1


def _normed_convolution(before: int, after: int, kernel: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(before, after, kernel, padding=kernel // 2, bias=False), nn.BatchNorm2d(after)
    )


class _Block(nn.Module):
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
    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.blocks = nn.Sequential(*(_Block(*pair) for pair in pairwise(_WIDTHS)))

    def forward(self, pictures: Tensor) -> FeatureTensors:
        return pooled_features(self.blocks(standardised(pictures)))
