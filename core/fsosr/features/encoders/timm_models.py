"""timm's networks as encoders: a vision transformer at three depths, and any other at its last."""

from pathlib import Path
from typing import Any

import timm
import torch
from safetensors.torch import load_file
from torch import Tensor
from torchvision.transforms.v2.functional import normalize

from fsosr.features.encoders.encoder import Encoder, pooled_features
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


class LastMap(Encoder):
    """Any other timm model, at its last depth only."""

    def __init__(self, model: Any, size: int) -> None:
        super().__init__(size)
        self.model = model

    def forward(self, pictures: Tensor) -> FeatureTensors:
        output = self.model.forward_features(pictures)
        if output.ndim == 4:
            channels_last = getattr(self.model, "output_fmt", "NCHW") == "NHWC"
            return pooled_features(output.movedim(-1, 1) if channels_last else output)
        side = int(output.shape[1] ** 0.5)
        prefix = output.shape[1] - side * side
        pooled = pooled_features(output[:, prefix:].mT.unflatten(2, (side, side)))
        if not prefix:
            return pooled
        tokens = torch.stack([output[:, None, 0].float(), pooled.tokens[:, :, 1]], dim=2)
        return FeatureTensors(tokens, pooled.patches)


class TimmEncoder(LastMap):
    """A network for `fsgui train`, such as ICOR's ResNet-50. Without `weights` it starts from random ones."""

    def __init__(self, name: str, size: int, weights: Path | None) -> None:
        is_transformer = timm.models.is_model_in_modules(name, ["vision_transformer"])
        sizing: dict[str, Any] = {"img_size": size} if is_transformer else {}
        overlay = {"state_dict": load_file(weights), "custom_load": False} if weights else None
        model: Any = timm.create_model(name, bool(weights), pretrained_cfg_overlay=overlay, **sizing)
        # Asked to drop the classifier as it loads, timm would also let any other missing layer stay random.
        model.reset_classifier(0)
        super().__init__(model, size)

    def forward(self, pictures: Tensor) -> FeatureTensors:
        config = self.model.pretrained_cfg
        return super().forward(normalize(pictures, config["mean"], config["std"]))
