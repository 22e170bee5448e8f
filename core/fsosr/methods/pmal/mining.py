"""PMAL's first phase: choosing real images as prototypes, by robustness and then by diversity."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

Candidates = Callable[[Tensor], Tensor]
"""From the log robustness of one class's images to the mask of its candidates."""

_SHRINKAGE = 0.1
_LANDMARKS = 1024
_MOST_CANDIDATES = 1024
_BLOCK = 4096


def whiten(embedded: Tensor, shrinkage: float = _SHRINKAGE) -> Tensor:
    """Coordinates in which Euclidean distances are Mahalanobis distances. embedded: (images, dim).

    Few images leave the covariance singular, so it is shrunk towards its mean variance.
    """
    centred = (embedded - embedded.mean(dim=0)).double()
    covariance = centred.T @ centred / len(centred)
    sphere = torch.eye(len(covariance)) * (covariance.diagonal().mean() + 1e-12)
    root = torch.linalg.cholesky((1 - shrinkage) * covariance + shrinkage * sphere)
    whitened: Tensor = torch.linalg.solve_triangular(root, centred.T, upper=False).T
    return whitened.float()


def log_robustness(first: Tensor, second: Tensor) -> Tensor:
    """log r = −‖t¹ − t²‖, where an image's topology t is its distances to the training images.

    first, second: (images, dim), the two whitened embeddings; returns (images,). In a large set, evenly
    spaced landmarks stand in for the training images, so that the cost stays linear.

    Choice: the norm is a root mean square. A plain one grows with the set, until ε leaves one candidate.
    """
    stride = math.ceil(len(first) / _LANDMARKS)
    changes = (
        torch.cdist(one, first[::stride]) - torch.cdist(other, second[::stride])
        for one, other in zip(first.split(_BLOCK), second.split(_BLOCK), strict=True)
    )
    return -torch.cat([change.square().mean(dim=1).sqrt() for change in changes])


def near_the_best(log_r: Tensor, epsilon: float) -> Tensor:
    """The paper's candidates: r ≥ ε·max r."""
    return log_r >= log_r.max() + math.log(epsilon)


def best_share(log_r: Tensor, share: float, at_least: int) -> Tensor:
    """The most robust `share` of the images, and never so few that prototypes run short."""
    count = min(max(math.ceil(share * len(log_r)), at_least), len(log_r))
    return log_r >= log_r.topk(count).values[-1]


def isolation(ranked: Tensor) -> Tensor:
    """Algorithm 1's E: each candidate's distance to the nearest more robust one, infinite for the first.

    ranked: (candidates, dim), whitened, most robust first.
    """
    distances = torch.cdist(ranked, ranked)
    more_robust = torch.ones_like(distances, dtype=torch.bool).tril(-1)
    return distances.masked_fill(~more_robust, math.inf).amin(dim=1)


def mine_prototypes(
    first: Tensor, second: Tensor, targets: Tensor, count: int, candidates: Candidates, diverse: bool = True
) -> list[Tensor]:
    """For each class, the rows of up to `count` prototypes, the most robust first.

    first, second: (images, dim), from two classifiers trained apart; targets: (images,), from 0.
    Without `diverse`, the most robust candidates are taken as they come.
    """
    # Whitening needs double precision, which not every accelerator has.
    first, targets = whiten(first.cpu()), targets.cpu()
    log_r = log_robustness(first, whiten(second.cpu()))
    prototypes = []
    for target in targets.unique():
        rows = torch.where(targets == target)[0]
        rows = rows[candidates(log_r[rows])]
        rows = rows[log_r[rows].argsort(descending=True, stable=True)[:_MOST_CANDIDATES]]
        if diverse:
            rows = rows[isolation(first[rows]).argsort(descending=True, stable=True)]
        prototypes.append(rows[:count])
    return prototypes
