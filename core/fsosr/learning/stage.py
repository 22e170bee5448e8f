"""One phase of training, as a method declares it: a loss, an optimiser and a schedule."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch
from numpy.random import Generator
from torch import Tensor, nn

Optimiser = Callable[[list[dict[str, Any]]], torch.optim.Optimizer]
Schedule = Callable[[float], float]
"""From the share of a stage that is done to a factor on its rates, so that it shrinks with the stage."""
Losses = Mapping[str, Tensor]
"""One step's scalars. The one called "loss" is minimised, and all are reported."""
Validate = Callable[[], Mapping[str, float]]


def sgd(momentum: float = 0.9, weight_decay: float = 0.0, nesterov: bool = False) -> Optimiser:
    return partial(torch.optim.SGD, momentum=momentum, weight_decay=weight_decay, nesterov=nesterov)


def adam(weight_decay: float = 0.0) -> Optimiser:
    return partial(torch.optim.Adam, weight_decay=weight_decay, fused=True)


def constant(done: float) -> float:
    return 1.0


def cosine(done: float) -> float:
    return (1 + math.cos(math.pi * done)) / 2


def stepped(every: float, factor: float = 0.5) -> Schedule:
    """Multiply the rates by `factor` after each share `every` of the stage."""
    return lambda done: factor ** math.floor(done / every)


@dataclass(frozen=True)
class Stage:
    """A number of optimiser steps.

    loss: draws a batch or an episode with the generator that it is given, and keeps nothing between steps.
    rates: the modules that this stage trains, each with its learning rate. All others are left as they are.
    images: how many one step encodes. share: this stage's part of a training budget given in images.
    draws: how many losses one step averages. They are taken one by one, so more of them need no more memory.
    """

    name: str
    steps: int
    loss: Callable[[Generator], Losses]
    rates: Mapping[nn.Module, float]
    optimiser: Optimiser
    schedule: Schedule = constant
    images: int = 1
    share: float = 1.0
    draws: int = 1

    def within(self, budget: int) -> "Stage":
        """This stage, cut or stretched to its share of `budget` images."""
        return replace(self, steps=max(1, round(budget * self.share / self.images)))
