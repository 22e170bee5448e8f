import numpy as np
import pytest
import timm
import torch
from safetensors.torch import save_file

from fsosr import UserError
from fsosr.arrays import unit
from fsosr.features.backbones import PRESETS, Backbone
from fsosr.features.encoders.timm_models import LastMap
from fsosr.features.extractor import Extractor
from fsosr.features.network import load_network
from fsosr.features.weights import find_weights
from fsosr.images.decode import open_image
from fsosr.progress import silent


def test_the_converted_backbone_agrees_with_timm(drawn):
    extractor, backbone = Extractor(device="cpu"), PRESETS["balanced"]
    pixels = [extractor.pixels(open_image(path)) for path in sorted(drawn.images.glob("*.jpg"))[:3]]
    model = load_network(backbone, find_weights(backbone, silent)).encoder.model
    mean, std = timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD
    pictures = torch.tensor((np.stack(pixels) / 255 - mean) / std).float().movedim(-1, 1)
    with torch.no_grad():
        depths = model.forward_intermediates(pictures, [5, 8, 11], True, True, intermediates_only=True)
    expected = np.stack([np.stack([first[:, 0], grid.mean(dim=(2, 3))], axis=1) for grid, first in depths], 1)
    features = extractor.embed(pixels, patches=True)
    assert (unit(features.tokens) * unit(expected)).sum(axis=-1).min() > 0.95
    assert (unit(features.patches) * unit(depths[-1][0].movedim(1, -1).numpy())).sum(axis=-1).mean() > 0.95


@pytest.mark.parametrize(
    ("name", "options", "shape"),
    [
        ("test_resnet", {}, (2, 2, 96)),
        (
            "swin_tiny_patch4_window7_224",
            {"img_size": 64, "embed_dim": 24, "depths": (1, 1, 1, 1)},
            (2, 2, 192),
        ),
        ("deit_tiny_distilled_patch16_224", {"img_size": 64, "depth": 1}, (4, 4, 192)),
    ],
)
def test_every_family_of_models_gives_features_of_one_shape(name, options, shape):
    tokens, patches = LastMap(timm.create_model(name, **options).eval(), 64)(torch.rand(2, 3, 64, 64))
    assert (tokens.shape, patches.shape) == ((2, 1, 2, shape[-1]), (2, *shape))
    assert torch.allclose(tokens[:, 0, 1], patches.mean(dim=(1, 2)), atol=1e-5)


def test_weights_that_do_not_fill_the_model_are_refused(tmp_path):
    weights = timm.create_model("test_resnet").state_dict()
    del weights["layer2.0.conv1.weight"]
    save_file(weights, tmp_path / "model.safetensors")
    with pytest.raises(UserError, match="do not fit"):
        load_network(Backbone("test_resnet", "test_resnet"), tmp_path / "model.safetensors")
