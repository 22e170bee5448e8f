"""What every encoder is."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from fsosr.features.encoders.tensors import FeatureTensors


class Encoder(nn.Module, ABC):
    """From pictures, (images, 3, size, size) with values from 0 to 1, to features."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size

    @abstractmethod
    def forward(self, pictures: Tensor) -> FeatureTensors: ...


def standardised(pictures: Tensor) -> Tensor:
    """About zero mean and unit variance on photographs, which is all that a network trained anew needs."""
    return (pictures - 0.45) / 0.25


def pooled_features(*maps: Tensor) -> FeatureTensors:
    """The features of convolutional maps, (images, dim, height, width), shallow to deep.

    They have no class token, so the mean patch stands in for it.
    """
    means = torch.stack([feature_map.float().mean(dim=(2, 3)) for feature_map in maps], dim=1)
    return FeatureTensors(torch.stack([means, means], dim=2), maps[-1].float().movedim(1, -1))
