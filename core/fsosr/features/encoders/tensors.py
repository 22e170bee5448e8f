"""Features as torch tensors, through which gradients can flow."""

from typing import NamedTuple

import torch
from torch import Tensor

from fsosr.features.features import Features


class FeatureTensors(NamedTuple):
    """tokens: (images, depths, 2, dim); patches: (images, height, width, dim). Both are float32."""

    tokens: Tensor
    patches: Tensor | None = None

    @classmethod
    def of(cls, features: Features) -> "FeatureTensors":
        patches = None if features.patches is None else torch.tensor(features.patches).float()
        return cls(torch.tensor(features.tokens).float(), patches)

    @property
    def class_token(self) -> Tensor:
        """(images, dim): the backbone's usual output."""
        return self.tokens[:, -1, 0]
