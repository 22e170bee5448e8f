"""Which values of a deep picture become black and white, and how like pictures come to share them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

Range = tuple[float, float]
Ranges = tuple[Range, ...]
"""One for each layer of a picture. A picture that is given none is scaled on its own."""

_USUAL_WHITES = (1, 2**8 - 1, 2**10 - 1, 2**12 - 1, 2**14 - 1, 2**16 - 1)
_LEAST_CONTRAST = 1 / 8
_MOST_EXTENTS = 256
_ODD_SHARE, _ODD_SPANS = 0.1, 3
"""A few pictures that lie this many times the others' span beyond them are clipped. An overexposed frame
would otherwise leave all the others nearly black."""
_MOST_CLIPPED, _MOST_UNUSED = 0.1, 0.75


class Scale(NamedTuple):
    """The `ranges` that a session's pictures of one depth share, and the `extents` of a sample of them."""

    ranges: Ranges = ()
    extents: tuple[Ranges, ...] = ()

    @classmethod
    def parse(cls, stored: Sequence[list]) -> "Scale":
        """From JSON, which has lists for tuples."""
        ranges, *extents = (tuple(map(tuple, each)) for each in [stored[0], *stored[1]])
        return cls(ranges, tuple(extents))

    def extended(self, extents: Sequence[Ranges]) -> "Scale":
        """With more pictures. New ranges mean reading all again, so those that still suit are kept."""
        every = sorted([*self.extents, *extents], key=lambda each: each[0][::-1])
        wanted = [_common_extent(layer) for layer in zip(*every, strict=True)]
        suits = self.ranges and all(map(_suits, self.ranges, wanted))
        ranges = self.ranges if suits else tuple(display_range(*each) for each in wanted)
        kept = np.linspace(0, len(every) - 1, min(len(every), _MOST_EXTENTS)).round().astype(int)
        return Scale(ranges, tuple(every[row] for row in kept))


def display_range(low: float, high: float) -> Range:
    """The smallest usual range that holds these values, unless they would be nearly flat in it."""
    white = next((white for white in _USUAL_WHITES if high <= white), None)
    if white and low >= 0 and (low == high or high - low >= white * _LEAST_CONTRAST):
        return 0, white
    return low, high if high > low else low + 1


def _common_extent(extents: Sequence[Range]) -> Range:
    lows, highs = np.sort(extents, axis=0).T
    odd = int(_ODD_SHARE * len(extents))
    low, high = lows[odd], highs[-1 - odd]
    reach = _ODD_SPANS * (high - low) or np.inf
    return float(lows[lows >= low - reach].min()), float(highs[highs <= high + reach].max())


def _suits(present: Range, extent: Range) -> bool:
    (black, white), (low, high) = present, extent
    slack = _MOST_CLIPPED * (white - black)
    is_too_wide = np.ptp(display_range(low, high)) < (1 - _MOST_UNUSED) * (white - black)
    return black - slack <= low and high <= white + slack and not is_too_wide
