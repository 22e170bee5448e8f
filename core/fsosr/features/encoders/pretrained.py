"""Any timm network as an encoder: ICOR's ResNet-50, MobileNet and ViT."""

from pathlib import Path
from typing import Any

import timm
from safetensors.torch import load_file
from torch import Tensor
from torchvision.transforms.v2.functional import normalize

from fsosr.features.encoders.tensors import FeatureTensors
from fsosr.features.network import LastMap


class TimmEncoder(LastMap):
    """Without `weights` it starts from random ones."""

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
