"""Contribution prototypes and the exclusion loss (equations 9 to 14)."""

from torch import Tensor
from torch.nn import functional

from fsosr.learning.layers import class_means, squared_distances

_TAU = 0.8


def contributions(support: Tensor, targets: Tensor) -> Tensor:
    """Each example's softmax over its negative distances to the class means, at its own class.

    support: (examples, dim); targets: (examples,); returns (examples,), above zero.
    """
    # The root has no gradient at zero, where the only example of a class stands.
    distances = (squared_distances(support, class_means(support, targets)) + 1e-6).sqrt()
    return (-distances).softmax(dim=1).gather(1, targets[:, None])[:, 0].clamp(min=1e-12)


def contribution_prototypes(support: Tensor, targets: Tensor) -> Tensor:
    """Class prototypes in which atypical examples count for less. Returns (classes, dim)."""
    return class_means(support, targets, contributions(support, targets))


def exclusion_loss(distances: Tensor, targets: Tensor) -> Tensor:
    """Choice: the mean of exp(−d/τ), d being an example's mean distance to the other classes' prototypes.

    distances: (examples, classes), of two classes or more.
    """
    others = 1 - functional.one_hot(targets, distances.shape[1])
    return (-(distances * others).sum(dim=1) / others.sum(dim=1) / _TAU).exp().mean()
