"""Rejection by the top softmax probability, which ICOR and PMAL both measure themselves against."""

from torch import Tensor


def top_log_odds(logits: Tensor) -> Tensor:
    """The log-odds of the likeliest class: ordered like its probability, without rounding to one.

    logits: (images, classes); returns (images,). A lone class has no rival, and keeps its logit.
    """
    ranked = logits.sort(dim=1, descending=True).values
    return ranked[:, 0] - ranked[:, 1:].logsumexp(dim=1) if logits.shape[1] > 1 else ranked[:, 0]
