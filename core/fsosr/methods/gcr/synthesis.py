"""GCR's sample synthesis, which fills out the classes that have few images."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from fsosr.arrays import Ints, Mask
from fsosr.learning.episodes import draw_rows
from fsosr.learning.layers import identity_linear


class FilledEpisode(NamedTuple):
    """rows, repeated: (ways, samples). A class that runs short repeats its rows, for synthesis to vary."""

    classes: Ints
    rows: Ints
    repeated: Mask


def draw_filled(rng: Generator, members: Sequence[Ints], ways: int, samples: int) -> FilledEpisode:
    classes = draw_rows(rng, np.arange(len(members)), ways)
    order = np.stack([rng.permutation(samples) for _ in classes])
    rows = np.stack([np.resize(draw_rows(rng, members[target], samples), samples) for target in classes])
    sizes = np.array([len(members[target]) for target in classes])
    return FilledEpisode(classes, np.take_along_axis(rows, order, axis=1), order >= sizes[:, None])


def convex_mix(samples: Tensor) -> Tensor:
    """Step 2: a random point of the hull of a random subset. samples: (classes, k_t, dim), in random order.

    k_r is uniform from 1 to k_t, and the weights are uniform on 0 to 1 before they are scaled to sum to one.
    """
    classes, count, _ = samples.shape
    taken = torch.arange(count) < torch.randint(1, count + 1, (classes, 1))
    weights = ((1 - torch.rand(classes, count)) * taken).to(samples.device)
    return torch.einsum("ck,ckd->cd", weights / weights.sum(dim=1, keepdim=True), samples)


def borrowed_differences(rng: Generator, embedded: Tensor, members: Sequence[Ints], count: int) -> Tensor:
    """`count` differences between two images of one class, (count, dim); zero if no class has two."""
    donors = [rows for rows in members if len(rows) > 1] or [members[0]]
    sizes = np.array([len(rows) for rows in donors])
    chosen = rng.integers(len(donors), size=count)
    first = rng.integers(sizes[chosen])
    second = (first + rng.integers(1, np.maximum(sizes[chosen], 2))) % sizes[chosen]
    rows, starts = np.concatenate(donors), (sizes.cumsum() - sizes)[chosen]
    return embedded[rows[starts + first]] - embedded[rows[starts + second]]


class Hallucinator(nn.Module):
    """Makes a new feature from a real one and noise. It starts by copying a feature that is not negative."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.seed = identity_linear(dim)
        self.noise = nn.Linear(dim, dim, bias=False)
        nn.init.normal_(self.noise.weight, std=0.1 / dim**0.5)
        self.rest = nn.Sequential(nn.ReLU(), identity_linear(dim), nn.ReLU(), identity_linear(dim))

    def forward(self, seeds: Tensor) -> Tensor:
        made: Tensor = self.rest(self.seed(seeds) + self.noise(torch.randn(seeds.shape).to(seeds.device)))
        return made
