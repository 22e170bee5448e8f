"""What a method trains on, the same to it whether the features are frozen or come from a live encoder."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import ArrayLike
from torch import Tensor, nn

from fsosr.arrays import Ints
from fsosr.features import Features
from fsosr.features.encoders.tensors import FeatureTensors

_BLOCK = 128


class Examples(ABC):
    """Images by row.

    targets: (images,), a class's position from 0, or negative for an image of no class.
    members: the rows of each class. labelled: all those rows.
    rejected: the rows known to fit no class.
    encoder: what makes the features; a stage trains it by giving it a rate.
    """

    def __init__(self, targets: Ints, rejected: Ints, encoder: nn.Module, device: torch.device) -> None:
        self.targets = targets
        self.members = [np.flatnonzero(targets == target) for target in range(targets.max(initial=-1) + 1)]
        self.labelled = np.flatnonzero(targets >= 0)
        self.rejected = rejected
        self.encoder = encoder
        self.device = device

    @abstractmethod
    def features(self, rows: Ints, rng: Generator | None = None) -> FeatureTensors:
        """The features of these rows. With `rng`, pictures are augmented first; frozen features are not."""

    @abstractmethod
    def twin(self) -> "Examples":
        """The same images behind a new encoder of the same kind, for a second, independent model."""

    def tensor(self, values: ArrayLike) -> Tensor:
        """Targets or other numbers, on the device of the features."""
        return torch.as_tensor(values, device=self.device)

    @torch.no_grad()
    def embedded(self, embed: Callable[[FeatureTensors], Tensor], rows: Ints) -> Tensor:
        """`embed` of any number of rows, without gradients or augmentation: for use between stages."""
        starts = range(0, len(rows), _BLOCK)
        return torch.cat([embed(self.features(rows[start : start + _BLOCK])) for start in starts])


class FrozenExamples(Examples):
    """Features that a frozen backbone has already made."""

    def __init__(self, features: Features, targets: Ints, rejected: Ints) -> None:
        super().__init__(targets, rejected, nn.Identity(), torch.device("cpu"))
        self._features = features

    def features(self, rows: Ints, rng: Generator | None = None) -> FeatureTensors:
        return FeatureTensors.of(self._features[rows])

    def twin(self) -> Examples:
        return self
