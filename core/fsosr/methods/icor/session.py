"""Fitting ICOR's heads to a user's examples and rejected images."""

from collections.abc import Iterator

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from fsosr.learning.episodes import draw_rows
from fsosr.learning.examples import Examples
from fsosr.learning.stage import Losses, Stage, adam, cosine
from fsosr.methods.icor.heads import head_loss
from fsosr.methods.icor.model import IcorModel

_FEWEST_STEPS = 10
_MOST_STEPS = 100
_RATE = 1.2
"""Over the dimension, because Adam moves every weight alike and both layers grow with it."""
_BATCH = 96
_NOISE = 1.5
"""In standard deviations of the features. It stands in for augmenting the pictures."""


def session_stages(model: IcorModel, examples: Examples) -> Iterator[Stage]:
    if len(examples.members) == 1 and not len(examples.rejected):
        return
    embedded = examples.embedded(model.embed, np.arange(len(examples.targets)))
    targets = examples.tensor(examples.targets)
    cosines = cosines_to_other_examples(embedded, targets)
    own = targets[:, None] == torch.arange(cosines.shape[1])
    with torch.no_grad():
        model.centre.copy_(embedded.mean(dim=0))
        model.boundary.fill_((cosines[own].mean() + cosines[~own].mean()) / 2)
    noise = _NOISE * embedded.std(dim=0).mean()

    def loss(rng: Generator) -> Losses:
        rows = np.concatenate(
            [draw_rows(rng, pool, _BATCH) for pool in (examples.labelled, examples.rejected)]
        )
        noisy = embedded[rows] + noise * torch.randn(len(rows), embedded.shape[1])
        logits = model.prototype_logits(cosines[rows]) + model.head_logits(noisy)
        return {"loss": head_loss(model.kind, logits, targets[rows], balanced=True)}

    # Trained long on a few examples, a head learns only what sets its class apart from the other known ones,
    # and lets novel images in. Negatives are what make up for that.
    steps = min(_FEWEST_STEPS + len(examples.labelled) // 10 + 2 * len(examples.rejected), _MOST_STEPS)
    yield Stage("Training the heads", steps, loss, {model: _RATE / embedded.shape[1]}, adam(), cosine)


def cosines_to_other_examples(embedded: Tensor, targets: Tensor) -> Tensor:
    """Cosines to the prototypes, (images, classes), with each example left out of its own if it is not alone.

    The heads must learn what is lacking for new images, and an example is too close to a mean that it is in.
    """
    own = (targets[:, None] == torch.arange(int(targets.max()) + 1)).float()
    sums = own.T @ embedded
    left_out = own * (own.sum(dim=0) > 1)
    products = embedded @ sums.T
    squared_lengths = sums.square().sum(dim=1) - left_out * (2 * products - 1)
    return (products - left_out) / squared_lengths.clamp_min(1e-12).sqrt()
