"""SigLIP (Zhai et al., ICCV 2023): two transformers that put images and texts in one space.

Both are built from the shapes in the published checkpoint, and take all their weights from it.
"""

from pathlib import Path

import torch
from safetensors import safe_open
from timm.models.vision_transformer import Block
from torch import Tensor, nn

from fsosr.features.encoders.encoder import Encoder
from fsosr.features.encoders.tensors import FeatureTensors

Weights = dict[str, Tensor]

_HEAD_WIDTH = 64
_EPSILON = 1e-6
_BLOCK_NAMES = {
    "layer_norm1": "norm1",
    "layer_norm2": "norm2",
    "self_attn.out_proj": "attn.proj",
    "mlp.fc1": "mlp.fc1",
    "mlp.fc2": "mlp.fc2",
}


class ImageTower(Encoder):
    """Its only token is the image's place among the texts. The pictures' values are from −1 to 1."""

    def __init__(self, path: Path) -> None:
        weights = _read(path, "vision_model.")
        self.kernel = weights["embeddings.patch_embedding.weight"].shape[-1]
        self.side = int(len(weights["embeddings.position_embedding.weight"]) ** 0.5)
        super().__init__(self.kernel * self.side)
        self.patch = _linear(weights, "embeddings.patch_embedding")
        self.model = _Transformer(weights, "post_layernorm")
        self.pool = _AttentionPool(weights)

    def forward(self, pictures: Tensor) -> FeatureTensors:
        # As a linear layer, the patches' convolution runs in int8 too.
        squares = pictures.unflatten(3, (self.side, self.kernel)).unflatten(2, (self.side, self.kernel))
        tokens = self.model(self.patch(squares.permute(0, 2, 4, 1, 3, 5).flatten(3).flatten(1, 2)))
        patches = tokens.unflatten(1, (self.side, self.side))
        return FeatureTensors(self.pool(tokens)[:, None].float(), patches.float())


class TextTower(nn.Module):
    """From (texts, length) token ids, padded to `length`, to (texts, dim)."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        weights = _read(path, "text_model.")
        self.words = nn.Embedding.from_pretrained(weights["embeddings.token_embedding.weight"])
        self.model = _Transformer(weights, "final_layer_norm")
        self.head = _linear(weights, "head")
        self.length = len(self.model.positions)

    def forward(self, ids: Tensor) -> Tensor:
        return self.head(self.model(self.words(ids))[:, -1])


class _Transformer(nn.Module):
    def __init__(self, weights: Weights, last_norm: str) -> None:
        super().__init__()
        self.positions = nn.Parameter(weights["embeddings.position_embedding.weight"])
        depth = sum(name.endswith("layer_norm1.weight") for name in weights)
        self.blocks = nn.Sequential(*(_block(weights, f"encoder.layers.{index}.") for index in range(depth)))
        self.norm = _norm(weights, last_norm)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.norm(self.blocks(tokens + self.positions))


class _AttentionPool(nn.Module):
    """One learnt query attends to all the patches."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.probe = nn.Parameter(weights["head.probe"])
        width = self.probe.shape[-1]
        self.attention = nn.MultiheadAttention(width, width // _HEAD_WIDTH, batch_first=True)
        self.attention.load_state_dict(_part(weights, "head.attention."))
        layers = _linear(weights, "head.mlp.fc1"), nn.GELU("tanh"), _linear(weights, "head.mlp.fc2")
        self.mlp = nn.Sequential(_norm(weights, "head.layernorm"), *layers)

    def forward(self, tokens: Tensor) -> Tensor:
        pooled, _ = self.attention(self.probe.expand(len(tokens), 1, -1), tokens, tokens, need_weights=False)
        return pooled + self.mlp(pooled)


def _block(weights: Weights, start: str) -> Block:
    own = _part(weights, start)
    renamed: Weights = {}
    for kind in ("weight", "bias"):
        renamed |= {f"{new}.{kind}": own[f"{old}.{kind}"] for old, new in _BLOCK_NAMES.items()}
        renamed[f"attn.qkv.{kind}"] = torch.cat([own[f"self_attn.{each}_proj.{kind}"] for each in "qkv"])
    hidden, width = own["mlp.fc1.weight"].shape
    block = Block(width, width // _HEAD_WIDTH, hidden / width, qkv_bias=True, device="meta")
    block.load_state_dict(renamed, assign=True)
    block.mlp.act = nn.GELU("tanh")
    return block


def _linear(weights: Weights, name: str) -> nn.Linear:
    matrix = weights[f"{name}.weight"].flatten(1)
    layer = nn.Linear(matrix.shape[1], len(matrix), device="meta")
    layer.load_state_dict({"weight": matrix, "bias": weights[f"{name}.bias"]}, assign=True)
    return layer


def _norm(weights: Weights, name: str) -> nn.LayerNorm:
    norm = nn.LayerNorm(len(weights[f"{name}.weight"]), _EPSILON)
    norm.load_state_dict(_part(weights, f"{name}."))
    return norm


def _part(weights: Weights, start: str) -> Weights:
    return {name.removeprefix(start): value for name, value in weights.items() if name.startswith(start)}


def _read(path: Path, start: str) -> Weights:
    with safe_open(path, "pt") as file:
        names = [name for name in file.keys() if name.startswith(start)]  # noqa: SIM118
        return {name.removeprefix(start): file.get_tensor(name) for name in names}
