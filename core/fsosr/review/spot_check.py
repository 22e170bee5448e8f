"""How far a random sample of answers pins down the share of labels that is right."""

_TAIL = 0.025


def exact_interval(right: int, asked: int) -> tuple[float, float]:
    """The Clopper–Pearson interval: whatever the true share, it holds it at least 95% of the time."""
    # Importing scipy would slow the opening of every session.
    from scipy.special import betaincinv

    wrong = asked - right
    low = betaincinv(right, wrong + 1, _TAIL) if right else 0
    high = betaincinv(right + 1, wrong, 1 - _TAIL) if wrong else 1
    return float(low), float(high)
