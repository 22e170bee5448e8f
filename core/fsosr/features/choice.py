"""From what the user typed to a backbone: a preset, a timm name, local weights or a checkpoint."""

import json
import re
from dataclasses import replace
from pathlib import Path

from safetensors import SafetensorError, safe_open

from fsosr.errors import UserError
from fsosr.features.backbones import DEFAULT_BACKBONE, PRESETS, Backbone
from fsosr.features.second import SECOND, THOROUGH, WEIGHTS_FILE, second_network
from fsosr.features.trained import is_checkpoint
from fsosr.images.identity import file_digest

_TIMM_NAME = re.compile(r"(timm/)?(?P<name>\w+(\.[\w-]+)?)", re.ASCII)
_WEIGHT_SUFFIXES = (".safetensors", ".pt", ".pth", ".bin", ".ckpt", ".onnx")
_DINOV2_BY_WIDTH = {384: PRESETS[DEFAULT_BACKBONE], 768: PRESETS["best"]}
_DINOV2_POSITIONS = 1370


def choose_backbone(name: str) -> Backbone:
    """Needs neither the network nor torch, so a misspelt timm name is only noticed when it is loaded."""
    if name in PRESETS:
        return PRESETS[name]
    if name == THOROUGH:
        raise UserError(
            f"Only a session can use {THOROUGH}; choose {', '.join(PRESETS)} or other weights here."
        )
    if name == SECOND:
        return second_network()
    path = Path(name).expanduser().absolute()
    if path.exists():
        return _local_backbone(path / WEIGHTS_FILE if path.is_dir() else path)
    if (match := _TIMM_NAME.fullmatch(name)) and not name.endswith(_WEIGHT_SUFFIXES):
        return _timm_backbone(match["name"])
    if name.endswith(_WEIGHT_SUFFIXES):
        raise UserError(f"There are no weights at {path}; put the file there, or choose another backbone.")
    raise unknown_backbone(name)


def unknown_backbone(name: str) -> UserError:
    return UserError(
        f"There is no backbone “{name}”; choose {', '.join(PRESETS)}, {THOROUGH}, the name of a pretrained "
        "timm model, or the path of its weights."
    )


def _timm_backbone(model: str) -> Backbone:
    for preset in _DINOV2_BY_WIDTH.values():
        if model in (preset.model, preset.model.partition(".")[0]):
            return preset
    # timm would show the other DINOv2 models 518 px, which takes seconds an image.
    return Backbone(model, model, size=224 if "_dinov2" in model else 0)


def _local_backbone(path: Path) -> Backbone:
    try:
        with safe_open(path, "numpy") as weights:
            shapes = {name: weights.get_slice(name).get_shape() for name in weights.keys()}  # noqa: SIM118
        with path.open("rb") as stream:
            digest = file_digest(stream)
    except (OSError, SafetensorError) as error:
        raise UserError(
            f"{path} is not a whole safetensors file; choose a model's {WEIGHTS_FILE} or its folder."
        ) from error
    return replace(_recognise(path, shapes), path=str(path), revision=digest)


def _recognise(path: Path, shapes: dict[str, list[int]]) -> Backbone:
    if is_checkpoint(path):
        return Backbone(path.stem, model="")
    for width, preset in _DINOV2_BY_WIDTH.items():
        if shapes.get("pos_embed") == [1, _DINOV2_POSITIONS, width]:
            return preset
    try:
        config = json.loads(path.with_name("config.json").read_bytes())
        architecture, tag = config["architecture"], config.get("pretrained_cfg", {}).get("tag")
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UserError(
            f"It is not clear which network {path} is for; put the timm model's config.json beside it."
        ) from error
    return _timm_backbone(f"{architecture}.{tag}" if tag else str(architecture))
