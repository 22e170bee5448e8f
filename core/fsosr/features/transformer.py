"""A vision transformer, read at three depths."""

from typing import Any

import torch
from torch import Tensor

from fsosr.features.encoders.encoder import Encoder
from fsosr.features.encoders.tensors import FeatureTensors


class TappedTransformer(Encoder):
    """The class token and the mean patch after half, three quarters and all of the blocks."""

    def __init__(self, model: Any, size: int) -> None:
        super().__init__(size)
        self.model = model
        self.taps = sorted({len(model.blocks) * quarters // 4 for quarters in (2, 3, 4)} - {0})

    def forward(self, pictures: Tensor) -> FeatureTensors:
        return self.read(self.states(pictures))

    def states(self, pictures: Tensor) -> list[Tensor]:
        """The tokens, (images, tokens, dim), before the first block and after each."""
        model = self.model
        states = [model.norm_pre(model._pos_embed(model.patch_embed(pictures)))]
        for block in model.blocks:
            states.append(block(states[-1]))
        return states

    def read(self, states: list[Tensor]) -> FeatureTensors:
        model, prefix = self.model, self.model.num_prefix_tokens
        depths = []
        for depth in self.taps:
            normed = model.norm(states[depth]).float()
            mean_patch = normed[:, prefix:].mean(dim=1)
            depths.append(torch.stack([normed[:, 0] if prefix else mean_patch, mean_patch], dim=1))
        patches = normed[:, prefix:].unflatten(1, model.patch_embed.grid_size)
        return FeatureTensors(torch.stack(depths, dim=1), patches)
