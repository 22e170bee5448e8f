"""A backbone as a torch module, from pixels to features. The GPU runs it; the CPU runs its conversion."""

from pathlib import Path
from typing import Any

import timm
import torch
from safetensors.torch import load_file
from timm.models import VisionTransformer
from torch import Tensor, nn
from torch.nn import functional

from fsosr.errors import UserError
from fsosr.features.backbones import Backbone
from fsosr.features.encoders.catalogue import load_encoder
from fsosr.features.encoders.encoder import Encoder
from fsosr.features.encoders.siglip import ImageTower
from fsosr.features.encoders.timm_models import LastMap, TappedTransformer
from fsosr.features.second import IMAGE_TOWER


class Network(nn.Module):
    """From (images, size, size, 3) bytes to the tokens and patches of `Features`."""

    mean: Tensor
    std: Tensor

    def __init__(self, encoder: Encoder, mean: Any = (0, 0, 0), std: Any = (1, 1, 1)) -> None:
        super().__init__()
        self.encoder, self.size = encoder, encoder.size
        self.register_buffer("mean", 255.0 * torch.tensor(mean)[:, None, None])
        self.register_buffer("std", 255.0 * torch.tensor(std)[:, None, None])

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        tokens, patches = self.encoder(self.standardised(pixels))
        return tokens, patches

    def standardised(self, pixels: Tensor) -> Tensor:
        return (pixels.permute(0, 3, 1, 2).float() - self.mean) / self.std


class MapNetwork(nn.Module):
    """From (images, height, width, 3) bytes to a ResNet's first three stages, joined at a stride of 8.

    Both sides must be multiples of 16. The result is (images, rows, columns, channels).
    """

    mean: Tensor
    std: Tensor

    def __init__(self, backbone: Backbone, weights: Path) -> None:
        super().__init__()
        self.model = _create_model(backbone, load_file(weights))
        config = self.model.pretrained_cfg
        for name in ("mean", "std"):
            self.register_buffer(name, 255.0 * torch.tensor(config[name])[:, None, None], persistent=False)

    def forward(self, pixels: Tensor) -> Tensor:
        model, pictures = self.model, (pixels.permute(0, 3, 1, 2).float() - self.mean) / self.std
        fine = model.layer1(model.maxpool(model.act1(model.bn1(model.conv1(pictures)))))
        middle = model.layer2(fine)
        coarse = functional.interpolate(model.layer3(middle), scale_factor=2)
        # A strided convolution centres each cell on the first of the two that it replaces. So do these.
        fine = functional.avg_pool2d(fine, 3, stride=2, padding=1)
        coarse = functional.avg_pool2d(functional.pad(coarse, (0, 1, 0, 1), "replicate"), 2, stride=1)
        return torch.cat([fine, middle, coarse], dim=1).permute(0, 2, 3, 1)


def load_network(backbone: Backbone, weights: Path) -> Network:
    """The network with every one of its weights from the file, or a `UserError`."""
    if not backbone.model:
        return Network(load_encoder(weights)).eval()
    if backbone.model == IMAGE_TOWER:
        return Network(ImageTower(weights), (0.5,) * 3, (0.5,) * 3).eval()
    try:
        model = _create_model(backbone, load_file(weights))
    except (RuntimeError, KeyError, ValueError, AttributeError) as error:
        raise UserError(
            f"The weights in {weights} do not fit {backbone.title}; choose the weights of a timm model."
        ) from error
    config = model.pretrained_cfg
    if backbone.blocks:
        model.blocks = model.blocks[: backbone.blocks]
    size = backbone.size or config["input_size"][-1]
    encoder = TappedTransformer(model, size) if type(model) is VisionTransformer else LastMap(model, size)
    return Network(encoder, config["mean"], config["std"]).eval()


def _create_model(backbone: Backbone, weights: dict[str, Tensor]) -> Any:
    # Were timm left to drop the classifier, it would also let any other missing layer stay random.
    names = timm.get_pretrained_cfg_value(backbone.model, "classifier") or ()
    heads = (names,) if isinstance(names, str) else names
    body = {name: value for name, value in weights.items() if name.rpartition(".")[0] not in heads}
    headless = {"state_dict": body, "num_classes": 0, "classifier": (), "custom_load": False}
    # A convolutional network takes any size, and so no such argument.
    is_sized = backbone.size and timm.get_pretrained_cfg_value(backbone.model, "fixed_input_size")
    sizing: dict[str, Any] = {"img_size": backbone.size} if is_sized else {}
    return timm.create_model(backbone.model, pretrained=True, pretrained_cfg_overlay=headless, **sizing)
