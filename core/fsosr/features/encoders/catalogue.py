"""The encoders by name."""

from collections.abc import Callable
from pathlib import Path

import torch

from fsosr.errors import UserError
from fsosr.features.backbones import Backbone
from fsosr.features.encoders.convolutional import Conv4, MultiScale, PooledConv4, ResNet12
from fsosr.features.encoders.encoder import Encoder
from fsosr.features.trained import read_part, read_record
from fsosr.progress import OnProgress, silent

ENCODERS: dict[str, Callable[[int], Encoder]] = {
    "conv4": Conv4,
    "conv4-pooled": PooledConv4,
    "resnet12": ResNet12,
    "multiscale": MultiScale,
}


def create_encoder(name: str, size: int, pretrained: bool, on_progress: OnProgress = silent) -> Encoder:
    """One of `ENCODERS`, with random weights, or a timm network, with its own if `pretrained`."""
    encoder = ENCODERS[name](size) if name in ENCODERS else _timm_encoder(name, size, pretrained, on_progress)
    try:
        output_shape(encoder.eval())
    except (RuntimeError, AssertionError) as error:
        raise UserError(f"{name} cannot take pictures of {size} pixels; choose another size.") from error
    return encoder


def load_encoder(checkpoint: Path) -> Encoder:
    """The encoder that `fsgui train` saved, in evaluation mode and on the CPU."""
    record = read_record(checkpoint)
    encoder = create_encoder(record.encoder, record.size, pretrained=False)
    weights = {name: torch.tensor(value) for name, value in read_part(checkpoint, "encoder").items()}
    try:
        encoder.load_state_dict(weights)
    except RuntimeError as error:
        raise UserError(
            f"The weights in {checkpoint} do not fit a {record.encoder} encoder; train it again."
        ) from error
    return encoder


@torch.no_grad()
def output_shape(encoder: Encoder) -> tuple[int, int]:
    """The depths and the width of the features of an encoder that is on the CPU."""
    _, depths, _, dim = encoder(torch.zeros(1, 3, encoder.size, encoder.size)).tokens.shape
    return depths, dim


def _timm_encoder(name: str, size: int, pretrained: bool, on_progress: OnProgress) -> Encoder:
    # Importing timm takes seconds, and only these encoders need it.
    import timm

    from fsosr.features.encoders.timm_models import TimmEncoder
    from fsosr.features.weights import find_weights

    if not timm.is_model(name):
        raise UserError(f"There is no encoder “{name}”; choose {', '.join(ENCODERS)} or a timm model.")
    return TimmEncoder(name, size, find_weights(Backbone(name, name), on_progress) if pretrained else None)
