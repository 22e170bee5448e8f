"""Shares and counts with 95% intervals."""

from bisect import bisect_left
from dataclasses import dataclass
from math import ceil, floor

import numpy as np

from fsosr.arrays import Ints, Mask
from fsosr.wording import counted

FEWEST_SCENES = 10
"""With fewer, even a faultless record leaves room for a third of the images to be wrong."""
WIDEST_INTERVAL = 0.7
_TAIL = 0.025


def exact_interval(hits: float, trials: float) -> tuple[float, float]:
    """The Clopper–Pearson interval: whatever the true share, it holds it at least 95% of the time."""
    # Importing scipy would slow the opening of every session.
    from scipy.special import betaincinv

    misses = trials - hits
    low = betaincinv(hits, misses + 1, _TAIL) if hits else 0
    high = betaincinv(hits + 1, misses, 1 - _TAIL) if misses else 1
    return float(low), float(high)


@dataclass(frozen=True)
class Rate:
    """`count` of `total` images, which come from so many `scenes`, and the interval for their share."""

    count: int
    total: int
    scenes: int
    low: float
    high: float

    @classmethod
    def of(cls, hits: Mask, scenes: Ints, weight: float = 1) -> "Rate":
        """The frames of a burst tend to be right or wrong together, so they are taken as one observation.

        The number of observations is Kish's: the number of scenes if they are of one size, and else fewer.
        How far frames really agree is not estimated, because a sample with few errors cannot show it.
        `weight` is what each observation counts for.
        """
        if not len(hits):
            return cls(0, 0, 0, 0.0, 1.0)
        sizes = np.unique(scenes, return_counts=True)[1]
        worth = weight * len(hits) ** 2 / int(sizes @ sizes)
        return cls(int(hits.sum()), len(hits), len(sizes), *exact_interval(hits.mean() * worth, worth))

    @property
    def share(self) -> float | None:
        return self.count / self.total if self.total else None

    @property
    def too_few(self) -> bool:
        return self.scenes < FEWEST_SCENES or self.high - self.low > WIDEST_INTERVAL

    @property
    def rest(self) -> "Rate":
        """The images that were not counted."""
        return Rate(self.total - self.count, self.total, self.scenes, 1 - self.high, 1 - self.low)

    @property
    def headline(self) -> str:
        if self.too_few:
            return "too few to tell" if self.total else "not tested"
        return percent(self.count / self.total)

    @property
    def detail(self) -> str:
        if not self.total:
            return ""
        scenes = f" in {counted(self.scenes, 'scene')}" if self.too_few and self.scenes < self.total else ""
        low, high = floor(1000 * self.low) / 1000, ceil(1000 * self.high) / 1000
        return f"{self.count:,} of {self.total:,}{scenes}; {percent(low)} to {percent(high)}"

    def __str__(self) -> str:
        return f"{self.headline} ({self.detail})" if self.total else self.headline


@dataclass(frozen=True)
class Count:
    """The interval for how many images of a population are of some sort."""

    low: int
    high: int

    @classmethod
    def of(cls, found: int, asked: int, population: int) -> "Count":
        """Exact, from the hypergeometric distribution of a random sample. Bursts make no difference to it."""
        from scipy.stats import hypergeom

        possible = range(found, population - (asked - found) + 1)
        low = bisect_left(possible, True, key=lambda n: hypergeom.sf(found - 1, population, n, asked) > _TAIL)
        end = bisect_left(possible, True, key=lambda n: hypergeom.cdf(found, population, n, asked) <= _TAIL)
        return cls(possible[low], possible[end - 1])

    def __str__(self) -> str:
        return f"{self.low:,}" if self.low == self.high else f"{self.low:,} to {self.high:,}"


def percent(share: float) -> str:
    """In whole per cent, but never rounded to 0% or 100%, which would claim too much."""
    if 0 < share < 0.01:
        return f"{max(share, 0.001):.1%}"
    return f"{min(share, 0.999):.1%}" if 0.99 < share < 1 else f"{share:.0%}"
