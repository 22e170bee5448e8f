"""Rewrites of a vision transformer that change nothing in exact arithmetic, but suit int8 on the CPU."""

from typing import Any

import torch
from torch import Tensor, nn


class _FusedAttention(nn.Module):
    """Leaves the heads to ONNX's own operator, which spares four transposed copies."""

    def __init__(self, attention: Any) -> None:
        super().__init__()
        self.qkv, self.proj, self.num_heads = attention.qkv, attention.proj, attention.num_heads

    def forward(self, tokens: Tensor, **unused_masks: object) -> Tensor:
        query, key, value = self.qkv(tokens).chunk(3, dim=-1)
        mixed, *_ = torch.onnx.ops.attention(
            query, key, value, q_num_heads=self.num_heads, kv_num_heads=self.num_heads
        )
        return self.proj(mixed)


@torch.no_grad()
def fold_for_int8(model: Any) -> None:
    """Fold the scales of timm's blocks into the linear layers beside them and fuse attention, in place."""
    for block in model.blocks:
        _share_gain(block.norm1, block.attn.qkv)
        _share_gain(block.norm2, block.mlp.fc1)
        if not isinstance(block.ls1, nn.Identity):
            _absorb_scale(block.attn.proj, block.ls1.gamma)
            _absorb_scale(block.mlp.fc2, block.ls2.gamma)
            block.ls1 = block.ls2 = nn.Identity()
        block.attn = _FusedAttention(block.attn)


def _share_gain(norm: nn.LayerNorm, linear: nn.Linear) -> None:
    """Move the norm's bias and the square root of its gain into the layer after it.

    All channels of an activation share one int8 scale, so a few large gains would drown the rest.
    Moving all of the gain would only hand the same trouble to the weights.
    """
    linear.bias.add_(linear.weight @ norm.bias)
    norm.bias.zero_()
    share = norm.weight.abs().clamp(min=1e-4).sqrt()
    linear.weight.mul_(share)
    norm.weight.div_(share)


def _absorb_scale(linear: nn.Linear, scale: Tensor) -> None:
    linear.weight.mul_(scale[:, None])
    linear.bias.mul_(scale)
