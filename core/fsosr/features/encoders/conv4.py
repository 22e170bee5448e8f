"""The four-block network of Vinyals et al. (2016), as ProtoNet and GCR use it."""

from itertools import pairwise

from torch import Tensor, nn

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
    """Keeps its last map as patches, for a method that needs them."""

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.blocks = convolution_blocks(64, 64, 64, 64)

    def forward(self, pictures: Tensor) -> FeatureTensors:
        return pooled_features(self.blocks(standardised(pictures)))


class Conv4(PooledConv4):
    """The usual form, whose feature is its whole last map: 1,600 numbers at 84 pixels."""

    def forward(self, pictures: Tensor) -> FeatureTensors:
        return pooled_features(self.blocks(standardised(pictures)).flatten(1)[:, :, None, None])
