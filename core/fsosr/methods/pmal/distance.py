"""PMAL's second phase: the distance from an image to a class's prototypes, and the loss built on it."""

import torch
from torch import Tensor
from torch.nn import functional


def point_to_set_distance(
    points: Tensor, sets: Tensor, usable: Tensor, temperature: Tensor | float
) -> Tensor:
    """1 − cos(z, Z·softmax(zᵀZ / temperature)), where the paper's temperature is √dim.

    points: (images, dim); sets: (classes, prototypes, dim); usable: (classes, prototypes), or that for each
    image, true at least once per class; returns (images, classes).
    """
    products = torch.einsum("id,cpd->icp", points, sets)
    attention = (products / temperature).masked_fill(~usable, -torch.inf).softmax(dim=2)
    # The Gram matrices give the length of Z·attention without an (images, classes, dim) array.
    squared_length = (torch.einsum("icp,cpq->icq", attention, sets @ sets.mT) * attention).sum(dim=2)
    lengths = (points.square().sum(dim=1, keepdim=True) * squared_length).clamp_min(1e-12).sqrt()
    return 1 - (attention * products).sum(dim=2) / lengths


def nearest_prototype_distance(points: Tensor, sets: Tensor, usable: Tensor) -> Tensor:
    """The ablation of `point_to_set_distance`: 1 − cos to each class's nearest prototype."""
    cosines = torch.einsum("id,cpd->icp", functional.normalize(points), functional.normalize(sets, dim=2))
    return 1 - cosines.masked_fill(~usable, -1).amax(dim=2)


def margin_loss(distances: Tensor, targets: Tensor, margin: float) -> Tensor:
    """The mean of max(0, d_own − d_nearest_other + δ). distances: (images, classes); targets: (images,)."""
    own = distances.gather(1, targets[:, None])
    nearest_other = distances.scatter(1, targets[:, None], torch.inf).amin(dim=1, keepdim=True)
    return functional.relu(own - nearest_other + margin).mean()
