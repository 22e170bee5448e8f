"""Losses that several methods use. Each is zero over no rows, as a small episode may have no queries."""

from torch import Tensor
from torch.nn import functional


def mean_or_zero(values: Tensor) -> Tensor:
    return values.sum() / max(values.numel(), 1)


def cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return mean_or_zero(functional.cross_entropy(logits, targets, reduction="none"))


def negative_entropy(logits: Tensor) -> Tensor:
    """The mean over rows of Σ p log p, with p = softmax(logits): least when no class stands out."""
    log_chances = logits.log_softmax(dim=-1)
    return mean_or_zero((log_chances.exp() * log_chances).sum(dim=-1))


def accuracy(logits: Tensor, targets: Tensor) -> Tensor:
    return mean_or_zero((logits.argmax(dim=-1) == targets).float())
