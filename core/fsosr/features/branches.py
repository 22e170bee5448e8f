"""Tuned class tokens beside a frozen vision transformer.

A branch is a copy of the class token that goes through the last blocks with low-rank updates (Hu et al.,
ICLR 2022). It reads the frozen tokens, but they never read it, as in visual query tuning (Tu et al., CVPR
2023). So one pass gives the frozen and the tuned features, and a step of training moves one token an image.
"""

from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from fsosr.arrays import Floats
from fsosr.features.encoders.tensors import FeatureTensors
from fsosr.features.encoders.timm_models import TappedTransformer
from fsosr.features.network import Network
from fsosr.features.tuning import BLOCKS, BRANCHES, UPDATE_ROWS

_QUERY_GAIN = 4
"""Where a branch looks has to change faster than what it makes of what it sees."""


class _BranchBlock(nn.Module):
    """A frozen block, as the branches go through it.

    The updates read normalised tokens and write to the residual stream, so they mean the same whether or
    not the block's scales have been folded for int8.
    """

    keys: Tensor
    values: Tensor
    value_bias: Tensor

    def __init__(self, block: Any, heads: int) -> None:
        super().__init__()
        # The exporter would leave a layer that is used twice in a form that cannot be quantised.
        self.block, self.heads = deepcopy(block), heads
        query, keys, values = block.attn.qkv.weight.detach().chunk(3)
        query_bias, _, value_bias = block.attn.qkv.bias.detach().chunk(3)
        self.query = nn.Linear(len(query), len(query), device="meta")
        self.query.load_state_dict({"weight": query.clone(), "bias": query_bias.clone()}, assign=True)
        self.register_buffer("keys", keys.unflatten(0, (heads, -1)) * (heads / len(keys)) ** 0.5)
        self.register_buffer("values", values.unflatten(0, (heads, -1)).mT.contiguous())
        self.register_buffer("value_bias", value_bias.clone())

    def forward(self, tokens: Tensor, context: Tensor, update: Tensor) -> Tensor:
        """tokens: (branches, images, dim); context: (images, tokens, dim); update: (branches, rows, dim)."""
        block, size = self.block, tokens.detach().std(dim=2, keepdim=True)
        query_in, query_out, read_in, read_out, mlp_in, mlp_out, shift = update.split(UPDATE_ROWS, dim=1)
        turn = _QUERY_GAIN * (_low_rank(tokens, query_in, query_out) + shift)
        read = self._attend(self.query(block.norm1(tokens)) + turn, context)
        tokens = tokens + block.ls1(block.attn.proj(read)) + size * _low_rank(read, read_in, read_out)
        return tokens + block.ls2(block.mlp(block.norm2(tokens))) + size * _low_rank(tokens, mlp_in, mlp_out)

    def _attend(self, queries: Tensor, context: Tensor) -> Tensor:
        """With so few queries, it is cheaper to project them than the context's keys and values."""
        probes = torch.einsum("bihe,hed->ibhd", queries.unflatten(2, (self.heads, -1)), self.keys)
        attention = (probes.flatten(1, 2) @ context.mT).float().softmax(dim=2)
        mixed = (attention @ context).view_as(probes)
        return torch.einsum("ibhd,hde->bihe", mixed, self.values).flatten(2) + self.value_bias


def _low_rank(tokens: Tensor, inward: Tensor, outward: Tensor) -> Tensor:
    return functional.layer_norm(tokens, tokens.shape[-1:]) @ inward.mT @ outward


class BranchedNetwork(Network):
    """At each depth, its tokens are the two frozen ones and then one for each branch."""

    encoder: TappedTransformer

    def __init__(self, network: Network, updates: Floats | None = None) -> None:
        """`updates` serve where a call brings none."""
        super().__init__(network.encoder)
        self.mean, self.std, model = network.mean, network.std, self.encoder.model
        heads = model.blocks[0].attn.num_heads
        self.first = len(model.blocks) - BLOCKS
        self.blocks = nn.ModuleList(_BranchBlock(block, heads) for block in model.blocks[self.first :])
        self.register_buffer("updates", None if updates is None else torch.tensor(updates))
        self.requires_grad_(False).eval()

    def forward(self, pixels: Tensor, updates: Tensor | None = None) -> tuple[Tensor, Tensor]:
        frozen, start, contexts = self.frozen(pixels)
        branches = self.branches(start, contexts, self.get_buffer("updates") if updates is None else updates)
        assert frozen.patches is not None
        return torch.cat([frozen.tokens, branches], dim=2), frozen.patches

    def frozen(self, pixels: Tensor) -> tuple[FeatureTensors, Tensor, list[Tensor]]:
        """The frozen features, the token that the branches start from, and what they read in each block."""
        states, blocks = self.encoder.states(self.standardised(pixels)), self.encoder.model.blocks
        contexts = [blocks[depth].norm1(states[depth]) for depth in range(self.first, len(blocks))]
        return self.encoder.read(states), states[self.first][:, 0], contexts

    def branches(self, start: Tensor, contexts: list[Tensor], updates: Tensor) -> Tensor:
        """(images, depths, branches, dim)."""
        states = {self.first: start.float().expand(BRANCHES, -1, -1)}
        for block, context, update in zip(self.blocks, contexts, updates.unbind(), strict=True):
            states[max(states) + 1] = block(states[max(states)], context, update)
        tapped = torch.stack([states[depth] for depth in self.encoder.taps])
        return self.encoder.model.norm(tapped).float().permute(2, 0, 1, 3)
